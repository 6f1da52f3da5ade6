"""The kernels of language.cu give what the same code would on a card."""

import ctypes
import math
import signal

import numpy as np
import pytest

from tests.gpu.emulator.harness import compiled, launch
from trepl.gpu.emulator.library import AccessKind
from trepl.gpu.emulator.module import KernelFault, Module

pytestmark = pytest.mark.emulator

T = np.arange(32)
FIBONACCI = np.array([0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89])


@pytest.fixture(params=["-lineinfo", "-G"])
def module(request):
    return Module(compiled("language.cu", request.param))


def run(module, name, length, *arguments, **settings):
    out = np.zeros(length, np.int32)
    launch(module.kernel(name), out, *arguments, **settings)
    return out


def fault_of(module, name, *arguments, **settings):
    with pytest.raises(KernelFault) as caught:
        run(module, name, 96, *arguments, **settings)
    return caught.value


def test_structures_go_to_and_from_functions(module):
    mixed = np.dtype([("letter", "i1"), ("wide", "f8"), ("numbers", "i2", 3)], align=True)
    given = np.array((0, 1.5, (1, 2, 3)), mixed)[()]
    expected = np.where(T % 2, 3321 + (3 - T) * 10 ** (T % 3), 1821)
    assert run(module, "structures", 32, given).tolist() == expected.tolist()


