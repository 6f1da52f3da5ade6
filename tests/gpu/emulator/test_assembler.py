"""PTX as inline assembly writes it, what is refused, and control flow of any shape."""

import random

import numpy as np
import pytest

from tests.gpu.emulator.harness import evaluate, kernel_of, launch
from trepl.core.errors import DeviceError
from trepl.gpu.emulator import ptx
from trepl.gpu.emulator.assembly import Assembly
from trepl.gpu.emulator.module import Kernel, LaunchRefused, Module

pytestmark = pytest.mark.emulator


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("tex.1d.v4.f32.s32 {r, r, r, r}, [w, {r}]", r"instruction tex\.1d\.v4\.f32\.s32$"),
        ("wgmma.fence.sync.aligned", r"instruction wgmma\.fence\.sync\.aligned$"),
        ("min.xorsign.abs.f32 r, r, r", r"instruction min\.xorsign\.abs\.f32$"),
        ("sin.approx.f64 w, w", r"instruction sin\.approx\.f64$"),
        ("add.u64 w, r, r", r"add\.u64 \(a register has the wrong size\)"),
        ("add.u32 r, r", r"add\.u32 \(with these operands\)"),
        ("mov.u32 r, %clusterid.x", r"%clusterid\.x is not defined"),
        ("call cudaLaunchDevice, ()", "to cudaLaunchDevice, which is not defined"),
        ("bra nowhere", "a branch to nowhere, which is not defined"),
        ("ld.u32 r, [w+1x]", "cannot read this PTX: a number, a name or a brace in k"),
        ("? what", r"cannot read this PTX: \? what"),
    ],
)
def test_what_is_lacking_is_refused_by_name(statement, message):
    with pytest.raises(DeviceError, match=message):
        kernel_of(f".reg .b32 r; .reg .b64 w; {statement};")


def test_only_what_a_kernel_calls_must_be_known():
    launch(kernel_of("ret;", before=".func other() { wgmma.fence.sync.aligned; }"))


def test_inner_braces_have_their_own_registers_and_labels():
    loop = """{ .reg .b32 n; .reg .pred p; mov.b32 n, 0; /* a comment; */
        AGAIN: add.s32 d, d, a; { .reg .b32 n; mov.b32 n, 9; } // another }
        add.s32 n, n, 1; setp.lt.s32 p, n, 010; @p bra AGAIN; }"""
    assert evaluate(f"mov.b32 d, -0x1; {loop} {loop}", "i4", np.int32([1, 2])).tolist() == [15, 31]


def test_a_table_of_branches():
    cases = "".join(f"L{n}: mov.b32 d, {n * n}; bra END; " for n in range(3))
    statements = f"table: .branchtargets L2, L0, L1; brx.idx a, table; {cases} END:"
    assert evaluate(statements, "i4", np.int32([0, 1, 2, 0])).tolist() == [4, 0, 1, 4]


def test_a_line_is_followed_through_inlined_calls():
    text = """.file 1 "a // b.cu"\n.entry k() {
        .loc 1 7 3
        .loc 2 20 5, function_name $L__info_string0, inlined_at 1 7 3
        .loc 2 30 1, function_name $L__info_string1, inlined_at 2 20 5
        trap; }
        .section .debug_str { $L__info_string0: .b8 102,0 // }\n }"""
    parsed = ptx.parse(text)
    (trap,) = parsed.functions["k"].body.statements
    assert trap.location == (2, 30, 1, (2, 20, 5, (1, 7, 3, None)))
    assert parsed.files == {1: "a // b.cu"} and list(parsed.sections) == [".debug_str"]


def test_special_registers():
    names = ["tid.x", "tid.y", "tid.z", "ntid.y", "ctaid.z", "nctaid.z", "laneid", "warpid"]
    names += [f"lanemask_{each}" for each in ("eq", "lt", "le", "gt", "ge")]
    stores = "".join(f"mov.u32 r, %{x}; st.u32 [at+{4 * n}], r;" for n, x in enumerate(names))
    body = f""".reg .b32 r; .reg .b64 at; ld.param.u64 at, [out];
        mad.lo.u32 r, %warpid, 32, %laneid; mad.wide.u32 at, r, {4 * len(names)}, at; {stores}"""
    kernel = Kernel(Assembly.from_bytes(kernel_of(body, ".param .u64 out").assembly.to_bytes()))
    out = np.zeros((60, len(names)), np.uint32)
    launch(kernel, out, grid=(1, 1, 2), block=(5, 3, 4))
    for t, row in enumerate(out.tolist()):
        own = 1 << t % 32
        masks = [own, own - 1, 2 * own - 1, 2**32 - 2 * own, 2**32 - own]
        assert row == [t % 5, t // 5 % 3, t // 15, 3, 1, 2, t % 32, t // 32, *masks]


def test_launch_bounds():
    text = ".entry k() .maxntid 64, 1, 1 .minnctapersm 2 { ret; }"
    kernel = Module(ptx.parse(text)).kernel("k")
    launch(kernel, block=64)
    with pytest.raises(LaunchRefused, match="allow 64 threads in a block: got 65"):
        launch(kernel, block=65)


@pytest.mark.parametrize("seed", range(40))
def test_any_graph_of_branches_gives_each_lane_its_own_path_and_reconverges(seed):
    """Each block mixes a lane's state, and one of its bits picks the next. Loops may be tangled."""
    generator = random.Random(seed)
    count = generator.randint(2, 12)
    exits = [[generator.randrange(count + 1) for _ in range(2)] for _ in range(count)]
    blocks = [
        f"""B{n}: {{ .reg .b32 t; mad.lo.u32 t, a, 1103515245, {n}; add.u32 a, t, 12345;
            sub.u32 b, b, 1; setp.eq.u32 p, b, 0; @p bra B{count};
            and.b32 t, a, 65536; setp.ne.u32 p, t, 0; @p bra B{taken}; bra B{other}; }}"""
        for n, (other, taken) in enumerate(exits)
    ]
    blocks.append(f"B{count}: activemask.b32 b; mov.b64 d, {{a, b}}; bra END;")
    generator.shuffle(blocks)

    def walk(state, fuel):
        at = 0
        while at < count and fuel:
            state, fuel = (state * 1103515245 + at + 12345) % 2**32, fuel - 1
            at = exits[at][state >> 16 & 1]
        return state | 0xFFFFFFFF << 32

    states, fuels = np.arange(64, dtype=np.uint32) * 7919, np.arange(1, 65, dtype=np.uint32)
    found = evaluate(f"bra B0; {''.join(blocks)} END:", "u8", states, fuels)
    assert found.tolist() == list(map(walk, states.tolist(), fuels.tolist()))
