"""Real PyTorch's tensors and NumPy's arrays print as trepl's do."""

import numpy as np
import pytest
import torch

import trepl
from trepl.core import dtypes
from trepl.display.arrays import describe_array, printable, show_foreign
from trepl.engine.printing.text import Excerpt


def text(value):
    return Excerpt(printable(value, always=True)).text()


@pytest.mark.parametrize("name", dtypes.BY_NAME)
@pytest.mark.parametrize(
    "view",
    [
        lambda x: x[3, 4],
        lambda x: x[2:5, 1::20],
        lambda x: x[1:].t(),
        lambda x: x.expand(9, 50, 60),
    ],
    ids=["scalar", "slice", "transposed", "expanded"],
)
def test_pytorch_tensors(name, view):
    theirs, ours = (
        view((library.arange(3000).view(50, 60) % 97 / 4).to(getattr(library, name)))
        for library in (torch, trepl)
    )
    assert text(theirs) == repr(ours)


def test_a_parameter_and_a_result_say_that_they_require_grad():
    weight = torch.nn.Parameter(torch.ones(1))
    assert text(weight) == text(weight * 1) == " 1\n[torch.FloatTensor of size 1, requires grad]"


@pytest.mark.parametrize("dtype", ["float32", ">f8", "int16", "bool"])
def test_numpy_arrays_with_any_strides(dtype):
    array = (np.arange(700_000).reshape(700, 1000) % 1001).astype(dtype)[::-1, ::-2].T
    *values, last = text(array).splitlines()
    same = trepl.from_numpy(array.astype(array.dtype.name, order="C"))
    assert values == repr(same).splitlines()[:-1]
    assert last == f"[numpy.{array.dtype.name} array of size 500x700]"


def test_unsigned_integers_are_exact():
    assert text(np.array([2**64 - 1], np.uint64)).split()[0] == str(2**64 - 1)


def test_each_librarys_print_options_hold_for_its_own_arrays():
    with np.printoptions(precision=1), torch._tensor_str.printoptions(precision=6):
        shown = text(np.array([0.5])), text(torch.tensor([0.5])), text(trepl.tensor([0.5]))
    assert [each.split()[0] for each in shown] == ["0.5", "0.500000", "0.5000"]


@pytest.mark.parametrize(
    ("value", "description"),
    [
        (torch.eye(2).to_sparse(), "sparse_coo torch.FloatTensor of size 2x2"),
        (torch.ones(2, device="meta"), "torch.FloatTensor of size 2 on meta"),
        (torch.ones(2) * 1j, "torch.complex64 tensor of size 2"),
        (torch.nn.UninitializedParameter(), "torch.FloatTensor of size 0"),
        (np.ma.masked_less([1.0, 2.0], 2), "numpy.float64 array of size 2"),
        (np.array([None]), "numpy.object array of size 1"),
        (np.float32(1), None),
    ],
    ids=["sparse", "meta", "complex", "lazy", "masked", "objects", "number"],
)
def test_what_the_printer_would_misread_keeps_its_own_form(value, description):
    assert printable(value, always=True) is None
    assert describe_array(value) == description


def test_other_libraries_are_left_alone_until_asked_for():
    assert printable(np.ones(1)) is None
    try:
        show_foreign(True)
        assert printable(np.ones(1)).shape == (1,)
    finally:
        show_foreign(False)
