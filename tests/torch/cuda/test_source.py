"""Reading CUDA C, which needs no compiler."""

import random
from pathlib import Path

import pytest

from trepl.core.codegen.toolchain import CompileError
from trepl.gpu.programs.declarations import declarations_of
from trepl.gpu.programs.probes import unit_for
from trepl.gpu.programs.source import Source


@pytest.mark.parametrize(
    ("source", "path", "names"),
    [
        ("void __global__ k(unsigned int, long n = 1 < 2, Pair<int, 2> p) {}", "k", ["", "n", "p"]),
        ("__global__ void k(float (*rows)[4], std::size_t, int m[][3]) {}", "k", ["rows", "", "m"]),
        ('extern "C" { namespace a::b { static __global__ void k() {} } }', "a::b::k", []),
        ("__global__ void k(int);\n__global__ void k(int n) { /* } */ char c = '}'; }", "k", ["n"]),
        ("#define KERNEL __global__ void\nint n = 1'000; KERNEL k(int a) {}", "k", ["a"]),
        ("// __global__ void no() {}\nSET_UP(1)\n__global__ void k(int a) {};", "k", ["a"]),
        ("__device__ V operator+=(V a, V b) {}\n__global__ void k(V v) {}", "k", ["v"]),
    ],
)
def test_finds_a_kernel_however_it_is_written(source, path, names):
    (kernel,) = declarations_of(source).kernels
    assert (kernel.path, [each.name for each in kernel.parameters]) == (path, names)


@pytest.mark.parametrize(
    ("host", "form"),
    [
        (
            "int main() {\n add<<<blocks, dim3(8, 8)>>>(a,\n n); }",
            r"add\[blocks, \(8, 8\)\]\(a, n\)",
        ),
        ("void f() { k<int><<<1, 2, 8>>>(); }", r"k.instantiate\('int'\)\[1, 2, 8\]\(\)"),
        ("int main() {}", r"kernel\[grid, block\]\(tensor, 100\)"),
    ],
)
def test_host_code_is_shown_our_form(host, form):
    Source(f"/* {host} */")
    with pytest.raises(CompileError, match=form):
        Source(host)


def test_any_text_can_be_read():
    generator = random.Random(0)
    pieces = Path(__file__).with_name("correct.cu").read_text(encoding="utf-8").split(" ")
    kernels = 0
    for _ in range(150):
        start = generator.randrange(len(pieces))
        mixed = pieces[start : start + 150]
        for _ in range(generator.randrange(6)):
            mixed[generator.randrange(len(mixed))] = generator.choice([*"(){}[]<>,;=#\"'", *pieces])
        source = Source(" ".join(mixed))
        found = declarations_of(source.text)
        unit_for(source, found)
        kernels += len(found.kernels)
    assert kernels > 50


@pytest.mark.parametrize(
    ("source", "log", "message"),
    [
        ("void k() {\n if (1) {}\n", 'trepl(1): error: expected a "}"', "never closed\n  line 1:"),
        ("a;\n\tb;", 'kernel.cu(2): error: no "b"\n', 'no "b"\n  line 2: b;'),
        (
            "a;",
            '/x.h(3): error: no\n  detected during "f" at line 1 of kernel.cu',
            "no\n  line 1: a;",
        ),
        ("a;", "ptxas fatal   : Unresolved extern function 'f'", "Unresolved extern function 'f'"),
    ],
)
def test_a_compilers_log_is_put_at_the_users_line(source, log, message):
    assert message in str(Source(source).compile_error(log))
