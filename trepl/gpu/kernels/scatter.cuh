// Where indices repeat, the last must win, though threads run in any order. So a first kernel finds
// each target's winner, the greatest position that indexes it, and a second writes only those.

#include "layout.cuh"

// LINE plus an index numbers a target. POSITION counts along the indexed dimension.
enum { SOURCE, INDEX, OUT, LINE, POSITION, OPERANDS };

// A target's slot among the winners. Without `keys` every target has one. With them, the slots
// are a zeroed hash table of 2^log_slots, so that a few writes to a huge tensor need little room.
INLINE uint64_ slot_of(uint64_ target, uint64_* keys, int log_slots) {
  if (!keys) return target;
  const uint64_ golden_ratio = 0x9e3779b97f4a7c15ull, key = target + 1;
  for (uint64_ slot = key * golden_ratio >> (64 - log_slots);; slot++) {
    slot &= (1ull << log_slots) - 1;
    uint64_ found = atomicCAS(keys + slot, 0ull, key);
    if (found == 0 || found == key) return slot;
  }
}
