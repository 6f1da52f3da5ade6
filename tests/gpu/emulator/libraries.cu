// NVIDIA's device libraries, for test_libraries.py.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>

namespace cg = cooperative_groups;

#define KERNEL extern "C" __global__ void
#define T ((int)threadIdx.x)

KERNEL groups(float* out, const float* in) {
  auto block = cg::this_thread_block();
  auto tile = cg::tiled_partition<8>(block);
  out[T] = cg::reduce(tile, in[T], cg::plus<float>());
  out[64 + T] = cg::inclusive_scan(tile, in[T]);
  out[128 + T] = cg::reduce(cg::tiled_partition<64>(block), in[T], cg::greater<float>());
  if (T % 3 == 0) {
    auto some = cg::coalesced_threads();
    out[192 + T] = 100 * some.size() + some.thread_rank() + some.shfl(in[T], 1);
  }
}

KERNEL rotates(int* values, int rounds) {
  auto grid = cg::this_grid();
  for (int round = 0; round < rounds; round++) {
    int next = values[(grid.thread_rank() + 50) % grid.size()];
    grid.sync();
    values[grid.thread_rank()] = next;
    grid.sync();
  }
}

KERNEL primitives(float* out, const float* in) {
  using Reduce = cub::BlockReduce<float, 64>;
  using Scan = cub::BlockScan<float, 64>;
  using Sort = cub::BlockRadixSort<float, 64, 2>;
  using WarpReduce = cub::WarpReduce<double>;
  __shared__ Reduce::TempStorage reduce;
  __shared__ Scan::TempStorage scan;
  __shared__ Sort::TempStorage sort;
  __shared__ WarpReduce::TempStorage warps[2];
  float total = Reduce(reduce).Sum(in[T]), part = WarpReduce(warps[T / 32]).Sum(in[T]);
  if (T == 0) out[0] = total;
  if (T % 32 == 0) out[1 + T / 32] = part;
  Scan(scan).ExclusiveSum(in[T], out[64 + T]);
  float keys[2] = {in[T], in[64 + T]};
  Sort(sort).Sort(keys);
  out[128 + 2 * T] = keys[0], out[129 + 2 * T] = keys[1];
}

template <class Half, class Pair> __device__ void halves(Half* out, const Half* in) {
  Half a = in[T], b = in[32 + T];
  out[T] = a / b;
  out[32 + T] = hexp(a);
  out[64 + T] = __hmax(a, -b);
  Pair sums = __hadd2(Pair(a, b), Pair(b, b));
  out[96 + T] = sums.x, out[128 + T] = sums.y;
  atomicAdd(&out[160], Half(T % 3));
}
KERNEL float16(__half* out, const __half* in) { halves<__half, __half2>(out, in); }
KERNEL bfloat16(nv_bfloat16* out, const nv_bfloat16* in) { halves<nv_bfloat16, nv_bfloat162>(out, in); }
