// Leaves in zeroed `winners` the last position that indexes each target.

#include "scatter.cuh"

KERNEL scatter_winners(uint64_* winners, uint64_* keys, const int64_* __restrict__ index,
                       const Layout<OPERANDS> layout, int log_slots) {
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    if (item(i) >= layout.count) break;
    Offsets<OPERANDS> at = locate(layout, item(i));
    uint64_ slot = slot_of(at.of[LINE] + index[at.of[INDEX]], keys, log_slots);
    atomicMax(winners + slot, (uint64_)at.of[POSITION]);
  }
}
