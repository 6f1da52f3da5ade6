// Leaves in cleared `claims` the last position that indexes each target.

#include "claims.cuh"

KERNEL claim(uint64_* claims, uint64_* owners, const int64_* __restrict__ index,
             const Layout<OPERANDS> layout, int log_slots) {
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    if (item(i) >= layout.count) break;
    Offsets<OPERANDS> at = locate(layout, item(i));
    uint64_ slot = slot_of(at.of[LINE] + index[at.of[INDEX]], owners, log_slots);
    atomicMax(claims + slot, (uint64_)at.of[POSITION]);
  }
}
