// Kernels on NVIDIA's own headers, which read unset padding and meet in warps at every turn.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cuda/atomic>
#include <limits>
namespace cg = cooperative_groups;

__global__ void sort_some(int* x, int n) {
  using Load = cub::BlockLoad<int, 64, 2, cub::BLOCK_LOAD_TRANSPOSE>;
  using Sort = cub::BlockRadixSort<int, 64, 2>;
  using Store = cub::BlockStore<int, 64, 2, cub::BLOCK_STORE_WARP_TRANSPOSE>;
  __shared__ union { Load::TempStorage load; Sort::TempStorage sort; Store::TempStorage store; } room;
  int keys[2];
  Load(room.load).Load(x, keys, n, std::numeric_limits<int>::max());
  __syncthreads();
  Sort(room.sort).Sort(keys);
  __syncthreads();
  Store(room.store).Store(x, keys, n);
}

__global__ void scan_and_sum(int* x, int* out, int n) {
  using Scan = cub::BlockScan<int, 96>;
  using Reduce = cub::BlockReduce<int, 96>;
  __shared__ union { Scan::TempStorage scan; Reduce::TempStorage reduce; } room;
  int value;
  if (threadIdx.x < n) value = x[threadIdx.x];
  const int total = Reduce(room.reduce).Sum(value, n);
  if (threadIdx.x == 0) *out = total;
  __syncthreads();
  Scan(room.scan).InclusiveSum(value, value);
  if (threadIdx.x < n) x[threadIdx.x] = value;
}

__global__ void two_sums(const int* x, int* out) {  // It lacks a barrier.
  using Reduce = cub::BlockReduce<int, 96>;
  __shared__ Reduce::TempStorage room;
  const int first = Reduce(room).Sum(x[threadIdx.x], 96);
  const int second = Reduce(room).Sum(-x[threadIdx.x], 96);
  if (threadIdx.x == 0) *out = first + second;
}

__global__ void in_warps(int* x, int* out) {
  using Reduce = cub::WarpReduce<int, 7>;  // Not a power of two, so it uses shared memory.
  __shared__ Reduce::TempStorage reduce;
  __shared__ cub::WarpScan<int>::TempStorage scan;
  const int value = x[threadIdx.x];
  cub::WarpScan<int>(scan).ExclusiveSum(value, x[threadIdx.x]);
  if (threadIdx.x >= 7) return;
  const int total = Reduce(reduce).Sum(value);
  if (threadIdx.x == 0) *out = total;
}

__global__ void groups(nv_bfloat16* x) {
  cg::thread_block block = cg::this_thread_block();
  auto tile = cg::tiled_partition<4>(block);
  int i = cg::this_grid().thread_rank();
  float sum = cg::reduce(tile, __bfloat162float(x[i]), cg::plus<float>());
  block.sync();
  x[i] = __float2bfloat16(sum + tile.meta_group_rank() + cg::this_grid().size());
}

__global__ void wide_tiles(int* x) {
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  x[threadIdx.x] = cg::reduce(tile, x[threadIdx.x], cg::plus<int>());
}

__global__ void keep_odd(const int* x, int* out, int* count) {
  if (x[threadIdx.x] % 2 == 0) return;
  auto active = cg::coalesced_threads();
  int start;
  if (active.thread_rank() == 0) start = cuda::atomic_ref<int, cuda::thread_scope_device>(*count).fetch_add(active.size());
  out[active.shfl(start, 0) + cg::exclusive_scan(active, 1)] = x[threadIdx.x];
}

__global__ void halves(half2* x, half* sum, nv_bfloat16* other) {
  const half2 pair = __hfma2(x[threadIdx.x], x[threadIdx.x], __float2half2_rn(1));
  x[threadIdx.x] = __shfl_xor_sync(~0u, pair, 1);
  atomicAdd(sum + threadIdx.x % 2, __hmax(pair.x, pair.y));
  other[threadIdx.x] = __hadd(other[threadIdx.x], __float2bfloat16(hsqrt(pair.x - half(1))));
}

__global__ void inline_ptx(const float4* x, float* out) {
  unsigned lane, field;
  float4 v;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  asm("bfe.u32 %0, %1, 1, 2;" : "=r"(field) : "r"(lane));
  asm("ld.global.nc.v4.f32 {%0, %1, %2, %3}, [%4];" : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w) : "l"(x + lane));
  asm("{ .reg .pred p; setp.eq.u32 p, %1, 0; @p neg.f32 %0, %0; }" : "+f"(v.w) : "r"(field));
  out[lane] = v.w;
}

__global__ void whole_grid() { cg::this_grid().sync(); }
