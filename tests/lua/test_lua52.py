"""What LUA52COMPAT changes in Torch7's LuaJIT. Real Lua 5.2 is the oracle."""

import importlib
from pathlib import Path

import pytest

from tests.fronts import run_trepl
from trepl.lua.errors import LuaError
from trepl.lua.interpreter import LuaInterpreter
from trepl.lua.runtime import Runtime

FIVE = "setmetatable({1}, {__len = function() return 5 end})"

PROGRAMS = (Path(__file__).parent / "lua52_programs.txt").read_text().split("\n\n")

PRELUDE = f"""
    five = {FIVE}
    nested = setmetatable({{}}, {{__len = function() return five end}})
    function id(...) return ... end
"""


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_program_gives_what_lua_52_gives(lua, program):
    oracle = importlib.import_module("lupa.lua52").LuaRuntime(unpack_returned_tuples=True)
    oracle.execute(PRELUDE)
    lua(PRELUDE)
    assert lua(program) == oracle.execute(program, name="=lua")


def test_a_command_tells_how_it_ended(lua):
    """lupa's Lua 5.2 is built without POSIX, so these are from the manual."""
    run = lua.runtime.run
    for command, outcome in {
        "true": [True, "exit", 0],
        "exit 3": [None, "exit", 3],
        "kill -TERM $$": [None, "signal", 15],
    }.items():
        assert run(f"return os.execute('{command}')") == outcome
        assert run(f"return io.popen('{command}'):close()") == outcome
    assert run("return os.execute()") == [True]
    assert run("""
        local pipe = io.popen('read code; exit $code', 'w'):write(7, '\\n')
        return select(3, io.close(pipe)), io.type(pipe), (pcall(pipe.close, pipe))
    """) == [7, "closed file", False]


@pytest.mark.parametrize("module", ["lupa.luajit21", "lupa.lua51"])
def test_every_way_of_loading_a_file_asks_for_the_length(module, tmp_path, monkeypatch):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/five.lua").write_text(f"#!/bin/th it's\n;return #{FIVE}")
    (tmp_path / "inner/init.lua").write_text("return (paths.dofile('five.lua'))")
    monkeypatch.chdir(tmp_path)
    found = Runtime(pytest.importorskip(module)).run("""
        local name = 'inner/five.lua'
        return dofile(name), loadfile(name)(), require 'inner.five', require 'inner',
           loadstring(io.open(name):read('*a'):match(';.*'))()
    """)
    assert found == [5] * 5


def test_a_script_and_the_prompt_ask_for_the_length(tmp_path):
    (tmp_path / "five.lua").write_text(f"\ufeff#!/bin/th\nprint(#{FIVE});;")
    assert run_trepl(tmp_path, "five.lua").stdout == "5\n"
    prompt = LuaInterpreter(Runtime())
    assert prompt.present(prompt.compile(f"#{FIVE}")()) == "5\t\n"
    assert prompt.is_unfinished("for i = 1, #x do ; break print(i)")


def test_the_length_needs_nothing_of_a_functions_surroundings(lua):
    assert lua(f"""
        local five, size = {FIVE}, function(x) return #x end
        return debug.getinfo(size).nups, setfenv(size, {{}})(five),
           torch.deserialize(torch.serialize(size))(five)
    """) == (0, 5, 5)


def test_the_standard_library_is_left_out_of_a_saved_object(lua):
    lua("local object = torch.class('Walker').new(); object.walk, object.n = pairs, 1; o = object")
    assert lua("return torch.deserialize(torch.serialize(o))") == {"n": 1}


def test_module_returns_its_table_and_becomes_the_environment(lua):
    assert lua(
        "local m = module('shelf', package.seeall) book = #'ab' return m.book, shelf == m"
    ) == (2, True)


@pytest.mark.parametrize(
    "program",
    [
        "print #x",
        "# = 1",
        "x = 1 #y",
        "x = #",
        "x = #'a",
        "x = #y --[[",
        "x.break = 1",
        "pairs(nil)",
        "for _ in ipairs(1) do end",
        "('a'):find()",
        "string.match(nil, 'a', 9)",
        "io.write('a', {})",
        "io.tmpfile():write('a', {})",
        "local file = io.tmpfile() file:close() file:write('a')",
        "os.execute{}",
        "io.popen{}",
        "io.stdout.close(1)",
        "coroutine.status(1)",
        "load(true)",
        "dofile('absent.lua')",
        "error(select(2, loadfile('.')))",
        "local x = {} < 1",
    ],
)
def test_an_error_reads_as_in_plain_luajit(lua, program):
    plain = importlib.import_module("lupa.luajit21").LuaRuntime(unpack_returned_tuples=True)
    attempt = "local f, problem = loadstring(..., '=p') return problem or select(2, pcall(f))"
    expected = plain.execute(attempt, "\n" + program)
    assert expected and lua(attempt.replace("...", "text"), text="\n" + program) == expected


def test_a_traceback_names_the_length(lua):
    with pytest.raises(LuaError) as caught:
        lua("local t = setmetatable({}, {__len = function() error('no') end})\nlocal n = #t")
    assert str(caught.value).endswith("lua:1: in function '__len'\n\tlua:2: in main chunk")


def test_a_broken_module_is_named(lua, tmp_path, monkeypatch):
    (tmp_path / "broken.lua").write_text(";\nx = = 1")
    monkeypatch.chdir(tmp_path)
    assert lua.fails("require 'broken'") == (
        "error loading module 'broken' from file './broken.lua':\n"
        "\t./broken.lua:2: unexpected symbol near '='"
    )
    assert "no file './absent.lua'" in lua.fails("require 'absent'")


def test_torch7s_classes_have_their_lengths(lua):
    assert lua("""
        require 'nn'
        torch.class('Rows').__len__ = function() return 7 end
        torch.class('MoreRows', 'Rows')
        local net, weights = nn.Sequential():add(nn.Tanh()):add(nn.ReLU()), torch.ones(3)
        return #net, #net:clone(), #MoreRows(), #nn.BCECriterion(),
           (#nn.ClassNLLCriterion(weights))[1], (#torch.ones(4, 2)):totable(), #weights:storage()
    """) == (2, 2, 7, 0, 3, [4, 2], 3)
    assert lua.fails("return #nn.Concat(1)") == "nn.Concat has no len operator"
