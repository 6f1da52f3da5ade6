// out[index] = source along one dimension, whose stride is `step`.
// There are no `claims` where no index can repeat.

#include "claims.cuh"

KERNEL scatter(Bits* __restrict__ out, const int64_* __restrict__ index,
               const Bits* __restrict__ source, const uint64_* __restrict__ claims,
               uint64_* owners, const Layout<OPERANDS> layout, int64_ step, int log_slots) {
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    if (item(i) >= layout.count) break;
    Offsets<OPERANDS> at = locate(layout, item(i));
    int64_ chosen = index[at.of[INDEX]];
    if (!claims || claims[slot_of(at.of[LINE] + chosen, owners, log_slots)] == at.of[POSITION])
      out[at.of[OUT] + chosen * step] = source[at.of[SOURCE]];
  }
}
