// Three ways to sum tiles of 64 floats, in which each thread reads what another has copied.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda/barrier>
#include <cuda/pipeline>

#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;

__global__ void with_pipeline(const float* x, float* out, int tiles) {
  __shared__ float buffers[2][64];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  auto block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  float sum = 0;
  for (int used = 0, fetched = 0; used < tiles; used++) {
    for (; fetched < tiles && fetched < used + 2; fetched++) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, buffers[fetched % 2], x + 64 * fetched, sizeof *buffers, pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    sum += buffers[used % 2][63 - threadIdx.x];
    pipeline.consumer_release();
  }
  out[threadIdx.x] = sum;
}

__global__ void with_barrier(const float* x, float* out, int tiles) {
  __shared__ float tile[64];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  auto block = cg::this_thread_block();
  if (threadIdx.x == 0) init(&barrier, block.size());
  block.sync();
  float sum = 0;
  for (int i = 0; i < tiles; i++) {
    cuda::memcpy_async(block, tile, x + 64 * i, sizeof tile, barrier);
    barrier.arrive_and_wait();
    sum += tile[63 - threadIdx.x];
    barrier.arrive_and_wait();
  }
  out[threadIdx.x] = sum;
}

__global__ void with_group(const float* x, float* out, int tiles) {
  __shared__ float tile[64];
  auto block = cg::this_thread_block();
  float sum = 0;
  for (int i = 0; i < tiles; i++) {
    cg::memcpy_async(block, tile, x + 64 * i, sizeof tile);
    cg::wait(block);
    sum += tile[63 - threadIdx.x];
    block.sync();
  }
  out[threadIdx.x] = sum;
}
