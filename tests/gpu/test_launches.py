"""Launches pack their operands as C would, and are the primitives' only way to memory."""

import struct

import pytest

from tests.gpu.test_compilation import run_every_primitive
from trepl import native
from trepl.core import dtypes
from trepl.core.codegen.formula import SUM
from trepl.core.view import Storage, View
from trepl.gpu.backend import GpuBackend
from trepl.gpu.emulator import Emulator, Settings
from trepl.gpu.launches import function_launch, kernel_launch
from trepl.gpu.layout import PACKED_FROM
from trepl.gpu.primitives import pointwise
from trepl.gpu.templates import BLOCK

needs_extension = pytest.mark.skipif(not native.is_available, reason="needs the extension")


@pytest.fixture(params=[pytest.param(True, marks=needs_extension), False], ids=["C", "Python"])
def either_language(request, monkeypatch):
    monkeypatch.setattr(native, "is_available", request.param)


@pytest.fixture
def idle():
    """A back end whose launches only note their kernel and their operands."""

    class Idle(GpuBackend):
        def prepare(self, kernel, *plan):
            return lambda *operands: self.launched.append((kernel, operands))

    gpu = Idle(Emulator(Settings()), 0)
    gpu.launched = []
    return gpu


def packed(varying, *operands, fixed=b""):
    calls = []
    kernel_launch(lambda *call: calls.append(call), 7, varying, fixed)(*operands)
    ((grid, block, parameters),) = calls
    assert (grid, block) == ((7, 1, 1), (BLOCK, 1, 1))
    return parameters


def test_parameters_are_laid_out_as_in_a_struct(either_language, idle):
    view = idle.allocate((9,), dtypes.int16).narrow(0, 3, 2)
    found = packed("?P_fPh_Pdb", 2, view, None, -3, 1, True, fixed=b"rest")
    values = True, view.storage.buffer.address + 6, 0, 0, -3, 0, 1.0, 1
    assert found == struct.pack("?PfPhPdb0q", *values) + b"rest"


@pytest.mark.parametrize(
    ("code", "given", "stored"),
    [
        *(("B", 255, 255), ("i", -(2**31), -(2**31)), ("i", 2.0, 2), ("q", -(2**63), -(2**63))),
        *(("Q", 2**64 - 1, 2**64 - 1), ("f", 0.1, 0.1), ("f", True, 1), ("d", -0.0, -0.0)),
    ],
)
def test_a_number_is_converted_to_its_parameter(either_language, code, given, stored):
    assert packed(code, given) == struct.pack(f"{code}0q", stored)


def test_one_call_leaves_nothing_for_the_next(either_language, idle):
    calls = []
    launch = kernel_launch(lambda *call: calls.append(call[2]), 1, "P", b"")
    launch(idle.allocate((1,), dtypes.bool))
    launch(None)
    assert calls[0] != calls[1] == bytes(8)


@needs_extension
def test_refuses_operands_that_do_not_match(idle):
    view = idle.allocate((1,), dtypes.bool)
    for operands in ((view,), (view, 1, 1), (1, 1), (view, view)):
        with pytest.raises(TypeError, match="do not match"):
            packed("Pf", *operands)
    with pytest.raises(ValueError, match="no parameter fits at byte 8"):
        native.extension.DeviceLaunch(print, None, None, bytes(12), (("d", 8),))


def test_a_function_is_given_addresses_and_may_raise(either_language, idle):
    view, calls = idle.allocate((9,), dtypes.int16).narrow(0, 3, 2), []
    function_launch(lambda *arguments: calls.append(arguments))(view, 4, None)
    assert calls == [(view.storage.buffer.address + 6, 4, None)]
    with pytest.raises(ZeroDivisionError):
        function_launch(divmod)(view, 0)


@needs_extension
def test_no_primitive_reads_an_address(idle, monkeypatch):
    monkeypatch.setattr(View, "is_aligned_to", lambda view, nbytes: True)
    monkeypatch.setattr(pointwise, "read_element", lambda view: False)
    for owner, name in ((View, "address"), (View, "offset"), (Storage, "buffer")):
        monkeypatch.setattr(owner, name, property(lambda self: pytest.fail("it was read")))
    run_every_primitive(idle, dtypes.float32)
    assert len(idle.launched) > 20


def test_a_number_reaches_its_launch_untouched(idle):
    x, number = idle.allocate((3,), dtypes.float32), object()
    idle.map(SUM, dtypes.float32, x, [x, number])
    idle.map_reduce(SUM, dtypes.float32, SUM, x.narrow(0, 0, 1), x.shape, [x, number])
    assert [operands[-1] for _, operands in idle.launched] == [number, number]


def test_asks_for_alignment_only_where_it_decides_the_kernel(idle, monkeypatch):
    x, y = (idle.allocate((PACKED_FROM + 1,), dtypes.float32) for _ in range(2))
    out, shifted, one = x.narrow(0, 0, PACKED_FROM), y.narrow(0, 1, PACKED_FROM), y.narrow(0, 1, 1)
    asked, is_aligned_to = [], View.is_aligned_to
    monkeypatch.setattr(
        View, "is_aligned_to", lambda view, n: asked.append(view) or is_aligned_to(view, n)
    )
    for target, source, questions, width in (
        (one, one, [], 1),
        (out, one, [out, out], 4),
        (out, shifted, [out, out, shifted], 1),
        (out, out, [out, out, out], 4),
    ):
        asked.clear()
        idle.map(SUM, dtypes.float32, target, [target, source])
        assert asked == questions
        assert f"#define WIDTH {width}\n" in idle.launched[-1][0].source
