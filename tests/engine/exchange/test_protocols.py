"""DLPack, CUDA's array interface, NumPy, pickle, matplotlib and pandas."""

import copy
import gc
import io
import pickle
import weakref
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from trepl.utils.dlpack import from_dlpack, to_dlpack

import trepl
from tests.oracle import DTYPES, assert_same

LAYOUTS = ["x", "x.T[1:]", "x[1, 2]", "x[:0]", "x[0].expand(2, 4)", "x[:, ::2]"]


def sample(module, dtype, layout):
    return eval(layout, {"x": module.arange(12).view(3, 4).to(getattr(module, dtype))})


@pytest.mark.parametrize("dtype", DTYPES)
def test_dlpack_both_ways_with_pytorch(dtype):
    for layout in LAYOUTS:
        own, real = sample(trepl, dtype, layout), sample(torch, dtype, layout)
        exported = [torch.from_dlpack(each) for each in (own, to_dlpack(own))]
        imported = [from_dlpack(each) for each in (real, torch.utils.dlpack.to_dlpack(real))]
        assert_same([own, own], exported, exact=True)
        assert_same(imported, [real, real], exact=True)
        assert {each.data_ptr() for each in exported} == {own.data_ptr()}
        assert {each.data_ptr() for each in imported} == {real.data_ptr()}


def test_dlpack_both_ways_with_numpy():
    own, array = trepl.zeros(2, 3), np.zeros((2, 3))
    np.from_dlpack(own.T)[2, 1] = 1
    trepl.from_dlpack(array.T)[2, 1] = 1
    assert own.tolist() == array.tolist() == [[0, 0, 0], [0, 0, 1]]
    assert not np.shares_memory(np.from_dlpack(own, copy=True), own.numpy())
    assert not np.shares_memory(trepl.from_dlpack(array, copy=True).numpy(), array)


def test_memory_lives_as_long_as_its_last_user():
    array = np.ones(3)
    alive = weakref.ref(array)
    real = torch.from_dlpack(trepl.from_dlpack(array)[1:])
    unused = to_dlpack(trepl.from_dlpack(array))
    del array, unused
    gc.collect()
    assert alive() is not None and real.tolist() == [1, 1]
    del real
    gc.collect()
    assert alive() is None


def test_an_export_outlives_a_resize():
    own = trepl.ones(1000)
    array = np.from_dlpack(own)
    own.resize_(5000).zero_()
    assert array.sum() == 1000


@pytest.mark.parametrize("obstacle", ["reversed", "read-only"])
def test_what_cannot_be_shared_is_copied_with_a_warning(obstacle):
    array = np.arange(6).reshape(2, 3)[:, :: -1 if obstacle == "reversed" else 1]
    array.flags.writeable = obstacle == "reversed"
    with pytest.warns(UserWarning, match=obstacle) as warned:
        own = trepl.from_dlpack(array)
    assert own.tolist() == array.tolist() and not np.shares_memory(own.numpy(), array)
    assert warned[0].filename == __file__
    with pytest.raises(ValueError, match=f"from_dlpack: .*{obstacle}"):
        trepl.from_dlpack(array, copy=False)


def test_dlpacks_refusals():
    capsule = to_dlpack(trepl.ones(1))
    trepl.from_dlpack(capsule)
    with pytest.raises(ValueError, match="not yet used"):
        trepl.from_dlpack(capsule)
    with pytest.raises(TypeError, match="offers DLPack"):
        trepl.from_dlpack([1])
    with pytest.raises(TypeError, match="complex64 values"):
        trepl.from_dlpack(np.ones(1, np.complex64))
    with pytest.raises(BufferError, match="requires grad"):
        np.from_dlpack(trepl.ones(1, requires_grad=True))


@pytest.mark.emulator
@pytest.mark.slow
def test_emulated_memory_is_never_offered():
    own = trepl.tensor([1.0], device="cuda")
    assert not any(hasattr(each, "__cuda_array_interface__") for each in (own, own.cpu()))
    with pytest.raises(BufferError, match="emulator"):
        to_dlpack(own)
    assert np.from_dlpack(own, device="cpu").tolist() == [1]
    assert trepl.from_dlpack(own).data_ptr() == own.data_ptr()
    interface = {"shape": (1,), "typestr": "<f4", "data": (own.data_ptr(), False), "version": 3}
    with pytest.raises(RuntimeError, match=r"as_tensor: the emulator cannot reach"):
        trepl.as_tensor(SimpleNamespace(__cuda_array_interface__=interface))


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]
)
def test_tensors_and_modules_are_duplicated(duplicate):
    for dtype in DTYPES:
        for layout in LAYOUTS:
            own = sample(trepl, dtype, layout)
            assert_same(duplicate(own), sample(torch, dtype, layout), exact=True)
    model = trepl.nn.Sequential(trepl.nn.Linear(2, 2), trepl.nn.Linear(2, 2))
    model[1].weight = model[0].weight
    twin = duplicate(model)
    assert twin[1].weight is twin[0].weight and twin[0].weight.requires_grad
    assert twin(trepl.ones(2)).equal(model(trepl.ones(2)))
    twin[0].weight.data.zero_()
    assert model[0].weight.all()


@pytest.mark.slow
def test_pandas_takes_tensors():
    import pandas as pd

    table = trepl.arange(6.0).view(3, 2)
    frames = [pd.DataFrame(table), pd.DataFrame({0: table[:, 0], 1: table[:, 1]})]
    frames.append(pd.DataFrame({0: pd.Series(table[:, 0])}))
    frames[-1][1] = table[:, 1]
    for frame in frames:
        assert list(frame.dtypes) == [np.float32] * 2
        assert frame.to_numpy().tolist() == table.tolist()
    assert trepl.tensor(frames[0][1]).tolist() == [1, 3, 5]


@pytest.mark.slow
def test_matplotlib_takes_tensors():
    from matplotlib.figure import Figure

    x, figure = trepl.arange(4.0), Figure((2, 2))
    axes = figure.subplots()
    for values in (x * x, list(x * x)):
        assert axes.plot(x, values)[0].get_xydata().tolist() == [[0, 0], [1, 1], [2, 4], [3, 9]]
    assert axes.imshow(x.view(2, 2)).get_array().tolist() == [[0, 1], [2, 3]]
    assert axes.hist(x, 2)[0].tolist() == [2, 2]
    assert axes.scatter(x, x, c=x.long()).get_offsets().shape == (4, 2)
    assert [bar.get_height() for bar in axes.bar(x, x)] == x.tolist()
    assert axes.axhline(x.mean()).get_ydata()[0] == 1.5
    figure.savefig(io.BytesIO())
