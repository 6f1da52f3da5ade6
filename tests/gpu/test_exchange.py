"""Sharing memory with PyTorch and CuPy on a card. Without one, the same steps run on the CPU."""

import contextlib

import numpy as np
import pytest

import trepl
from tests.gpu.harness import ON_CARD

pytestmark = pytest.mark.parametrize("device", ["cuda" if ON_CARD else "cpu"])
LARGE = 1 << 24 if ON_CARD else 8  # So that work is still queued when it changes hands.


@pytest.fixture(params=["torch", "cupy" if ON_CARD else "numpy"])
def library(request):
    return pytest.importorskip(request.param)


def arange(library, count, device, dtype="float32"):
    options = {"device": device} if library.__name__ == "torch" else {}
    return library.arange(count, dtype=getattr(library, dtype), **options)


def side_stream(library, device):
    if device == "cpu":
        return contextlib.nullcontext()
    if library.__name__ == "torch":
        return library.cuda.stream(library.cuda.Stream())
    return library.cuda.Stream(non_blocking=True)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int64", "uint8"])
@pytest.mark.parametrize("take", [trepl.from_dlpack, trepl.as_tensor])
def test_we_write_to_their_memory(library, take, dtype, device):
    theirs = arange(library, 6, device, dtype).reshape(2, 3)
    ours = take(theirs[:, 1:])
    assert (ours.device.type, ours.dtype) == (device, getattr(trepl, dtype))
    ours += 10
    assert ours.tolist() == [[11, 12], [14, 15]]
    assert theirs.tolist() == [[0, 11, 12], [3, 14, 15]]


def test_they_write_to_our_memory(library, device):
    ours = trepl.arange(6.0, device=device).view(2, 3)
    # On a card, `asarray` reads `__cuda_array_interface__`.
    for take in (library.from_dlpack, library.asarray if ON_CARD else np.asarray):
        theirs = take(ours.T[1:])
        theirs += 10
        assert theirs.tolist() == ours.T[1:].tolist()
    assert ours.tolist() == [[0, 21, 22], [3, 24, 25]]


def test_queued_work_is_done_before_the_other_side_reads(library, device):
    ours = trepl.zeros(LARGE, device=device)
    for _ in range(20):
        ours += 1
    with side_stream(library, device):
        theirs = library.from_dlpack(ours) + 0
        for _ in range(20):
            theirs += 1
        back = trepl.from_dlpack(theirs)
    assert (back == 40).all().item()


def test_shared_memory_outlives_its_first_owner(library, device):
    theirs = library.from_dlpack(trepl.full((1000,), 7.0, device=device))
    ours = trepl.from_dlpack(arange(library, 1000, device))
    reuse = trepl.zeros(1000, device=device), arange(library, 1000, device) * 0
    assert theirs.tolist() == [7] * 1000 and ours.tolist() == list(range(1000))
    assert not any(each.any() for each in reuse)
