// A later step of a merge sort: merges each row's runs in pairs, a tile of the result to a block.
// All runs of a row are equally long, except that the last may be shorter.

#include "merge.cuh"

// A merged run is cut at `merged_run` keys, which is less than two runs in a top-k.
KERNEL merge_runs(Key* merged_keys, int64_* merged_positions, const Key* run_keys,
                  const int64_* run_positions, int64_ row_length, int64_ run,
                  int64_ merged_row_length, int64_ merged_run, uint32_ pairs_in_row,
                  uint32_ tiles_in_pair) {
  __shared__ SharedTile<Key> keys;
  __shared__ SharedTile<unsigned short> origins;
  __shared__ int64_ from_left[2];  // Before the tile, and through it.

  int64_ row = blockIdx.x / tiles_in_pair / pairs_in_row;
  int64_ pair = blockIdx.x / tiles_in_pair % pairs_in_row;
  int64_ both = minimum(2 * run, row_length - pair * 2 * run);
  Run<int64_> left = {row * row_length + pair * 2 * run, minimum(run, both)};
  Run<int64_> right = {left.start + left.length, both - left.length};
  int64_ rank = (int64_)(blockIdx.x % tiles_in_pair) * TILE;
  int64_ remaining = minimum(both, merged_run) - rank;
  if (remaining <= 0) return;
  int count = minimum<int64_>(remaining, TILE);

  if (threadIdx.x < 2)
    from_left[threadIdx.x] = taken_from_left(run_keys, left, right, rank + threadIdx.x * count);
  __syncthreads();

  // The tile holds the left run's share, then the right run's.
  int left_count = from_left[1] - from_left[0];
  int64_ left_base = left.start + from_left[0];
  int64_ right_base = right.start + rank - from_left[0] - left_count;
  for (int i = threadIdx.x; i < count; i += BLOCK)
    keys[i] = run_keys[i + (i < left_count ? left_base : right_base)];
  __syncthreads();

  int first = threadIdx.x * ITEMS;
  if (first < count) {
    Merged mine = merge_from(keys, {0, left_count}, {left_count, count - left_count}, first);
#pragma unroll
    for (int i = 0; i < ITEMS; i++) origins[first + i] = mine.origins[i];
  }
  __syncthreads();

  int64_ target = row * merged_row_length + pair * merged_run + rank;
  for (int i = threadIdx.x; i < count; i += BLOCK) {
    int origin = origins[i];
    if (merged_keys) merged_keys[target + i] = keys[origin];
    merged_positions[target + i] =
        run_positions[origin + (origin < left_count ? left_base : right_base)];
  }
}
