"""A card's memory through DLPack and CUDA's array interface, on a fake card."""

from types import SimpleNamespace

import pytest

import trepl
from tests.gpu.test_card import run_python

PROGRAM = """
from tests.gpu import fake_card, test_sharing
fake_card.install()
test_sharing.share_both_ways()
"""


@pytest.mark.slow
def test_a_cards_memory_goes_both_ways():
    run = run_python("-c", PROGRAM)
    assert (run.returncode, run.stderr) == (0, ""), run.stderr


def share_both_ways():
    own = trepl.tensor([[0.0, 1, 2], [3, 4, 5]], device="cuda:1")
    part = own[:, 1:]
    interface = part.__cuda_array_interface__
    assert interface == {
        "version": 3,
        "shape": (2, 2),
        "typestr": "<f4",
        "data": (own.data_ptr() + 4, False),
        "strides": (12, 4),
        "stream": None,
    }
    assert own.__cuda_array_interface__["strides"] is None
    assert part.__dlpack_device__() == (2, 1)
    streams = []
    producer = SimpleNamespace(
        __dlpack_device__=part.__dlpack_device__,
        __dlpack__=lambda stream: streams.append(stream) or part.__dlpack__(stream=stream),
    )
    array = SimpleNamespace(__cuda_array_interface__=interface)
    for shared in (trepl.as_tensor(array), trepl.from_dlpack(producer)):
        assert shared.device == own.device
        shared += 10
    assert (own.tolist(), streams) == ([[0, 21, 22], [3, 24, 25]], [1])
    assert trepl.tensor(array).data_ptr() != part.data_ptr()
