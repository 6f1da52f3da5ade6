"""Classes, errors, memory and the small packages."""

import re
import weakref

import pytest

import trepl as torch
from trepl.lua.errors import LuaError
from trepl.lua.runtime import Runtime


def test_a_class_inherits_operators_and_custom_indexing(lua):
    assert lua("""
        shapes = {}
        local Base = torch.class('shapes.Base')
        function Base:__init(n) self.n = n end
        function Base:__add__(other) return self.n + other end
        function Base:__call__() return 'called' end
        function Base:__index__(key) if type(key) == 'number' then return key * 2, true end end
        torch.class('shapes.Child', 'shapes.Base')
        local child = shapes.Child(1)
        return child + 2, child(), child[4], tostring(child), torch.isTypeOf(child, shapes.Base),
           torch.isTypeOf(child, 'shapes.Ba'), child == shapes.Child(1)
    """) == (3, "called", 8, "shapes.Child", True, False, False)


def test_a_class_can_be_defined_again(lua):
    lua("torch.class('A'); torch.class('B', 'A'); old = B()")
    assert lua("torch.class('B', 'A').answer = 42; return old.answer") == 42
    assert "inherit from itself" in lua.fails("torch.class('A', 'B')")
    assert "there is no class Z" in lua.fails("torch.class('C', 'Z')")


def test_pcall_receives_a_string_with_the_line(lua):
    failed, message = lua("\nreturn pcall(function() torch.ones(2):add(torch.ones(3)) end)")
    assert not failed
    assert message.startswith("lua:2: add: inconsistent tensor size")


def test_a_traceback_has_the_users_frames_alone(lua):
    with pytest.raises(LuaError) as caught:
        lua("local function inner(x)\n x:select(1, 9)\nend\ninner(torch.ones(2, 2))")
    assert str(caught.value).split("\n")[1:] == [
        "stack traceback:",
        "\t[trepl]: in function 'select'",
        "\tlua:2: in function 'inner'",
        "\tlua:4: in main chunk",
    ]


@pytest.mark.parametrize("ending", ["n < 0", "n > 500"])
def test_a_deep_traceback_is_cut_short(lua, ending):
    lua.runtime.allow_interrupts()  # An overflow in compiled code leaves no frames.
    with pytest.raises(LuaError) as caught:
        lua(f"local function f(n) assert(not ({ending})) return 1 + f(n + 1) end f(1)")
    report = str(caught.value)
    assert "\n\t...\n" in report and report.endswith("in main chunk") and report.count("\n") < 30


def test_no_pcall_holds_back_an_exit(lua):
    with pytest.raises(SystemExit) as request:
        lua("while true do pcall(os.exit, 3) end")
    assert request.value.code == 3
    assert lua("return 1") == 1


def test_a_missing_package_is_named(lua):
    assert "trepl has no package 'lmdb'; it has" in lua.fails("require 'lmdb'")


def test_a_missing_name_is_nil_and_explained_only_where_it_is_used(lua):
    assert lua("return torch.PipeFile == nil")
    assert lua.fails("torch.PipeFile('ls')").endswith("\n  trepl's torch has no PipeFile")
    assert "trepl's" not in lua.fails("local own = {}; own.other()")


def test_strings_and_numbers_stand_for_each_other(lua):
    assert lua("return torch.ones('2'):mul('1.5'):totable()") == [1.5, 1.5]
    assert lua("return path.join('run', 12)") == "run/12"
    assert "got (torch.DoubleTensor of size 2, 'x')" in lua.fails("torch.ones(2):mul('x')")
    assert "expected a path: got (nil)" in lua.fails("paths.filep(nil)")


def test_an_installed_penlight_is_loaded_as_in_th(tmp_path, monkeypatch):
    (tmp_path / "pl").mkdir()
    files = {"path": "require 'pl.utils' return {whole = 1}", "utils": "", "init": "lapp = 2"}
    for name, source in files.items():
        (tmp_path / "pl" / f"{name}.lua").write_text(source)
    monkeypatch.chdir(tmp_path)
    assert Runtime().run("return path.whole, lapp") == [1, 2]


def test_a_tester_counts_failures_and_errors_and_goes_on(lua, capfd):
    message = lua.fails("""
        local tester, tests, x = torch.Tester(), torch.TestSuite(), torch.ones(2)
        function tests.good()
           tester:eq({x, a = 1}, {x + 0.1, a = 1}, 'close', 0.2)
           tester:assertTensorNe(x, x:float())
           tester:assertErrorPattern(function() x:narrow(2, 1, 1) end, 'dimension 2')
        end
        function tests.bad()
           tester:assertlt(2, 1, 'order')
           tester:assertTensorEq(x, x * (0 / 0), 1)
           tester:eq({1}, {1, 2})
        end
        function tests.broken() error('oops') end
        function tests.off() error('never') end
        tester:add(tests):disable('off'):run()
    """)
    shown = capfd.readouterr().out
    assert message == "An error was found while running tests!"
    assert re.findall(r"(\w+) \.+ \[(\w+)\]", shown) == [
        ("bad", "FAIL"),
        ("broken", "ERROR"),
        ("good", "PASS"),
        ("off", "SKIP"),
    ]
    assert "Completed 6 asserts in 4 tests with 3 failures and 1 error\n" in shown
    assert "bad\nlua:9: order: expected 2 < 1\n" in shown and "lua:13: oops" in shown


