// The positions of a mask's true elements, in order.
//
// A mask of several tiles takes two launches. The first has no `out`, and counts in each tile.
// The counts are summed up, and come back to the second as `found_through`.

typedef int Acc;
INLINE Acc identity() { return 0; }
INLINE Acc merge(Acc a, Acc b) { return a + b; }

#include "thread_groups.cuh"

KERNEL nonzero(int64_* out, int64_* counts, const bool_* mask, const int64_* found_through,
               int64_ length) {
  __shared__ unsigned short found[BLOCK * ITEMS];
  const ThreadGroups whole_block = {BLOCK * ITEMS, 1, BLOCK, 1};
  int64_ start = (int64_)blockIdx.x * BLOCK * ITEMS;
  int first = threadIdx.x * ITEMS, count = 0;
  bool is_true[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    is_true[i] = start + first + i < length && mask[start + first + i];
    count += is_true[i];
  }

  Scanned scanned = group_scan(whole_block, count);
  if (!out) {
    if (threadIdx.x == 0) counts[blockIdx.x] = scanned.all;
    return;
  }

  // Gathered in shared memory first, so that the stores coalesce.
#pragma unroll
  for (int i = 0; i < ITEMS; i++)
    if (is_true[i]) found[scanned.before++] = first + i;
  __syncthreads();
  if (blockIdx.x > 0) out += found_through[blockIdx.x - 1];
  for (int i = threadIdx.x; i < scanned.all; i += BLOCK) out[i] = start + found[i];
}
