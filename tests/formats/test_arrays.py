import io

import numpy as np
import pytest
import safetensors.torch
import torch
from trepl.serialization import FileFormatError

import trepl
from tests.formats.values import assert_same_tree, every_dtype, loaded, saved
from tests.oracle import DTYPES

NUMPY_TYPES = [name for name in DTYPES if name != "bfloat16"]


def layouts(module, names):
    base = module.arange(12.0).view(3, 4)
    odd = {"turned": base.t(), "column": base[:, 1], "wide": base[0].expand(2, 4), "file": base}
    edges = {"a/é b": module.tensor(2.5), "none": module.zeros(0, 3)}
    return every_dtype(module, names) | odd | edges


def test_safetensors_both_ways(tmp_path):
    path, wanted = tmp_path / "é a.safetensors", layouts(torch, DTYPES)
    trepl.save(layouts(trepl, DTYPES), path)
    assert_same_tree(layouts(trepl, DTYPES), safetensors.torch.load_file(path))
    safetensors.torch.save_file(
        {key: each.contiguous().clone() for key, each in wanted.items()}, path
    )
    ours = trepl.load(path)
    assert_same_tree(ours, wanted)
    ours["file"].zero_()
    assert_same_tree(loaded(trepl, path.read_bytes()), wanted)
    assert_same_tree(loaded(trepl, saved(trepl, layouts(trepl, DTYPES), path.name)), wanted)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_both_ways(tmp_path, save):
    path, wanted = tmp_path / "a.NPZ", layouts(torch, NUMPY_TYPES)
    trepl.save(layouts(trepl, NUMPY_TYPES), path)
    with np.load(path) as arrays:
        assert_same_tree({key: trepl.from_numpy(each) for key, each in arrays.items()}, wanted)
    wanted["zeros"] = torch.zeros(1000)
    del wanted["file"]  # The name of savez's own parameter.
    with path.open("wb") as file:
        save(file, **{key: each.numpy() for key, each in wanted.items()})
    assert_same_tree(trepl.load(path), wanted)


@pytest.mark.parametrize("dtype", ["<f4", ">f8", ">i2", "?"])
@pytest.mark.parametrize("order", "CF")
def test_npy_both_ways(tmp_path, dtype, order):
    path, array = tmp_path / "a.npy", np.arange(24).reshape(2, 3, 4).astype(dtype, order)
    np.save(path, array)
    ours = trepl.load(path)
    assert ours.tolist() == array.tolist()
    trepl.save(ours, path)
    assert (np.load(path).dtype.name, np.load(path).tolist()) == (array.dtype.name, array.tolist())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.npz", "a.safetensors"])
def test_gpu_tensors_and_parameters(name):
    content = saved(trepl, {"a": trepl.tensor([1.0], device="cuda", requires_grad=True)}, name)
    assert not loaded(trepl, content, map_location="cpu")["a"].is_cuda
    again = loaded(trepl, content)["a"]
    assert again.is_cuda and again.requires_grad and again.tolist() == [1]
    plain = loaded(trepl, saved(trepl, {"a": trepl.ones(1)}, name), map_location="cuda")["a"]
    assert plain.is_cuda and plain.tolist() == [1]


@pytest.mark.parametrize("array", [np.array([{}]), np.array(["a"]), np.ones(1, "c8")], ids=str)
def test_numpy_values_that_are_no_tensor_are_refused(array):
    file = io.BytesIO()
    np.save(file, array)
    with pytest.raises(FileFormatError, match=f"cannot hold NumPy's {array.dtype} values"):
        loaded(trepl, file.getvalue())


@pytest.mark.parametrize(
    ("value", "name", "rule"),
    [
        ({"a": trepl.ones(1)}, "a.npy", "expected a tensor"),
        (trepl.ones(1).bfloat16(), "a.npy", "no bfloat16"),
        (trepl.ones(1), "a.npz", "expected a dict"),
        ({1: trepl.ones(1)}, "a.safetensors", "expected a dict"),
        ({"epoch": 3}, "a.safetensors", r"obj\['epoch'\] is int"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(tmp_path, value, name, rule):
    with pytest.raises(trepl.TensorTypeError, match=f"save: .*{rule}.*{name}"):
        trepl.save(value, tmp_path / name)
    assert not list(tmp_path.iterdir())
