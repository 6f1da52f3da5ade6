"""The refusal of an extension is a program that launches its kernels."""

import pytest
from trepl.utils import cpp_extension

import trepl

SOURCE = r"""
#include <torch/extension.h>
#include <c10/cuda/CUDAException.h>
#define CHECK_CUDA(x) \
  TORCH_CHECK(x.device().is_cuda(), #x " must be a CUDA tensor")
#define DEVICE __device__ __forceinline__
using namespace at;
inline unsigned cdiv(unsigned a, unsigned b) { return (a + b - 1) / b; }
torch::Tensor scale(torch::Tensor x);
struct Range { int n; };

namespace {
DEVICE float twice(float x) { return 2 * x; }

template <typename T, int STEP>
__global__ void scale_kernel(const T* __restrict__ in, T* out, float lambda, Range range) {
  extern __shared__ float room[];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < range.n) room[i] = twice(in[i]), out[i] = room[i] * lambda + STEP;  // "\n"
}
}

// The wrapper.
torch::Tensor scale(torch::Tensor x) {
  auto out = torch::empty_like(x);
  scale_kernel<float, 1><<<1, 32, 128>>>(x.data_ptr<float>(), out.data_ptr<float>(), 3, {3});
  return out;
}
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("scale", &scale); }
"""
LAUNCH = ".scale_kernel.instantiate(STEP=STEP)[grid, block, shared_bytes](in_, out, lambda_, range)"


def refusal(load, *args, **kwargs):
    with pytest.raises(NotImplementedError, match="trepl --pytorch") as caught:
        load(*args, **kwargs)
    return str(caught.value)


def test_the_program_in_the_error_runs():
    message = refusal(cpp_extension.load_inline, "scaling", "", [SOURCE], functions=["scale"])
    program = message.split("\n\n", 1)[1]
    assert program.endswith(f"scaling{LAUNCH}") and "wrapper" not in program
    x, out = trepl.arange(3.0, device="cuda"), trepl.empty(3, device="cuda")
    names = {"in_": x, "out": out, "lambda_": 3, "range": (3,), "STEP": 1, "torch": trepl}
    exec(program, names | {"grid": 1, "block": 32, "shared_bytes": 128})
    assert out.tolist() == [1, 7, 13]


def test_load_reads_the_cuda_files(tmp_path):
    file = tmp_path / "my kernel.CU"
    file.write_text(SOURCE, encoding="utf-8-sig", newline="\r\n")
    message = refusal(cpp_extension.load, name="my-ops", sources=["main.cpp", file, "gone.cu"])
    inline = refusal(cpp_extension.load_inline, "my-ops", "", SOURCE)
    assert message.endswith(f"module{LAUNCH}") and message == inline.replace("load_inline", "load")


def test_a_long_source_is_outlined_and_pytorchs_types_are_named():
    source = "__global__ void k(torch::PackedTensorAccessor32<float, 2> a) {" + "a;\n" * 99 + "}"
    message = refusal(cpp_extension.load_inline, "long", "", cuda_sources=source)
    assert "void k(torch::PackedTensorAccessor32<float, 2> a) { ... }" in message
    assert "long.k[grid, block](a)\n\nFirst replace torch::PackedTensorAccessor32 " in message


def test_without_a_kernel_there_is_only_the_refusal():
    assert "\n" not in refusal(cpp_extension.load_inline, "plain", "int one() { return 1; }")
    refusal(cpp_extension.CUDAExtension, "plain", [])
