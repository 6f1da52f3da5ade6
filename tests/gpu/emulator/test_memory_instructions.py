"""Loads, stores and atomics, in each space and whatever the lanes' pattern."""

import itertools

import ml_dtypes
import numpy as np
import pytest

from tests.gpu.emulator.harness import kernel_of, launch
from trepl.gpu.emulator.module import KernelFault

pytestmark = pytest.mark.emulator

PARAMETERS = ".param .u64 out_, .param .u64 in_, .param .u64 places_"
START = """
    .reg .b64 out, in, at, own, x<4>; .reg .b32 place, short, w<4>; .reg .b16 h<4>; .reg .pred p;
    .shared .align 32 .b8 shared[1024]; .local .align 32 .b8 local[1024];
    ld.param.u64 out, [out_]; ld.param.u64 in, [in_]; ld.param.u64 at, [places_];
    mad.wide.u32 at, %tid.x, 4, at; ld.global.s32 place, [at]; setp.eq.s32 p, place, -1; @p ret;
"""
LANES = np.arange(32, dtype=np.int32)
PATTERNS = {
    "in order": LANES,
    "scattered": LANES * 13 % 32,
    "some": np.where(LANES % 3, 31 - LANES, -1).astype(np.int32),
}
WAYS = {
    "shared": ("mov.u32 short, shared; mad.lo.u32 short, place, {0}, short", ".shared", "short"),
    "generic shared": ("cvta.shared.u64 at, shared; mad.wide.s32 at, place, {0}, at", "", "at"),
    "local": ("mov.u64 at, local; mad.wide.s32 at, place, {0}, at", ".local", "at"),
    "one local": ("mov.u64 at, local", ".local", "at+32"),
}


def copier(way, bits, count):
    """From `in`, by way of a variable, to `out`."""
    registers = "{" + ", ".join(f"{'hhwx'[bits.bit_length() - 4]}{n}" for n in range(count)) + "}"
    type, size = f"{f'.v{count}' * (count > 1)}.b{bits}", bits // 8 * count
    locate, space, address = WAYS[way]
    body = f"""{START} {locate.format(size)};
        mad.wide.u32 own, %tid.x, {size}, in; ld.global{type} {registers}, [own];
        st{space}{type} [{address}], {registers}; ld.global{type} {registers}, [in];
        ld{space}{type} {registers}, [{address}];
        mad.wide.s32 own, place, {size}, out; st.global{type} [own], {registers};"""
    return kernel_of(body, PARAMETERS)