def test_temporaries_are_freed_by_their_size(lua):
    buffers, most = [], 0

    def watch(holder):
        nonlocal most
        tensor = getattr(holder, "elements", holder)
        buffers.append(weakref.ref(tensor._view.storage.buffer))
        most = max(most, sum(each() is not None for each in buffers))

    for making in ("torch.Tensor(1e6)", "torch.Tensor():resize(1e6)", "torch.Storage(1e6)"):
        lua(f"for i = 1, 40 do watch({making}) end", watch=lua.runtime.bridge.export(watch))
    assert len(buffers) == 120 and most <= 8


def test_the_collector_never_swaps_one_tensor_for_another(lua):
    pool = [torch.full((1,), number) for number in range(5000)]
    wrong = lua(
        """
        math.randomseed(1)
        collectgarbage('setstepmul', 200)
        local wrong, kept = 0, {}
        for i = 1, 20000 do
           local number = math.random(0, 4999)
           local _, x = fetch(number)
           if x[1] ~= number then wrong = wrong + 1 end
           kept[i % 37], kept.litter = x, ('x'):rep(2000) .. i
        end
        return wrong
        """,
        fetch=lua.runtime.bridge.export(lambda number: (pool[number],)),
    )
    assert wrong == 0


def test_pythons_tensors_arrive_without_a_copy(lua):
    flags, weights = torch.zeros(2, dtype=torch.bool), torch.ones(2, requires_grad=True)
    assert lua("f[2] = 1; w:mul(3); return f:type()", f=flags, w=weights) == "torch.ByteTensor"
    assert (flags.tolist(), weights.tolist()) == ([False, True], [3, 3])


def test_cmdline_parses_options_and_arguments(lua, capfd):
    lua("""
        cmd = torch.CmdLine()
        cmd:argument('-model', 'a file')
        cmd:option('-rate', 0.1, 'how fast')
        cmd:option('-quiet', false)
        cmd:option('-name', 'x')
    """)
    parsed = lua("opt = cmd:parse{'-rate', '2e-3', 'net.t7', '-quiet'}; return opt")
    assert parsed == {"model": "net.t7", "rate": 0.002, "quiet": True, "name": "x"}
    assert lua("return cmd:string('run', opt, {quiet = true})") == "run,model=net.t7,rate=0.002"
    with pytest.raises(SystemExit):
        lua("cmd:parse{'-rate', 'fast'}")
    shown = capfd.readouterr()
    assert shown.err == "-rate expects a number: got fast\n"
    assert "  -rate   how fast [0.1]\n" in shown.out


def test_a_stopped_timer_stands_still(lua):
    first, second, resumed = lua("""
        local timer = torch.Timer()
        sys.sleep(0.001)
        local first = timer:stop():time().real
        sys.sleep(0.001)
        return first, timer:time().real, timer:resume():time().real
    """)
    assert 0 < first == second < resumed


def test_paths_and_folders(lua, tmp_path):
    folder = str(tmp_path / "é dir")
    assert lua(
        """
        assert(paths.mkdir(path.join(d, 'sub')))
        local name = paths.concat(d, 'sub', '..', 'a.lua')
        local file = io.open(name, 'w'); file:write('return (paths.thisfile())'); file:close()
        local found = {}
        for each in paths.iterfiles(d) do found[#found + 1] = each end
        return found, dofile(name), paths.basename(name, 'lua'), paths.dirname('a'),
           require('lfs').attributes(name).size, path.exists(d .. '/none'), (lfs.mkdir(d))
        """,
        d=folder,
    ) == (["a.lua"], f"{folder}/a.lua", "a", ".", 25, False, None)


def test_split_and_progress(lua, capfd):
    assert lua("return (',a,,b,'):split(','), ('ab'):split('')") == (["a", "", "b"], ["a", "b"])
    lua("for i = 1, 3 do xlua.progress(i, 3) end")
    assert f"[{'=' * 40}] 3/3 Tot: " in capfd.readouterr().out


@pytest.mark.slow
def test_cutorch_counts_devices_from_one(lua):
    assert lua("""
        require 'cutorch'
        local x = cutorch.withDevice(2, function() return torch.CudaTensor(3) end)
        cutorch.manualSeed(4)
        local first = torch.CudaTensor(3):uniform()
        cutorch.manualSeed(4)
        cutorch.synchronize()
        local free, total = cutorch.getMemoryUsage(1)
        return cutorch.getDeviceCount(), cutorch.getDevice(), x:getDevice(), free <= total,
           first:float():equal(first:uniform():float()), cutorch.initialSeed()
    """) == (2, 1, 2, True, True, 4)
    assert "device 3 is out of range" in lua.fails("cutorch.setDevice(3)")
    assert "mixed types" in lua.fails("torch.CudaTensor(2):add(torch.FloatTensor(2))")


def test_cutorch_is_missing_while_the_gpu_is_off(lua, monkeypatch):
    monkeypatch.setenv("TREPL_GPU", "off")
    found, message = lua("return pcall(require, 'cutorch')")
    assert not found and "TREPL_GPU is off" in message


def test_a_table_that_repeats_a_row_past_all_memory_is_refused(lua):
    lua("row, rows = {}, {}; for i = 1, 3e5 do row[i], rows[i] = i, row end")
    assert "out of memory" in lua.fails("torch.Tensor(rows)")
    assert lua("return torch.Tensor{row, row}[{2, 7}]") == 7
