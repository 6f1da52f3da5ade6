"""`load` returns what `save` was given, and each format's own readers see the same data."""

import argparse
import io
import math
import zipfile
from collections import OrderedDict, defaultdict

import numpy as np
import pytest
import safetensors
import safetensors.numpy
import safetensors.torch
from hypothesis import given, settings
from hypothesis import strategies as st
from trepl.serialization import FileFormatError

import trepl
from tests.formats.values import DATA, checkpoint, every_dtype, loaded, saved
from tests.fronts import run_trepl
from tests.oracle import DTYPES
from trepl.formats import t7
from trepl.formats.t7.python import to_python

DICT_FORMATS = [".pt", ".t7", ".npz", ".safetensors"]


def described(value, seen=None):
    """All that must be kept, in a form that compares. Shared things go by their first place."""
    seen = {} if seen is None else seen
    if isinstance(value, dict | list | trepl.Tensor | np.ndarray):
        if id(value) in seen:
            return "again", seen[id(value)][0]
        seen[id(value)] = len(seen), value
    if isinstance(value, trepl.Tensor):
        storage = value._view.storage
        number = seen.setdefault(id(storage), (len(seen), storage))[0]
        layout = value.shape, value.stride(), value.dtype, value.device, value.requires_grad
        extra = described(getattr(value, "extra", None), seen)
        return type(value), layout, number, repr(value.tolist()), extra
    if isinstance(value, np.ndarray):
        return type(value), value.dtype.name, value.shape, value.tolist()
    if isinstance(value, dict):
        items = described(list(value.items()), seen)
        return type(value), items, getattr(value, "_metadata", None)
    if isinstance(value, list | tuple):
        return type(value), [described(each, seen) for each in value]
    return type(value), repr(value)


def assert_round_trip(value, extension, **options):
    again = loaded(trepl, saved(trepl, value, f"a{extension}"), **options)
    assert described(again) == described(value)
    return again


def tensors(extension=".npz"):
    base = trepl.arange(24.0).view(4, 6)
    state = OrderedDict(z=base, row=base[2], column=base[:, 1], turned=base.t(), tied=base)
    state._metadata = {"": {"version": 2}}
    state["wide"] = trepl.arange(3).expand(2, 3)
    state["channels last"] = trepl.arange(24.0).view(1, 2, 4, 3).permute(0, 3, 1, 2)
    state["frozen"] = trepl.nn.Parameter(trepl.ones(2), requires_grad=False)
    state["parameter"] = trepl.nn.Parameter(trepl.tensor([math.nan, -0.0]))
    state["parameter"].extra = "a", trepl.arange(2)
    state["leaf"] = trepl.tensor(0.5, requires_grad=True)
    state["empty"] = trepl.zeros(0, 3)
    state["array"], state["scalar"] = np.arange(6).reshape(2, 3).T, np.float32(1.5)
    state["reversed"] = np.arange(3.0)[::-1]
    has_bfloat16 = extension == ".safetensors"
    state.update(every_dtype(trepl, [x for x in DTYPES if has_bfloat16 or x != "bfloat16"]))
    return state


def for_lua():
    return {
        "net": tensors(),
        "acc": 91.0,
        "epoch": 3,
        "classes": {1: "cat", 2: "dog"},
        "history": [],
        "betas": (0.9, 0.999),
        "foreach": None,
        "raw": b"text",
    }


def as_lua_reads(content):
    return to_python(t7.Reader(t7.BinaryStream(io.BytesIO(content))).read())


@pytest.mark.parametrize("extension", [".t7", ".T7", ".npz", ".NPZ", ".safetensors"])
@pytest.mark.parametrize("weights_only", [None, False])
def test_tensors_by_name_come_back_as_they_were(extension, weights_only):
    again = assert_round_trip(tensors(extension), extension, weights_only=weights_only)
    again["z"][2, 1] = -1
    assert again["row"][1] == again["column"][2] == again["turned"][1, 2] == -1


@pytest.mark.parametrize("extension", DICT_FORMATS)
@pytest.mark.parametrize("names", ["", "ba", "ab"])
@pytest.mark.parametrize("kind", [dict, OrderedDict])
def test_a_dict_keeps_its_type_and_order(extension, names, kind):
    assert_round_trip(kind({name: trepl.ones(1) for name in names}), extension)