@pytest.mark.parametrize("way", WAYS)
def test_every_width_and_pattern(way):
    for bits, count in itertools.product((8, 16, 32, 64), (1, 2, 4)):
        kernel = copier(way, bits, count)
        source = np.random.default_rng(0).integers(1, 256, (32, bits // 8 * count), np.uint8)
        for places in PATTERNS.values():
            out, expected = np.zeros_like(source), np.zeros_like(source)
            expected[places[places >= 0]] = source[places >= 0]
            launch(kernel, out, source, places)
            np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("way", ["shared", "generic shared", "local"])
@pytest.mark.parametrize("place", [64, -2, 2**18, 2**27 - 1, -(2**27) + 1])
def test_one_lane_out_of_bounds(way, place):
    places, data = np.where(LANES == 17, place, LANES).astype(np.int32), np.zeros(512, np.uint8)
    with pytest.raises(KernelFault, match=r"outside, in block \(0, 0, 0\), thread \(17, 0, 0\)"):
        launch(copier(way, 32, 4), data, data, places)


@pytest.mark.parametrize(
    ("access", "what"),
    [
        ("ld.global.u32 w0, [in+2]", "misaligned"),
        ("ld.shared.v2.u32 {w0, w1}, [shared+4]", "misaligned"),
        ("ld.global.v4.u32 {w0, w1, w2, w3}, [in+16]", "outside"),
        ("st.global.u32 [in], 1", "read-only"),
        ("red.add.u32 [in], 1", "read-only"),
        ("st.u32 [in_], 1", "read-only"),
        ("ld.param.u32 w0, [places_+8]", "outside"),
        ("st.global.u32 [0], 1", "outside"),
        ("red.add.u32 [local], 1", "atomic on local memory"),
        ("bar.sync 16", "bad barrier"),
        ("trap", "trap"),
    ],
)
def test_what_a_kernel_may_not_do(access, what):
    source = np.frombuffer(bytes(24), np.uint8)
    with pytest.raises(KernelFault, match=what):
        launch(kernel_of(f"{START} {access};", PARAMETERS), 0, source, LANES)


def test_a_parameters_address_is_told_from_a_global_one():
    body = f"""{START} cvta.param.u64 at, in_;
        isspacep.param p, at; selp.u32 w0, 1, 0, p; isspacep.param p, in; selp.u32 w1, 1, 0, p;
        st.global.v2.u32 [out], {{w0, w1}};"""
    out = np.full(2, 7, np.uint32)
    launch(kernel_of(body, PARAMETERS), out, out, LANES)
    assert out.tolist() == [1, 0]


def test_the_total_of_shared_memory_is_in_a_cards_units():
    body = f"{START} st.shared.u32 [shared], 0; mov.u32 w0, %total_smem_size; st.u32 [out], w0;"
    out = np.zeros(1, np.uint32)
    launch(kernel_of(body, PARAMETERS), out, out, LANES, shared=4)
    assert out.item() == 1024 + 128


def test_random_addresses_never_reach_the_host():
    kernel = kernel_of(f"{START} ld.u64 at, [in]; st.v2.u64 [at], {{at, at}};", PARAMETERS)
    generator, host = np.random.default_rng(0), np.zeros(8, np.uint64)
    windows = generator.choice([0, 0x71, 0x72, 0x73, 0xFF], 300).astype(np.uint64) << np.uint64(56)
    offsets = generator.integers(1 << 56, size=300) >> generator.integers(0, 56, 300) & -16
    for address in (*(windows + offsets.astype(np.uint64)).tolist(), host.ctypes.data):
        with pytest.raises(KernelFault, match="outside"):
            launch(kernel, 0, np.uint64([address]), LANES)


def test_a_narrow_load_fills_its_register():
    body = f"""{START} ld.s8 x0, [in]; ld.u8 x1, [in]; ld.s32 x2, [in]; ld.s16 w0, [in];
        cvt.u64.u32 x3, w0; st.v2.u64 [out], {{x0, x1}}; st.v2.u64 [out+16], {{x2, x3}};"""
    out = np.zeros(4, np.int64)
    launch(kernel_of(body, PARAMETERS), out, np.int32([-2]), LANES)
    assert out.tolist() == [-2, 254, -2, 2**32 - 2]


@pytest.mark.parametrize(
    ("name", "dtype", "model"),
    [
        ("add.u32", "u4", np.add),
        ("add.u64", "u8", np.add),
        ("and.b32", "i4", np.bitwise_and),
        ("or.b64", "i8", np.bitwise_or),
        ("xor.b32", "i4", np.bitwise_xor),
        ("exch.b64", "i8", lambda old, b: b),
        ("min.s32", "i4", np.minimum),
        ("min.u32", "u4", np.minimum),
        ("max.s64", "i8", np.maximum),
        ("max.u64", "u8", np.maximum),
        ("inc.u32", "u4", lambda old, b: 0 if old >= b else old + 1),
        ("dec.u32", "u4", lambda old, b: b if old == 0 or old > b else old - 1),
        ("cas.b16", "i2", lambda old, b: b if old == 3 else old),
        ("add.f32", "f4", np.add),
        ("add.f64", "f8", np.add),
        ("add.noftz.f16", "f2", np.add),
        ("add.noftz.bf16", ml_dtypes.bfloat16, np.add),
    ],
)
def test_atomics_take_turns(name, dtype, model):
    values = (np.random.default_rng(1).integers(-9, 9, 32) * 1.1).astype(int).astype(dtype)
    cell, size = np.array([3], dtype), values.itemsize
    expected = list(itertools.accumulate(values, model, initial=cell[0]))
    own, type = {2: "h0", 4: "w0", 8: "x0"}[size], f"b{8 * size}"
    body = f"""{START} mad.wide.u32 at, %tid.x, {size}, in; ld.{type} {own}, [at];
        atom.global.{name} {own}, [out], {"3," * ("cas" in name)} {own}; st.{type} [at], {own};"""
    launch(kernel_of(body, PARAMETERS), cell, values, LANES)
    assert [*values, *cell] == expected