@pytest.mark.parametrize("is_serial", [False, True])
def test_each_level_of_a_recursion_has_its_own_variables(module, is_serial):
    expected = [*FIBONACCI[T % 12], *(T % 2 == 0), *(T + 100) // 2 + 1]
    assert run(module, "recursion", 96, 100, is_serial=is_serial).tolist() == expected


def test_an_endless_recursion_is_a_fault(module):
    assert fault_of(module, "recursion", -40).what == "stack"


def test_virtual_functions_and_pointers_to_functions(module):
    assert run(module, "pointers", 32, 2).tolist() == np.where(T % 2, 4 * T * T, 6 * T).tolist()
    fault = fault_of(module, "pointers", 3)
    assert (fault.what, fault.thread) == ("bad call", (2, 0, 0))


def test_one_instruction_reaches_every_space(module):
    values = np.array([31, 101, 201, 301])[T % 4] + np.array([2, 3, 5, 7, -11])[T % 5]
    values += np.frombuffer(b"PTX", np.uint8)[T % 3] - 3
    for count in (1, 2):
        assert run(module, "spaces", 64, 2, shared=128).tolist() == [*values, *[1, 2, 2, 4] * 8]
        assert ctypes.c_int.from_address(module.variables["launches"].address).value == count


@pytest.mark.parametrize(
    ("which", "last", "kind"),
    [(0, 7, "STORE"), (1, 3, "STORE"), (2, 4, "LOAD"), (3, 0, "STORE"), (4, 95, "STORE")],
)
def test_every_space_has_bounds(module, which, last, kind):
    run(module, "overrun", 96, which, last, shared=16)
    for index in (last + 1, -1):
        fault = fault_of(module, "overrun", which, index, shared=16)
        assert (fault.what, fault.kind) == ("outside", AccessKind[kind])
        assert fault.line == fault_of(module, "overrun", 0, 8).line + which


def test_malloc_has_bounds_and_a_limit(module):
    assert run(module, "heap", 32, 3).tolist() == (T + 100).tolist()
    assert fault_of(module, "heap", 4).what == "outside"


def test_printf(module):
    printed = launch(module.kernel("prints"), np.frombuffer(b"text\0", np.uint8), block=4)
    line = "   -7|8   |-1099511627776|0xff|-56|z|   3.142|1.000000e-09|text|te|  1|%|%q\n"
    assert printed in (line + "1;2;3;", "1;2;3;" + line)
    with pytest.raises(KernelFault, match="outside"):
        launch(module.kernel("prints"), np.frombuffer(b"no end", np.uint8))


def test_assert(module):
    launch(module.kernel("asserts"), 32)
    with pytest.raises(KernelFault, match=r"assert, in block \(0, 0, 0\), thread \(5, 0, 0\)") as e:
        launch(module.kernel("asserts"), 5)
    assert '!= n && "chosen"' in e.value.text


def test_lanes_come_together_after_loops_and_switches(module):
    limits = (T * 7 % 13).astype(np.int32)

    def total(t):
        steps = [i for i in range(limits[t]) if (i + t) % 3]
        steps = steps[: steps.index(9)] if 9 in steps else steps
        s = sum(i * (i - 1) // 2 for i in steps)
        return [s + 1, 2 * s - 3, s - 3, FIBONACCI[s % 7], s][t % 5]

    assert run(module, "reconverges", 96, limits).tolist() == [-1] * 64 + list(map(total, T))


def test_a_shuffle_meets_its_like_in_another_branch(module):
    expected = np.where(T % 2, 200 + (T ^ 1), -100 - (T ^ 1))[:24]
    assert run(module, "meets_across_branches", 24).tolist() == expected.tolist()


@pytest.mark.parametrize("options", [{}, {"reverse": True}, {"is_serial": True}], ids=str)
def test_votes_matches_and_reducing_barriers(module, options):
    found = run(module, "votes", 9 * 64, block=64, **options).view(np.uint32).reshape(64, 9)
    for t, row in enumerate(found.tolist()):
        thirds = sum(1 << lane for lane in range(32) if (t // 32 * 32 + lane) % 3 == 0)
        assert row == [
            *(thirds, t % 32 < 16, 2 if t < 32 else 1, 0x11111111 << t % 4, 0xFFFFFFFF * (t < 32)),
            *(t - 3 * (t % 8 >= 3), t // 16 * 16 + 5, 13, 2),
        ]


def test_a_named_barrier_joins_some_warps(module):
    assert run(module, "named_barriers", 32, block=96).tolist() == (95 - T).tolist()


def test_a_spin_lock_works_and_one_that_is_kept_is_a_deadlock(module):
    count = np.zeros(1, np.int32)
    run(module, "lock", 1, count, 1, grid=3, block=70)
    assert count == 210
    assert fault_of(module, "lock", count, 0, grid=3, block=70).what == "deadlock"


def test_a_block_may_wait_for_later_ones(module):
    flags = np.array([0] * 200 + [1], np.int32)
    launch(module.kernel("chain"), flags, grid=5, block=40)
    assert flags.tolist() == list(range(201, 0, -1))
    assert fault_of(module, "chain", grid=2, block=40).what == "deadlock"


def test_ctrl_c_stops_an_endless_kernel(module):
    out, kernel = np.zeros(1, np.int32), module.kernel("endless")

    def interrupt(*_):
        if out[0]:
            raise KeyboardInterrupt

    previous = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.01, 0.01)
    try:
        with pytest.raises(KeyboardInterrupt):
            launch(kernel, out)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    test_a_named_barrier_joins_some_warps(module)


@pytest.mark.parametrize(
    ("option", "expected"), [("-lineinfo", -(2.0**-26)), ("-G", -(2.0**-26)), ("--fmad=false", 0)]
)
def test_a_product_is_fused_unless_that_is_forbidden(option, expected):
    x = np.array([1 + 2.0**-13, 1 - 2.0**-13, 1], np.float32)
    launch(Module(compiled("language.cu", option)).kernel("fuses"), x, block=1)
    assert x[0] == expected


def test_nvidias_mathematical_functions(module):
    x = (np.geomspace(1e-3, 5e5, 32) * (-1) ** T).astype(np.float32).astype(np.float64)
    out = np.zeros((2, 6, 32))
    launch(module.kernel("mathematics"), out, x)
    erf = list(map(math.erf, x))
    expected = [np.sin(x), np.exp(x / 1e4), np.log(abs(x)), abs(x) ** 0.3, erf, np.cbrt(x)]
    np.testing.assert_allclose(out[0], expected, rtol=1e-15)
    np.testing.assert_allclose(out[1], expected, rtol=3e-6)