@pytest.mark.parametrize("name", [name for name in tensors() if name not in ("row", "column")])
def test_a_npy_file_gives_back_its_one_value_and_numpy_its_array(name):
    value = tensors()[name]
    assert_round_trip(value, ".npy")
    file = io.BytesIO(2 * saved(trepl, value, "a.npy"))
    assert [repr(np.load(file).tolist()) for _ in range(2)] == 2 * [repr(value.tolist())]


@pytest.mark.parametrize("extension", [".npz", ".safetensors"])
def test_a_slice_takes_only_its_own_elements(extension):
    base = trepl.arange(1e6).view(10, 100, 1000)
    value = {"rows": base[3, 2:4], "gaps": base.clone()[:2, :3, 0].t()}
    content = saved(trepl, value, f"a{extension}")
    again = loaded(trepl, content)
    assert len(content) < 10_000 and again["gaps"].stride() == value["gaps"].clone().stride()
    for name, tensor in again.items():
        assert tensor.tolist() == value[name].tolist()
        assert tensor.untyped_storage().nbytes() == tensor.nbytes


def test_numpy_and_safetensors_read_the_data_and_nothing_else(tmp_path):
    wanted = {name: repr(each.tolist()) for name, each in tensors().items()}
    for name, load in (("a.npz", np.load), ("a.safetensors", safetensors.torch.load_file)):
        trepl.save(tensors(), tmp_path / name)
        assert {key: repr(each.tolist()) for key, each in load(tmp_path / name).items()} == wanted


def test_a_note_longer_than_a_zip_comment():
    state = OrderedDict((f"layer{number}", trepl.ones(1)) for number in range(3))
    state._metadata = {"": "x" * 100_000}
    assert_round_trip(state, ".npz")


PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(st.integers(0, 3) | st.text(max_size=1) | st.none(), inner, max_size=3)
    ),
)


@settings(deadline=None, derandomize=True)
@given(PLAIN)
def test_any_plain_value_survives_a_t7_file(value):
    assert_round_trip(value, ".t7")


def test_a_checkpoint_named_t7():
    model = trepl.nn.Sequential(trepl.nn.Linear(2, 2), trepl.nn.BatchNorm1d(2))
    optimizer = trepl.optim.Adam(model.parameters())
    model(trepl.eye(2)).square().sum().backward()
    optimizer.step()
    training = {"net": model.state_dict(), "optimizer": optimizer.state_dict(), "acc": 91.0}
    values = trepl.ones(2)
    for value in (training, for_lua(), checkpoint(trepl), 3.0, trepl.tensor(1), [np.str_("é")]):
        assert_round_trip(value, ".t7")
    pair = loaded(trepl, saved(trepl, [values, values.view(trepl.int32)], "a.t7"))
    assert [each.tolist() for each in pair] == [[1, 1], [0x3F800000] * 2]


def test_objects_in_a_t7_file_need_the_same_trust_as_in_a_checkpoint():
    model = trepl.nn.Linear(2, 1)
    content = saved(trepl, [model, argparse.Namespace(rate=0.1)], "a.t7")
    with pytest.raises(FileFormatError, match="weights_only refuses"):
        loaded(trepl, content)
    again, options = loaded(trepl, content, weights_only=False)
    assert (again(trepl.ones(2)).item(), options.rate) == (model(trepl.ones(2)).item(), 0.1)


def test_t7_objects_follow_each_other_in_an_open_file():
    values = [for_lua(), 2.0, {"a": {1}}]
    file = io.BytesIO(b"".join(saved(trepl, value, "a.t7") for value in values))
    assert [described(trepl.load(file)) for _ in values] == [described(each) for each in values]


@pytest.mark.parametrize("extension", DICT_FORMATS[1:])
def test_data_is_stored_once(extension):
    value = {"z": trepl.ones(1 << 20).bool(), "a": np.ones(1 << 17)}
    assert len(saved(trepl, value, f"a{extension}")) < (2 << 20) + 2000


@pytest.mark.slow
@pytest.mark.parametrize("extension", DICT_FORMATS)
def test_devices_come_back_and_map_location_hears_of_them(extension):
    on_gpu = trepl.arange(6.0, device="cuda:1").view(2, 3)
    value = {"a": trepl.ones(1), "b": on_gpu, "c": on_gpu.t()}
    assert_round_trip(value, extension)
    heard = []
    content = saved(trepl, value, f"a{extension}")
    again = loaded(trepl, content, map_location=lambda storage, at: heard.append(at) or storage)
    assert heard == ["cpu", "cuda:1"] and not again["c"].is_cuda


