#include <cuda_awbarrier_primitives.h>
#include <cuda_pipeline_primitives.h>

// Sums `tiles` tiles through two buffers. Each thread reads what another has copied.
__global__ void buffered(const float* x, float* out, int tiles, int in_flight, bool meets) {
  __shared__ float buffers[2][64];
  int t = threadIdx.x;
  float sum = 0;
  __pipeline_memcpy_async(&buffers[0][t], &x[t], 4);
  __pipeline_commit();
  for (int tile = 0; tile < tiles; tile++) {
    if (tile + 1 < tiles) __pipeline_memcpy_async(&buffers[(tile + 1) % 2][t], &x[64 * (tile + 1) + t], 4);
    __pipeline_commit();
    __pipeline_wait_prior(in_flight);
    if (meets) __syncthreads();
    sum += buffers[tile % 2][63 - t];
    __syncthreads();
  }
  out[t] = sum;
}

// The last threads read only the bytes that x has, and get zeros for the rest.
__global__ void ragged(const char* x, int bytes, int4* out, bool waits) {
  __shared__ int4 tile[32];
  int t = threadIdx.x, size = min(max(bytes - 16 * t, 0), 16);
  unsigned to = __cvta_generic_to_shared(&tile[t]);
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(to), "l"(x + 16 * t), "r"(size));
  if (waits) asm volatile("cp.async.wait_all;" ::: "memory");
  out[t] = tile[t];
}

__global__ void skipping(const int2* x, int2* out) {
  __shared__ int2 tile[32];
  unsigned t = threadIdx.x, to = __cvta_generic_to_shared(&tile[t]);
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; cp.async.ca.shared.global [%0], [%1+8], 8, p; }"
               ::"r"(to), "l"(x + t), "r"(t % 2));
  asm volatile("cp.async.commit_group; cp.async.wait_group 0;" ::: "memory");
  out[t] = tile[t];
}

// As `buffered`, with a barrier in shared memory in place of __syncthreads and the wait.
__global__ void signalled(const float* x, float* out, int tiles, int expected) {
  __shared__ float tile[64];
  __shared__ __mbarrier_t barrier;
  int t = threadIdx.x;
  if (t == 0) __mbarrier_init(&barrier, expected);
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < 2 * tiles; i++) {
    if (i % 2) sum += tile[63 - t];
    else __pipeline_memcpy_async(&tile[t], &x[32 * i + t], 4), __pipeline_arrive_on(&barrier);
    __mbarrier_token_t token = __mbarrier_arrive(&barrier);
    while (!__mbarrier_test_wait(&barrier, token)) {}
  }
  out[t] = sum;
}
