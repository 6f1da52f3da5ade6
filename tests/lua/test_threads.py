"""The package `threads`."""

import gc
import subprocess
import sys
import threading
import weakref

import pytest

import trepl as torch

SHARING = "threads = require 'threads'; threads.serialization('threads.sharedserialize')"


@pytest.fixture(autouse=True)
def workers_end(lua):
    before = set(threading.enumerate())
    yield
    lua("if pool then pool:terminate() end")
    assert not [each for each in set(threading.enumerate()) - before if "_work" in each.name]


def test_each_worker_has_its_own_globals_type_and_generator(lua):
    expected = lua("torch.manualSeed(2); local second = torch.uniform(); return second")
    found = lua("""
        own, threadCount = 'main', torch.getnumthreads()
        torch.manualSeed(2)
        local Threads, results = require('threads').Threads, nil
        pool, results = Threads(2, function(index) own = index end, function(index)
           torch.manualSeed(index)
           torch.setnumthreads(threadCount or 7)
           if index == 1 then torch.setdefaulttensortype('torch.FloatTensor') end
           return own, __threadid, torch.ones(1):type(), torch.uniform() * (index - 1)
        end)
        return results""")
    assert found == [[1, 1, "torch.FloatTensor", 0], [2, 2, "torch.DoubleTensor", expected]]
    assert lua("return own, torch.ones(1):type(), torch.uniform()") == (
        ("main", "torch.DoubleTensor", expected)
    )
    assert lua("return torch.getnumthreads() == threadCount")


@pytest.mark.parametrize(("serializer", "after"), [("serialize", 0), ("sharedserialize", 5)])
def test_tensors_are_copied_or_shared_as_the_serializer_says(lua, serializer, after):
    found = lua(f"""
        local threads, net = require 'threads', require('nn').Linear(1, 1)
        threads.serialization('threads.{serializer}')
        local x, result = torch.zeros(2), nil
        net.bias:zero()
        pool = threads(1, function() require 'nn' end)
        pool:addjob(function(view)
           view:fill(5)
           net.bias:fill(5)
           return x
        end, function(returned) result = returned end, x:narrow(1, 2, 1))
        pool:synchronize()
        return x[2], net.bias[1], result:totable(), rawequal(result, x)""")
    assert found == (after, after, [0, 5], bool(after))


def test_a_job_takes_its_upvalues_and_the_packages_among_them(lua):
    assert lua("""
        local nn, flip, floor, Linear = require 'nn', require('image').hflip, math.floor, nn.Linear
        local count, result = 1, nil
        local function fact(n) count = count + 1; return n < 2 and 1 or n * fact(n - 1) end
        pool = require('threads').Threads(1)
        pool:addjob(function(...)
           local flipped = flip(nn.Abs():forward(torch.Tensor{{-1, 2}}))
           local class = torch.type(Linear(1, 1))
           return fact(floor(4.5)), count, select('#', ...), nil, flipped[1][1], class
        end, function(...) result = table.pack(...) end, nil, nil)
        pool:dojob()
        return count, unpack(result, 1, result.n)""") == (1, 24, 5, 2, None, 2, "nn.Linear")


def test_specific_jobs_go_to_their_worker_and_any_number_may_be_added(lua):
    assert lua("""
        local seen = {}
        pool = require('threads').Threads(2)
        pool:specific(true)
        for job = 1, 20 do
           local function note(id) seen[job] = id end
           pool:addjob(job % 2 + 1, function() return __threadid end, note)
        end
        pool:synchronize()
        return seen, pool:hasjob()""") == ([2, 1] * 10, False)
    assert "expected a worker's index from 1 to 2" in lua.fails("pool:addjob(3, print)")
    assert "no job to wait for" in lua.fails("pool:dojob()")


def test_prefetching_is_bounded(lua):
    added = lua("""
        pool = require('threads').Threads(1)
        local added = 0
        for _ = 1, 50 do
           if pool:acceptsjob() then added = added + 1; pool:addjob(function() end) end
           sys.sleep(0.001)
        end
        return added""")
    assert 1 <= added <= 3  # One queued, one running and one result.


def test_a_workers_error_reaches_the_main_thread_and_the_pool_goes_on(lua):
    message = lua.fails("""pool = require('threads').Threads(1)
        pool:addjob(function() torch.ones(2):narrow(2, 1, 1) end)
        pool:synchronize()""")
    assert message.startswith("[thread 1 callback] lua:2: narrow: dimension 2 is out of range")
    assert lua(
        "pool:addjob(function() return 3 end, function(n) x = n end); pool:dojob(); return x"
    )
    assert "cannot hold the thread" in lua.fails("pool:addjob(print, nil, coroutine.create(print))")
    assert "has been terminated" in lua.fails("pool:terminate(); pool:addjob(print)")


def test_a_mutex_and_a_condition_order_the_workers(lua):
    assert (
        lua(f"""{SHARING}
        local state, mutex, ready = torch.zeros(2), threads.Mutex(), threads.Condition()
        local add = threads.safe(function() state[1] = state[1] + 1 end)
        local mutexId = mutex:id()
        pool = threads.Threads(2)
        for _ = 1, 2 do
           pool:addjob(function()
              for _ = 1, 200 do add() end
              local mutex = require('threads').Mutex(mutexId)
              mutex:lock()
              state[2] = state[2] + 1
              ready:signal()
              mutex:unlock()
           end)
        end
        mutex:lock()
        while state[2] < 2 do ready:wait(mutex) end
        mutex:unlock()
        return state[1]""")
        == 400
    )


def test_a_pool_that_is_dropped_ends_and_frees_what_its_workers_hold(lua):
    lua("if jit then jit.opt.start('hotloop=1') end")  # Compiled code keeps what it has met.
    before, data = set(threading.enumerate()), torch.zeros(3)
    lua(f"{SHARING}; local x = data; dropped = threads(1, function() kept = x end)", data=data)
    (worker,) = set(threading.enumerate()) - before
    held = weakref.ref(data)
    del data
    lua("dropped, data = nil; for _ = 1, 4 do collectgarbage() end")
    worker.join(60)
    lua("collectgarbage(); collectgarbage()")
    gc.collect()
    assert not worker.is_alive() and held() is None


FINALIZER = "p = newproxy(true); getmetatable(p).__gc = function() torch.ones(1) end"
CTRL_C = "io.popen('kill -INT $PPID'):close()"
ENDINGS = {
    f"pool:addjob(function() {FINALIZER}; return 'last' end, print); {FINALIZER}": (0, "last\n"),
    "pool:addjob(function() while true do torch.ones(1) end end); error('stop')": (1, ""),
    "pool:addjob(function() os.exit(3) end); pool:dojob(); print('unreached')": (3, ""),
    f"pool:addjob(function() {CTRL_C}; sys.sleep(999) end); pool:dojob()": (130, ""),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_program_finishes_its_jobs_unless_it_fails(ending):
    command = [
        sys.executable,
        "-m",
        "trepl",
        "--lua",
        "-e",
        f"pool = require('threads')(1); {ending}",
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout) == ENDINGS[ending]
