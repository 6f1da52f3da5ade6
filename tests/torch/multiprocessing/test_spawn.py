import os
import pickle
import signal
import time

import psutil
import pytest
import trepl.multiprocessing as mp

import trepl


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_each_child_gets_its_number_and_the_parents_memory(method):
    def work(number, out, generator, lock):
        with lock:
            out[number] = number + trepl.rand((), generator=generator)

    out, generator = trepl.zeros(2), trepl.Generator().manual_seed(1)
    if method == "fork":
        out.share_memory_()
    lock = mp.get_context(method).Lock()
    assert mp.spawn(work, (out, generator, lock), nprocs=2, start_method=method) is None
    assert out.tolist() == (trepl.arange(2) + trepl.rand((), generator=generator)).tolist()


def failing(fail):
    def work(number):
        return fail() if number == 1 else time.sleep(300)

    context = mp.spawn(work, nprocs=3, join=False, start_method="fork")
    with pytest.raises((mp.ProcessRaisedException, mp.ProcessExitedException)) as caught:
        while not context.join():
            pass
    assert not any(map(psutil.pid_exists, context.pids()))
    assert (caught.value.error_index, caught.value.error_pid) == (1, context.pids()[1])
    return pickle.loads(pickle.dumps(caught.value))


def test_an_exception_ends_all_and_comes_with_its_traceback():
    error = failing(lambda: {}["long " * 100_000])
    assert isinstance(error, mp.ProcessRaisedException)
    assert "process 1 terminated" in str(error) and "in work" in str(error)
    assert "KeyError: 'long long" in str(error)


@pytest.mark.parametrize(
    ("fail", "code", "name", "message"),
    [
        (lambda: os._exit(4), 4, None, "process 1 exited with code 4"),
        (lambda: signal.raise_signal(15), -15, "SIGTERM", "process 1 was killed by signal SIGTERM"),
    ],
)
def test_a_death_ends_all_and_is_named(fail, code, name, message):
    error = failing(fail)
    assert (error.exit_code, error.signal_name, str(error)) == (code, name, message)
