import io
import json
import math
import pickle

import numpy as np
import pytest
from trepl.serialization import FileFormatError, Record

import trepl
from tests.formats.values import DATA, loaded, saved
from trepl.formats import t7

EXPECTED = json.loads((DATA / "t7" / "expected.json").read_text(encoding="utf-8"))
STREAMS = [t7.BinaryStream, t7.AsciiStream]


class Comparison:
    """Holds a loaded value to its description in expected.json."""

    def __init__(self):
        self.by_id, self.storages = {}, {}

    def check(self, value, wanted):
        if not isinstance(wanted, dict):
            assert (value, type(value)) == (wanted, type(wanted))
            return
        if wanted["kind"] != "ref" and "id" in wanted:
            self.by_id[wanted["id"]] = value
        getattr(self, wanted["kind"])(value, wanted)

    def ref(self, value, wanted):
        assert value is self.by_id[wanted["id"]]

    def number(self, value, wanted):
        assert value == float(wanted["value"])

    def bytes(self, value, wanted):
        assert value.hex() == wanted["hex"]

    def storage(self, value, wanted):
        assert value.type() == wanted["type"].replace("Storage", "Tensor")
        numbers = [float(each) if isinstance(each, str) else each for each in wanted["values"]]
        np.testing.assert_equal(value.flatten().tolist(), numbers)
        if wanted["storage"] is not None:
            address = value.untyped_storage().data_ptr()
            assert self.storages.setdefault(wanted["storage"], address) == address
            assert len(set(self.storages.values())) == len(self.storages)

    def tensor(self, value, wanted):
        self.storage(value, wanted)
        layout = list(value.shape), list(value.stride()), value.storage_offset()
        assert layout == (wanted["shape"] or [0], wanted["stride"] or [1], wanted["offset"])

    def table(self, value, wanted):
        keys = [key for key, _ in wanted["items"]]
        assert type(value) is (list if keys and keys == list(range(1, len(keys) + 1)) else dict)
        assert len(value) == len(keys)
        for key, item in wanted["items"]:
            self.check(value[key - 1 if isinstance(value, list) else key], item)

    def object(self, value, wanted):
        assert (type(value), value.class_name) == (Record, wanted["class"])
        self.table(value.fields, wanted)


def written(value, stream=t7.BinaryStream, **options):
    file = io.BytesIO()
    t7.Writer(stream(file), **options).write(value)
    return file.getvalue()


def read(content):
    return t7.Reader(t7.stream_for(io.BytesIO(content))).read()


@pytest.mark.parametrize("name", EXPECTED)
def test_torch7s_file_loads_and_survives_every_way_of_saving(name):
    path = DATA / "t7" / name
    value = trepl.load(path)
    in_ascii = written(read(path.read_bytes()), t7.AsciiStream)
    for each in (value, loaded(trepl, saved(trepl, value, "a.t7")), loaded(trepl, in_ascii)):
        Comparison().check(each, EXPECTED[name]["value"])


@pytest.mark.parametrize("name", EXPECTED)
def test_we_write_what_torch7_wrote_byte_for_byte(name):
    content = (DATA / "t7" / name).read_bytes()
    stream = t7.AsciiStream if EXPECTED[name]["mode"] == "ascii" else t7.BinaryStream
    assert written(read(content), stream) == content


def test_a_record_shows_its_fields():
    layer = pickle.loads(pickle.dumps(trepl.load(DATA / "t7" / "mlp.t7")["model"])).modules[0]
    assert layer.weight is layer["weight"] is layer.fields["weight"]
    assert repr(layer).startswith("<nn.Linear record: _type, addBuffer, bias")
    assert "bias" in dir(layer) and "bias" in layer and not hasattr(layer, "wieght")


def test_a_bare_storage_is_saved_as_one():
    sizes = trepl.load(DATA / "t7" / "all_types.t7")["sizes"]
    assert isinstance(read(saved(trepl, sizes, "a.t7")), t7.Storage)


def test_a_number_that_starts_like_safetensors():
    assert loaded(trepl, written(2.0**20 + ord("{"))) == 2**20 + ord("{")


def test_deep_nesting_needs_no_stack():
    value = []
    for _ in range(5000):
        value = [value]
    value, depth = loaded(trepl, saved(trepl, value, "a.t7")), 0
    while value:
        value, depth = value[0], depth + 1
    assert depth == 5000


def test_tables_can_be_keys_as_in_nngraph():
    first, second = t7.Table([(b"a", 1.0)]), t7.Table([(b"a", 1.0)])
    content = written(t7.Table([(b"first", first), (first, b"one"), (second, b"two")]))
    value = loaded(trepl, content)
    assert (len(value), value[value["first"]], value["first"]) == (3, "one", {"a": 1})


