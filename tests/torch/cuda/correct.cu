// Kernels as people write them. They are one source, so that they cost one compilation.
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <float.h>
#include <stdio.h>
#include <cmath>

#define TILE 4
typedef float real;
namespace cfg { constexpr int radius = 1; }

__constant__ float taps[2 * cfg::radius + 1], grid2[2][2] = {{1, 2}, {3, 4}};
__device__ unsigned launches;
__device__ __managed__ int swapped = 3;

extern "C" __global__ void __launch_bounds__(256)
add(const real* __restrict__ a, const real b[], float *out /* a, b */, size_t n) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    out[i] = a[i] + (b ? b[i] : 0);
}

__global__ void tiled(float* a, float* b, float* c, int n) {
  __shared__ float left[TILE][TILE], right[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, col = blockIdx.x * TILE + x;
  float sum = 0;
  for (int k = 0; k < n; k += TILE) {
    left[y][x] = a[row * n + k + x];
    right[y][x] = b[(k + y) * n + col];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < TILE; i++) sum += left[y][i] * right[i][x];
    __syncthreads();
  }
  c[row * n + col] = sum;
}

template <typename T> __device__ T warp_sum(T value) {
  for (int by = warpSize / 2; by; by >>= 1) value += __shfl_down_sync(0xffffffff, value, by);
  return value;
}

extern __shared__ float parts[];
__global__ void total(const float* x, float* out) {
  int t = threadIdx.x;
  parts[t] = x[blockIdx.x * blockDim.x + t];
  __syncthreads();
  for (int half = blockDim.x / 2; half >= 32; half /= 2) {
    if (t < half) parts[t] += parts[t + half];
    __syncthreads();
  }
  if (t >= 32) return;
  if (t < 16) parts[t] += parts[t + 16];
  __syncwarp();
  float sum = warp_sum(t < 16 ? parts[15 - t] : 0.f);
  if (t == 0) atomicAdd(out, sum);
}

__device__ void atomic_max(float* target, float value) {
  int old = *(int*)target, assumed;
  do {
    assumed = old;
    old = atomicCAS((int*)target, assumed, __float_as_int(fmaxf(value, __int_as_float(assumed))));
  } while (assumed != old);
}

__global__ void histogram(const unsigned char* x, unsigned* counts, float* most) {
  __shared__ unsigned bins[4];
  __shared__ float largest;
  __shared__ bool any;
  if (threadIdx.x < 4) bins[threadIdx.x] = 0;
  if (threadIdx.x == 0) largest = -FLT_MAX;
  __syncthreads();
  any = true;  // Every thread stores the same value, which is harmless.
  atomicAdd(&bins[x[threadIdx.x]], 1);
  atomic_max(&largest, x[threadIdx.x]);
  int odd = __syncthreads_count(x[threadIdx.x] & 1);
  if (threadIdx.x < 4 && any) counts[threadIdx.x] = bins[threadIdx.x];
  if (threadIdx.x == 0) most[0] = largest, most[1] = odd;
}

__global__ void segments(int* out) {
  int t = threadIdx.x;
  out[t] = __shfl_sync(~0u, t, 1, 8);
  out[32 + t] = __shfl_up_sync(~0u, t, 2, 8);
  out[64 + t] = __shfl_down_sync(~0u, t, 2, 8);
  out[96 + t] = __any_sync(~0u, t == 5) + 2 * __all_sync(~0u, t != 5) + 4 * __popc(t);
}

__global__ void smooth(const float* x, float* out, int n) {
  int i = threadIdx.x;
  out[i] = 0;
  for (int k = -cfg::radius; k <= cfg::radius; k++)
    out[i] += taps[k + cfg::radius] * x[max(0, min(i + k, n - 1))];
  if (i == 0) launches++;
}

template <typename T, int POWER = 1> __global__ void scale(T* x, T by) {
  for (int i = 0; i < POWER; i++) x[threadIdx.x] = x[threadIdx.x] * by;
  if (threadIdx.x == 0) launches++;
}

template <int VALUE> __global__ void fill(int* x) { x[threadIdx.x] = VALUE; }
template __global__ void fill<7>(int*);
template <int COUNT> __global__ void unknown(int* x) { x[0] = COUNT; }

typedef struct {
  int width, height;
  float* elements;
} Matrix;
struct Point {
  float x, y;
  __device__ float norm() const { return hypotf(x, y); }
};

__global__ void shapes(Matrix m, const Point* points, float3 shift, bool flip, double d, char c) {
  float value = points[threadIdx.x].norm() + shift.x * shift.z + d + c;
  m.elements[flip ? m.width * m.height - 1 - threadIdx.x : threadIdx.x] = value;
}

__global__ void vectors(const float4* x, half2* out, half bias) {
  float4 v = x[threadIdx.x];
  out[threadIdx.x] = __hadd2(__floats2half2_rn(v.x + v.y, v.z * v.w), __half2half2(bias));
}

__device__ float maths(float x) { return __expf(x) + rsqrtf(x) + tanhf(x) + std::pow(x, 2.f); }
__global__ void maths(float* x) { x[threadIdx.x] = maths(x[threadIdx.x]) + sinpif(0.5f) * M_PI; }

__global__ void trade(int* x) { *x = atomicExch(&swapped, *x); }

struct alignas(32) Wide { float lanes[8]; };
__global__ void wide(int n, Wide by_value) {}

namespace talk {
__global__ void hello(void) { printf("héllo %d of %s, %.1f\n", threadIdx.x, "__global__", 0.5f); }
}

#if TILE > 8
__global__ void chosen(double* x) { *x = 1; }
__global__ void absent() {}
#else
__global__ void chosen(int* x) { *x = __LINE__; }
#endif
