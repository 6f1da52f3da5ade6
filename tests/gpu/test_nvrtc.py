"""NVRTC through ctypes."""

import pytest

from trepl.core.codegen.toolchain import CompileError
from trepl.gpu import nvrtc

SCALE = "template <class T> __global__ void scale(T* x) { x[0] *= FACTOR; }"
WITH_HEADERS = """
#include <cuda_bf16.h>
#include <cooperative_groups.h>
#include <cub/warp/warp_reduce.cuh>
#include <mma.h>
__global__ void total(__nv_bfloat16* x) {
  __shared__ cub::WarpReduce<float>::TempStorage room;
  x[0] = cub::WarpReduce<float>(room).Sum(x[cooperative_groups::this_thread_block().thread_rank()]);
}
"""


@pytest.fixture
def compiler():
    return nvrtc.find() or pytest.skip("NVRTC is not installed")


def test_a_template_is_instantiated_by_name(compiler):
    options = ["-DFACTOR=2", "--ptxas-options=-v"]
    result = compiler.compile(SCALE, "sm_90", options, names=["scale<float>"])
    assert result.lowered_names == {"scale<float>": "_Z5scaleIfEvPT_"}
    assert ".entry _Z5scaleIfEvPT_" in result.ptx
    assert result.cubin.startswith(b"\x7fELF")
    assert "registers" in result.log


def test_a_cached_result_needs_no_library_and_heeds_the_headers(compiler):
    def build(compiler, factor):
        headers = {"factor.h": f"#define FACTOR {factor}"}
        source = f'#include "factor.h"\n{SCALE}'
        return compiler.compile(source, "compute_75", names=["scale<int>"], headers=headers)

    first, fresh = build(compiler, 77), nvrtc.Nvrtc(compiler.path)
    assert build(fresh, 77) == first and not first.cubin
    assert "_library" not in vars(fresh)
    assert ", 77;" in first.ptx and ", 79;" in build(fresh, 79).ptx


def test_nvidias_headers_are_found(compiler):
    assert "shfl.sync.down" in compiler.compile(WITH_HEADERS, "compute_80").ptx


def test_an_error_has_the_file_and_line(compiler):
    with pytest.raises(CompileError, match=r'mine.cu\(2\): error: identifier "nonsense"'):
        compiler.compile("__global__ void broken() {\n nonsense; }", "sm_90", file_name="mine.cu")