@pytest.mark.slow
def test_lua_opens_what_python_saved_or_says_why_not(tmp_path):
    trepl.save(for_lua(), tmp_path / "good.t7")
    trepl.save({"classes": {"cat"}}, tmp_path / "set.t7")
    program = """
        local t = torch.load('good.t7')
        print(t.acc, t.classes[2], #t.history, t.betas[2], t.foreach, t.net.turned[2][3])
        print(t.net.bool:type(), t.net.bool[1][1], t.net.tied == t.net.z, t.net.array[3][2])
        t.epoch = 4
        torch.save('good.t7', t)
        torch.load('set.t7')
    """
    done = run_trepl(tmp_path, "--lua", "-c", program)
    assert " ".join(done.stdout.split()) == "91 dog 0 0.999 nil 13 torch.ByteTensor 1 true 5"
    assert "only Python can load this file: it has a Python set" in done.stderr
    assert trepl.load(tmp_path / "good.t7")["epoch"] == 4


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (trepl.ones(1).bfloat16(), "bfloat16"),
        ([1, None], "None in a list"),
        (2**53 + 1, "would round"),
        ({math.nan: 1}, "nan as a key"),
        (np.array(["a"]), "array of <U1"),
    ],
)
def test_what_lua_cannot_hold_is_named_to_it(value, reason):
    with pytest.raises(FileFormatError, match=f"only Python can load this file: .*{reason}"):
        as_lua_reads(saved(trepl, value, "a.t7"))


@pytest.mark.parametrize("extension", DICT_FORMATS[1:])
def test_a_dict_that_does_not_pickle_is_still_saved_for_others(extension):
    value = defaultdict(lambda: 0, a=trepl.ones(1))
    with pytest.warns(UserWarning, match="only the data is kept"):
        content = saved(trepl, value, f"a{extension}")
    assert described(loaded(trepl, content)) == described(dict(value))


def test_a_t7_file_that_was_changed_or_cut_never_gives_the_old_note():
    content = saved(trepl, {"epoch": 3, "history": []}, "a.t7")
    end = content.index(b"trepl note") - 8
    with pytest.raises(FileFormatError, match="changed in place"):
        loaded(trepl, content.replace(np.float64(3).tobytes(), np.float64(4).tobytes()))
    with pytest.raises(FileFormatError, match="cut off"):
        loaded(trepl, content[:end])
    file = io.BytesIO(content)  # As Lua writes over a file that it opened with "rw".
    table = t7.Table([(b"epoch", 4.0), (b"history", t7.Table())])
    t7.Writer(t7.BinaryStream(file)).write(table)
    assert file.tell() == end and loaded(trepl, file.getvalue())["epoch"] == 4


@pytest.mark.parametrize(
    "change",
    [{"tied": np.zeros((4, 6), "f4")}, {"z": np.ones(2)}, {"added": np.ones(1)}],
    ids=["untied", "reshaped", "added"],
)
def test_a_note_that_another_program_copied_along_is_not_believed(tmp_path, change):
    trepl.save(tensors(), path := tmp_path / "a.safetensors")
    with safetensors.safe_open(path, "numpy") as file:
        metadata = file.metadata()
    arrays = safetensors.numpy.load_file(path) | change
    safetensors.numpy.save_file(arrays, path, metadata)
    again = trepl.load(path)
    assert {key: repr(each.tolist()) for key, each in again.items()} == {
        key: repr(each.tolist()) for key, each in arrays.items()
    }


def test_an_array_appended_to_a_npz_file_is_not_hidden_by_its_note(tmp_path):
    trepl.save(tensors(), path := tmp_path / "a.npz")
    with zipfile.ZipFile(path, "a") as archive, archive.open("added.npy", "w") as member:
        np.save(member, np.ones(1))
    assert list(trepl.load(path)) == [*tensors(), "added"]


FIXTURES = {
    "noted.t7": for_lua,
    "noted_for_python.t7": lambda: {"a": trepl.ones(2).bfloat16(), "b": {1}},
    "noted.npy": lambda: tensors()["parameter"],
    "noted.npz": tensors,
    "noted.safetensors": tensors,
}


@pytest.mark.parametrize("name", FIXTURES)
def test_a_stored_note_opens(name):
    assert described(trepl.load(DATA / name)) == described(FIXTURES[name]())
