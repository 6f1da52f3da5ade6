// out[index] = source along one dimension, whose stride is `step`.
// There are no `winners` where no index can repeat.

#include "scatter.cuh"

KERNEL scatter(Bits* __restrict__ out, const int64_* __restrict__ index,
               const Bits* __restrict__ source, const uint64_* __restrict__ winners,
               uint64_* keys, const Layout<OPERANDS> layout, int64_ step, int log_slots) {
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    if (item(i) >= layout.count) break;
    Offsets<OPERANDS> at = locate(layout, item(i));
    int64_ chosen = index[at.of[INDEX]];
    if (!winners || winners[slot_of(at.of[LINE] + chosen, keys, log_slots)] == at.of[POSITION])
      out[at.of[OUT] + chosen * step] = source[at.of[SOURCE]];
  }
}
