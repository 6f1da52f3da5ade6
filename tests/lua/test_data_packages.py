"""The packages `cjson` and `hdf5`, and those that are missing."""

import json
import sys

import h5py
import numpy as np
import pytest

from trepl.lua.runtime import Runtime

ENCODED = {
    "{1, 'a/é\\n', true, {}}": '[1,"a\\/é\\n",true,{}]',
    "{pi = math.pi}": '{"pi":3.1415926535898}',
    "{1, nil, 3, cjson.null}": "[1,null,3,null]",
    "{[0] = 2^40}": '{"0":1099511627776}',
    "nil": "null",
}
REFUSED = {
    "{[100] = 1}": "excessively sparse",
    "{0/0}": "JSON has no nan",
    "{torch.ones(1)}": "JSON cannot hold torch.DoubleTensor",
    "{[true] = 1, a = 1}": "a key must be a number or a string",
}


def test_cjson_encodes_as_lua_cjson_does(lua):
    lua("cjson = require 'cjson'")
    assert {source: lua(f"return cjson.encode({source})") for source in ENCODED} == ENCODED
    for source, reason in REFUSED.items():
        assert reason in lua.fails(f"cjson.encode({source})")
    assert lua("cjson.encode_sparse_array(true); return cjson.encode{[100] = 1}") == '{"100":1}'
    assert "sparse" in lua.fails("cjson.new().encode{[100] = 1}")


def test_cjson_decodes(lua):
    text = "\ufeff" + json.dumps({"1": ["😀", None, -0.5, 10**30], "empty": {}})
    assert lua(
        """local cjson = require 'cjson'
        local list = cjson.decode(text)['1']
        return #list, list[1], list[2] == cjson.null, list[3], list[4]""",
        text=text,
    ) == (4, "😀", True, -0.5, 1e30)
    nothing, reason = lua("return require('cjson.safe').decode('[1,')")
    assert nothing is None and "not valid JSON: Expecting value: line 1 column 4" in reason


@pytest.fixture
def file(lua, tmp_path):
    path = tmp_path / "my data.h5"
    lua("require 'hdf5'", name=str(path))
    return path


def test_hdf5_reads_what_h5py_wrote(lua, file):
    with h5py.File(file, "w") as written:
        written["a/grid"] = np.arange(6, dtype=">f4").reshape(2, 3)
        written["a/small"], written["wide"] = np.uint32([7]), np.uint16([40000])
        written["text"] = "words"
    lua("f = hdf5.open(name, 'r'); grid = f:read('/a/grid')")
    assert lua("return grid:dataspaceSize(), grid:partial(2, {2, 3}):totable()") == (
        ([2, 3], [[4, 5]])
    )
    assert lua("local a = f:read('a'):all(); return a.grid:type(), a.small:type()") == (
        ("torch.FloatTensor", "torch.IntTensor")
    )
    assert lua("return f:read('wide'):all()[1]") == 40000
    assert "2 to 4 is out of range for dimension 2" in lua.fails("grid:partial(1, {2, 4})")
    assert "has no 'b'" in lua.fails("f:read('b')")
    assert "which no tensor can" in lua.fails("f:read('text'):all()")
    assert "open only for reading" in lua.fails("f:write('x', torch.ones(1))")
    assert (
        lua("""
        local pool, opened, total = require('threads')(1), f, nil
        local function sum() return opened:read('a/grid'):all():sum() end
        pool:addjob(sum, function(n) total = n end)
        pool:terminate()
        return total""")
        == 15
    )
    assert "the HDF5 file is closed" in lua.fails("f:close(); grid:all()")
    assert "No such file or directory" in lua.fails("hdf5.open(name .. 'x', 'r')")


def test_hdf5_writes_and_appends(lua, file):
    lua("""
        f, options = hdf5.open(name, 'w'), hdf5.DataSetOptions()
        options:setChunked(8, 8)
        options:setDeflate()
        f:write('/a/b', {turned = torch.IntTensor{{1, 2}, {3, 4}}:t()})
        for row = 1, 2 do f:append('rows', torch.Tensor(1, 2):fill(row), options) end""")
    assert "already has" in lua.fails(
        "f:write('/a/b', {turned = torch.ones(1), new = torch.ones(1)})"
    )
    assert "cannot grow" in lua.fails("f:append('a/b/turned', torch.IntTensor(1, 2))")
    assert "holds float64" in lua.fails("f:append('rows', torch.FloatTensor(1, 2))")
    lua("f:close()")
    with h5py.File(file) as read:
        assert list(read["a/b"]) == ["turned"] and read["a/b/turned"][()].tolist() == [
            [1, 3],
            [2, 4],
        ]
        assert read["rows"][()].tolist() == [[1, 1], [2, 2]] and read["rows"].compression == "gzip"


@pytest.mark.parametrize(("package", "library"), [("hdf5", "h5py"), ("image", "PIL")])
def test_a_missing_library_is_named_with_its_extra(lua, monkeypatch, package, library):
    for name in [each for each in sys.modules if each.startswith(f"trepl.lua.libraries.{package}")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, library, None)
    message = lua.fails(f"require '{package}'")
    assert message.endswith(f"needs Python's module {library}: pip install 'trepl-torch[lua]'")


def test_a_plain_lua_package_is_found_where_its_error_says_to_put_it(lua, tmp_path, monkeypatch):
    assert "copy it into ~/.luarocks/share/lua/5.1, or" in lua.fails("require 'plain.part'")
    (folder := tmp_path / ".luarocks/share/lua/5.1/plain").mkdir(parents=True)
    (folder / "init.lua").write_text("return require 'plain.part'")
    (folder / "part.lua").write_text("return 7")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert Runtime().run("return (require 'plain')") == [7]


def test_penlights_error_gives_its_command(lua):
    message = lua.fails("package.path = ''; require 'pl.absent'")
    assert "Penlight is plain Lua" in message and "install --deps-mode none penlight" in message
