#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda::wmma;
using namespace nvcuda::wmma::experimental;
using bf16 = __nv_bfloat16;
using tf32 = nvcuda::wmma::precision::tf32;
using s4 = experimental::precision::s4;
using u4 = experimental::precision::u4;
using b1 = experimental::precision::b1;

// d = a * b + c, where each matrix is the corner of one of 128 by 128.
template <int M, int N, int K, typename In, typename Out, typename OrderA, typename OrderB>
__device__ void product(const void* a, const void* b, const void* c, void* d, bool by_rows) {
  fragment<matrix_a, M, N, K, In, OrderA> left;
  fragment<matrix_b, M, N, K, In, OrderB> right;
  fragment<accumulator, M, N, K, Out> sum;
  using Stored = typename decltype(left)::storage_element_type;
  load_matrix_sync(left, (const Stored*)a, 128);
  load_matrix_sync(right, (const Stored*)b, 128);
  load_matrix_sync(sum, (const Out*)c, 128, by_rows ? mem_row_major : mem_col_major);
  if constexpr (K == 128) bmma_sync(sum, left, right, sum);
  else mma_sync(sum, left, right, sum);
  store_matrix_sync((Out*)d, sum, 128, by_rows ? mem_row_major : mem_col_major);
}

template <typename Fragment> __device__ float* dump(const Fragment& part, float* out) {
  for (int i = 0; i < part.num_elements; i++) out[threadIdx.x * part.num_elements + i] = part.x[i];
  return out + 32 * part.num_elements;
}

__global__ void elements(const half* x, const float* y, float* out) {
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, row_major> b;
  fragment<accumulator, 16, 16, 16, float> c;
  load_matrix_sync(a, x, 16);
  load_matrix_sync(b, x, 16);
  load_matrix_sync(c, y, 16, mem_row_major);
  dump(c, dump(b, dump(a, out)));
}

__global__ void saturate(const signed char* x, int start, int* out) {
  fragment<matrix_a, 16, 16, 16, signed char, row_major> a;
  fragment<matrix_b, 16, 16, 16, signed char, col_major> b;
  fragment<accumulator, 16, 16, 16, int> c, d;
  load_matrix_sync(a, x, 16);
  load_matrix_sync(b, x, 16);
  fill_fragment(c, start);
  for (int i = 0; i < 2; i++) {
    if (i) mma_sync(d, a, b, c, true);
    else mma_sync(d, a, b, c);
    store_matrix_sync(out + 256 * i, d, 16, mem_row_major);
  }
}

// Each warp squares a tile that the block has staged, and scales it.
__global__ void staged(const half* x, float* out, int stride, bool waits) {
  __shared__ __align__(32) half tile[16 * 64];
  for (int i = threadIdx.x; i < 256; i += blockDim.x) tile[i / 16 * stride + i % 16] = x[i];
  if (waits) __syncthreads();
  fragment<matrix_a, 16, 16, 16, half, row_major> a;
  fragment<matrix_b, 16, 16, 16, half, row_major> b;
  fragment<accumulator, 16, 16, 16, float> c;
  fill_fragment(c, 0);
  load_matrix_sync(a, tile, stride);
  load_matrix_sync(b, tile, stride);
  mma_sync(c, a, b, c);
  for (int i = 0; i < c.num_elements; i++) c.x[i] *= 2;
  store_matrix_sync(out + threadIdx.x / 32 * 256, c, 16, mem_row_major);
}
