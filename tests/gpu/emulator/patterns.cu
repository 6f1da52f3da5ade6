// Access patterns whose counts can be worked out by hand.

__global__ void naive(const float* in, float* out, int n) {
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  out[x * n + y] = in[y * n + x];
}

template <int PADDING> __global__ void tiled(const float* in, float* out, int n) {
  __shared__ float tile[32][32 + PADDING];
  int x = threadIdx.x, y = threadIdx.y;
  tile[y][x] = in[(blockIdx.y * 32 + y) * n + blockIdx.x * 32 + x];
  __syncthreads();
  out[(blockIdx.x * 32 + y) * n + blockIdx.y * 32 + x] = tile[x][y];
}

// Each thread makes one access of `width` bytes, at its place, unless that is negative. The places
// are in constant memory, which is not counted.
__constant__ int places[32];

template <typename T> __device__ void move(void* to, const void* from, bool scatter) {
  int place = places[threadIdx.x];
  if (place >= 0) ((T*)to)[scatter ? place : threadIdx.x] = ((T*)from)[scatter ? threadIdx.x : place];
}

__device__ void move(void* to, const void* from, int width, bool scatter) {
  if (width == 1) move<char>(to, from, scatter);
  if (width == 2) move<short>(to, from, scatter);
  if (width == 4) move<int>(to, from, scatter);
  if (width == 8) move<int2>(to, from, scatter);
  if (width == 16) move<int4>(to, from, scatter);
}

__global__ void global_access(void* to, const void* from, int width, bool scatter) {
  move(to, from, width, scatter);
}

__global__ void shared_access(void* outside, int width, bool scatter) {
  __shared__ int4 banks[1024];
  for (int i = threadIdx.x; i < 1024; i += 32) banks[i] = make_int4(i, 1, 2, 3);
  __syncthreads();
  if (scatter) move(banks, outside, width, true);
  else move(outside, banks, width, false);
  __syncthreads();
  ((int4*)outside)[threadIdx.x] = banks[threadIdx.x];
}

// The first three reductions of Harris's "Optimizing Parallel Reduction in CUDA".
__global__ void reduce(const float* in, float* out, int method) {
  __shared__ float sums[256];
  unsigned t = threadIdx.x, n = blockDim.x;
  sums[t] = in[t];
  __syncthreads();
#pragma unroll 1
  for (unsigned step = 1; step < n; step *= 2) {
    unsigned i = method == 1 ? 2 * step * t : t, apart = method == 2 ? n / 2 / step : step;
    unsigned key = method == 0 ? t & (2 * step - 1) : t, limit = method == 0 ? 1 : n / 2 / step;
    if (key < limit) sums[i] += sums[i + apart];
    __syncthreads();
  }
  if (t == 0) *out = sums[0];
}

__global__ void histogram(int* out, int bins) {
  __shared__ int counts[32];
  counts[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&counts[threadIdx.x % bins], 1);
  __syncthreads();
  atomicAdd(&out[threadIdx.x], counts[threadIdx.x]);
}

__global__ void either(const float* a, const float* b, float* out) {
  out[threadIdx.x] = (threadIdx.x % 2 ? a : b)[threadIdx.x];
}

__global__ void saxpy(float a, const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}

__device__ float fetch(const float* x, int i) {
  return __ldg(x + 8 * i);
}

__global__ void calls(const float* x, float* out) {
  out[threadIdx.x] = fetch(x, threadIdx.x);
}

__global__ void indexed(float* x, int i) {
  float own[64];
#pragma unroll 1
  for (int k = 0; k < 64; k++) own[k] = k;
  x[threadIdx.x] = own[i];
}

__global__ void __launch_bounds__(1024, 2) spills(volatile float* x) {
  float own[64];
#pragma unroll
  for (int k = 0; k < 64; k++) own[k] = x[k];
#pragma unroll
  for (int k = 0; k < 64; k++) x[k] = own[63 - k];
}

__device__ int launches;

__global__ void effects(int* x) {
  printf("%d %d\n", ++*x, ++launches);
}
