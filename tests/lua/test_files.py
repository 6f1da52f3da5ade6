import gc
import struct
import weakref

import pytest

import trepl as torch


@pytest.mark.parametrize("mode", ["binary", "ascii"])
def test_sharing_and_cycles_survive(lua, tmp_path, mode):
    assert lua(
        """
        local x = torch.range(1, 6):view(2, 3)
        local saved = {x, x[2], x, storage = x:storage(), [true] = false, text = '\\0\\255\\n'}
        saved.self, saved[saved] = saved, torch.IntTensor()
        torch.save(name, saved, mode)
        local t = torch.load(name)
        t[1]:mul(2)
        return t[2]:totable(), t.storage[1], rawequal(t[1], t[3]), t.self == t, t[t]:dim(), t[true],
           t.text == saved.text
        """,
        name=str(tmp_path / "é a.t7"),
        mode=mode,
    ) == ([8, 10, 12], 2, True, True, 0, False, True)


def test_python_reads_what_lua_saved(lua, tmp_path):
    lua("torch.save(name, {x = torch.eye(2):t(), n = 3})", name=str(tmp_path / "a.t7"))
    loaded = torch.load(tmp_path / "a.t7")
    assert (loaded["x"].tolist(), loaded["n"]) == ([[1, 0], [0, 1]], 3)


@pytest.mark.parametrize("text", ["3 1.5\n2 -4", "\ufeff3 1.5\r\n2 -4\r\n"])
def test_numbers_are_read_from_a_text_file_as_editors_save_it(lua, tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode())
    code = "local file = torch.DiskFile(name); return file:readDouble(file:readInt()):totable()"
    assert lua(code, name=str(tmp_path / "a.txt")) == [1.5, 2, -4]


def test_a_class_may_read_and_write_itself(lua):
    assert lua("""
        local Packed = torch.class('Packed')
        Packed.__version = 3
        function Packed:write(file) file:writeInt(7); file:writeObject(self.owner) end
        function Packed:read(file, version)
           self.n, self.owner, self.version = file:readInt(), file:readObject(), version
        end
        local whole = {_G.Packed(), 'later'}
        whole[1].owner = whole
        local copy = torch.deserialize(torch.serialize(whole))
        return copy[1].n, copy[1].version, copy[1].owner == copy, copy[2]
    """) == (7, 3, True, "later")


def test_serialising_keeps_nothing_alive(lua):
    tensor = torch.ones(2)
    reference = weakref.ref(tensor)
    lua("torch.class('Box').write = function(self, file) file:writeObject(self.x) end")
    lua("local box = Box(); box.x, x = x, nil; torch.serialize(box)", x=tensor)
    del tensor
    for _ in range(4):
        lua("collectgarbage() collectgarbage()")
        gc.collect()
    assert reference() is None


def test_a_stored_function_runs_only_when_called(lua):
    assert lua("""
        local count = 10
        local saved = torch.serialize{function() ran = true; count = count + 1; return count end}
        local loaded = torch.deserialize(saved)
        return ran, loaded[1](), count
    """) == (None, 11, 10)


def test_not_even_a_class_can_run_a_stored_function_while_loading(lua):
    message = lua.fails("""
        local Eager = torch.class('Eager')
        function Eager:write(file) file:writeObject(function() ran = true end) end
        function Eager:read(file) file:readObject()() end
        torch.deserialize(torch.serialize(_G.Eager()))
    """)
    assert "never run by loading" in message
    assert lua("return ran") is None


def test_a_failed_save_leaves_the_old_file(lua, tmp_path):
    lua("torch.save(name, 1)", name=str(tmp_path / "a.t7"))
    assert "cannot hold the thread at 'job'" in lua.fails(
        "torch.save(name, {job = coroutine.create(function() end)})"
    )
    assert lua("return torch.load(name)") == 1
    assert [each.name for each in tmp_path.iterdir()] == ["a.t7"]


def test_a_bad_file_is_named_with_its_fault(lua, tmp_path):
    name = tmp_path / "a.t7"
    assert (
        lua.fails("torch.load(name)", name=str(name)) == f"load: {name}: No such file or directory"
    )
    lua("torch.save(name, torch.ones(100))")
    name.write_bytes(name.read_bytes()[:-5])
    assert lua.fails("torch.load(name)").startswith("load: the file is cut off")
    torch.save(torch.serialization.Record("my.Net", {}), name)
    assert "unknown Torch class <my.Net>" in lua.fails("torch.load(name)")


def test_an_unknown_class_deep_in_a_model_is_named_once(lua):
    message = lua.fails("""
        require 'nn'
        torch.class('nn.Here', 'nn.Module')
        local bytes = torch.serialize(nn.Sequential():add(nn.Concat(1):add(nn.Here())))
        torch.deserialize((bytes:gsub('nn.Here', 'nn.Gone')))""")
    assert message == (
        "deserialize: unknown Torch class <nn.Gone>; trepl's nn lacks it; define it first"
    )


def test_a_memory_file_holds_numbers_and_lines(lua):
    assert lua("""
        local file = torch.MemoryFile()
        file:writeInt(torch.IntStorage{1, 2}); file:writeDouble(0.5); file:writeString('a b\\nc')
        local text = file:storage():string()
        file:seek(1)
        return text, file:readInt(2):totable(), file:readDouble(), file:readString('*l'),
           file:readString('*a'), file:quiet():readInt(), file:hasError()
    """) == ("1 2\n0.5\na b\nc\0", [1, 2], 0.5, "a b", "c", 0, True)


def test_a_disk_file_reads_big_endian_numbers(lua, tmp_path):
    (tmp_path / "idx").write_bytes(struct.pack(">i2B", 2051, 7, 9))
    assert lua(
        """
        file = torch.DiskFile(name, 'r'):binary():bigEndianEncoding()
        return file:readInt(), file:readByte(2):totable(), file:position()
        """,
        name=str(tmp_path / "idx"),
    ) == (2051, [7, 9], 7)
    assert "not writable" in lua.fails("file:writeInt(1)")
    assert "closed" in lua.fails("file:close(); file:readInt()")
