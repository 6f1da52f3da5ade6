// The first step of a merge sort: sorts segments of rows in shared memory, many to a block if they
// are short, and writes the first `keep` of each as a run of keys and positions.
//
// Given: Bits, the unsigned type of an element, and Key, which is at least as wide.

#include "layout.cuh"
#include "merge.cuh"

// How the bits of an element become a key, whose unsigned order is the order wanted.
struct Ordering {
  uint64_ sign;      // The sign bit, or 0 for an unsigned type.
  uint64_ infinity;  // The bits of infinity, or 0 for an integer type.
  uint64_ flip;      // All ones to descend.

  METHOD Key key_of(Key bits) const {
    if (!infinity) return bits ^ (Key)sign ^ (Key)flip;
    Key magnitude = bits & ~(Key)sign;
    Key key = bits & (Key)sign ? (Key)sign - magnitude : (Key)sign + magnitude;
    return (magnitude > (Key)infinity ? LAST_KEY : key) ^ (Key)flip;
  }
};

// Odd-even transposition swaps only neighbours, so it is stable.
INLINE void sort_registers(Merged& mine) {
#pragma unroll
  for (int round = 0; round < ITEMS; round++)
#pragma unroll
    for (int i = round % 2; i + 1 < ITEMS; i += 2) {
      Key a = mine.keys[i], b = mine.keys[i + 1];
      int a_origin = mine.origins[i], b_origin = mine.origins[i + 1];
      int swap = b < a ? a_origin ^ b_origin : 0;
      mine.keys[i] = minimum(a, b);
      mine.keys[i + 1] = maximum(a, b);
      mine.origins[i] = a_origin ^ swap;
      mine.origins[i + 1] = b_origin ^ swap;
    }
}

// The operands of `segments`: the offset of a segment's first element in the source, its position
// in its row, and the offset of its run. A segment has 2^log_span slots, and at least ITEMS.
KERNEL sort_tiles(Key* run_keys, int64_* run_positions, const Bits* source,
                  const Layout<3> segments, const Ordering ordering, int64_ length, int64_ step,
                  int log_span, int keep) {
  __shared__ SharedTile<Key> keys;
  __shared__ SharedTile<unsigned short> places;  // In the segment, before the sort.
  const int span = 1 << log_span, first = threadIdx.x * ITEMS;

  // Empty slots come last in their segment and have the last key, so they stay there.
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    int64_ segment = item(i) >> log_span, place = item(i) & (span - 1);
    Offsets<3> at = locate(segments, segment);
    bool filled = segment < segments.count && at.of[1] + place < length;
    keys[i * BLOCK + threadIdx.x] =
        filled ? ordering.key_of(source[at.of[0] + place * step]) : LAST_KEY;
  }
  __syncthreads();

  Merged mine;
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    mine.keys[i] = keys[first + i];
    mine.origins[i] = (first + i) & (span - 1);
  }
  sort_registers(mine);

  // A thread whose part of a run lies beyond `keep` has no more work, which makes top-k cheap.
  bool working = true;
  for (int run = ITEMS;; run *= 2) {
    if (working)
#pragma unroll
      for (int i = 0; i < ITEMS; i++) {
        keys[first + i] = mine.keys[i];
        places[first + i] = mine.origins[i];
      }
    __syncthreads();
    if (run == span) break;
    int rank = first & (2 * run - 1), kept = minimum(run, keep);
    working = rank < keep;
    if (working) {
      mine = merge_from(keys, {first - rank, kept}, {first - rank + run, kept}, rank);
#pragma unroll
      for (int i = 0; i < ITEMS; i++) mine.origins[i] = places[mine.origins[i]];
    }
    __syncthreads();
  }

#pragma unroll 1
  for (int i = 0; i < ITEMS; i++) {
    int64_ segment = item(i) >> log_span, rank = item(i) & (span - 1);
    if (segment >= segments.count || rank >= keep) continue;
    Offsets<3> at = locate(segments, segment);
    if (at.of[1] + rank >= length) continue;
    int slot = i * BLOCK + threadIdx.x;
    if (run_keys) run_keys[at.of[2] + rank] = keys[slot];
    run_positions[at.of[2] + rank] = at.of[1] + places[slot];
  }
}
