// Where indices repeat, the last must win, though threads run in any order. So every element first
// claims its target with its position, and only the greatest claim is then written.

#include "layout.cuh"

// LINE plus an index numbers a target. POSITION counts along the indexed dimension.
enum { SOURCE, INDEX, OUT, LINE, POSITION, OPERANDS };

// A target's slot among the claims. Without `owners` every target has one. With them, the slots
// are a cleared hash table of 2^log_slots, so that a few writes to a huge tensor need little room.
INLINE uint64_ slot_of(uint64_ target, uint64_* owners, int log_slots) {
  if (!owners) return target;
  const uint64_ golden_ratio = 0x9e3779b97f4a7c15ull, name = target + 1;
  for (uint64_ slot = name * golden_ratio >> (64 - log_slots);; slot++) {
    slot &= (1ull << log_slots) - 1;
    uint64_ owner = atomicCAS(owners + slot, 0ull, name);
    if (owner == 0 || owner == name) return slot;
  }
}