def test_tables_as_keys_functions_and_storages_survive_being_saved_from_python():
    key, sizes = t7.Table([(b"a", 1.0)]), t7.Storage(trepl.ones(2)._view.storage, trepl.float32)
    function = t7.Function(b"\x1bLJ", t7.Table([(1.0, sizes), (2.0, t7.Object("a.B", 2, key))]))
    content = written(t7.Table([(b"key", key), (key, function), (b"sizes", sizes)]))
    again = loaded(trepl, saved(trepl, loaded(trepl, content), "a.t7"))
    assert written(read(saved(trepl, again, "a.t7"))) == written(
        read(saved(trepl, loaded(trepl, content), "a.t7"))
    )
    assert again[again["key"]].upvalues.pairs[0][1].memory is again["sizes"]._view.storage


def test_keys_that_python_confuses_are_refused():
    with pytest.raises(FileFormatError, match="two keys"):
        loaded(trepl, written(t7.Table([(True, b"a"), (1.0, b"b")])))


@pytest.mark.parametrize("stream", STREAMS)
@pytest.mark.parametrize("tag", [6, 7, 8])
def test_a_function_is_an_inert_record(stream, tag):
    function = t7.Function(b"\x1bLJ\n 1", t7.Table([(1.0, b"upvalue")]), tag)
    again, same = loaded(trepl, written(t7.Table([(1.0, function), (2.0, function)]), stream))
    assert (again.bytecode, again.upvalues.pairs) == (function.bytecode, [(1.0, b"upvalue")])
    assert (again is same) == (tag != 6) and not callable(again)


@pytest.mark.parametrize("stream", STREAMS)
def test_long_storages_and_odd_numbers_are_exact(stream):
    trepl.manual_seed(0)
    values = trepl.randn(20_000, dtype=trepl.float64)
    values[:4] = trepl.tensor([math.nan, -math.inf, -0.0, 1e-30])
    for each in (values, values.float(), values.half(), values[4:].mul(2**50).long()):
        assert read(written(each, stream)).numpy().tobytes() == each.numpy().tobytes()


@pytest.mark.parametrize("stream", STREAMS)
def test_objects_follow_each_other_and_classes_may_store_themselves(stream):
    def write_body(writer):
        writer.stream.write_numbers(trepl.int32, 7, 8)
        writer.write(shared)

    def read_body(instance):
        instance.content = list(reader.stream.read_numbers(trepl.int32, 2)), reader.read()
        return True

    file, shared = io.BytesIO(), t7.Table()
    writer = t7.Writer(stream(file))
    writer.write(shared)
    writer.write(t7.Object("my.Class", 3, write_body))
    file.seek(0)
    reader = t7.Reader(stream(file), read_custom=read_body)
    table, instance = reader.read(), reader.read()
    assert (instance.class_name, instance.version) == ("my.Class", 3)
    assert instance.content == ([7, 8], table) and file.read() == b""


def test_unreferenced_objects_are_written_again():
    inner = t7.Table()
    outer = t7.Table([(1.0, inner), (2.0, inner)])
    first, second = loaded(trepl, written(outer, referenced=False))
    assert first is not second
    inner.pairs.append((1.0, outer))
    with pytest.raises(ValueError, match="holds itself"):
        written(outer, referenced=False)


def test_the_longs_of_32_bit_machines():
    content = written(trepl.tensor([[1, -2]]), lambda file: t7.BinaryStream(file, long_size=4))
    assert content.endswith(b"\2\0\0\0\1\0\0\0\xfe\xff\xff\xff")
    assert t7.Reader(t7.BinaryStream(io.BytesIO(content), 4)).read().tolist() == [[1, -2]]


@pytest.mark.slow
def test_cuda_types_go_to_the_gpu_unless_mapped():
    content = saved(trepl, [trepl.tensor([1.5]).cuda(), trepl.tensor([2]).cuda()], "a.t7")
    assert b"torch.CudaTensor" in content and b"torch.CudaLongStorage" in content
    assert [(each.is_cuda, each.item()) for each in loaded(trepl, content)] == [(1, 1.5), (1, 2)]
    assert loaded(trepl, content, map_location="cpu")[0].type() == "torch.FloatTensor"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text.replace(b"\n", b"\r\n"), "CRLF"),
        (lambda text: b"\xef\xbb\xbf" + text, "byte-order mark"),
    ],
)
def test_an_ascii_file_that_an_editor_changed_says_so(change, cause):
    with pytest.raises(FileFormatError, match=cause):
        loaded(trepl, change((DATA / "t7" / "ascii_table.t7").read_bytes()))


@pytest.mark.parametrize("stream", [t7.BinaryStream, t7.AsciiStream])
@pytest.mark.parametrize("first", [np.int64(3), np.int64(2), np.int64(77), np.float64(0.5)])
def test_a_class_that_stores_itself_is_refused_by_name(stream, first):
    def write(writer):
        writer.stream.write_numbers(getattr(trepl, first.dtype.name), first.item())
        writer.write(b"key")

    t7.Writer(stream(file := io.BytesIO())).write(t7.Object("tds.Hash", 0, write))
    with pytest.raises(FileFormatError, match=r"the class tds\.Hash is stored in a way") as caught:
        trepl.load(io.BytesIO(file.getvalue()))
    assert "damaged" not in str(caught.value)
