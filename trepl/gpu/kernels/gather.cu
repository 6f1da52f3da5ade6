// out = source[index] along one dimension, whose stride is `step`.

#include "layout.cuh"

enum { OUT, INDEX, SOURCE, OPERANDS };

KERNEL gather(Bits* __restrict__ out, const int64_* __restrict__ index,
              const Bits* __restrict__ source, const Layout<OPERANDS> layout, int64_ step) {
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    if (item(i) >= layout.count) break;
    Offsets<OPERANDS> at = locate(layout, item(i));
    out[at.of[OUT]] = source[at.of[SOURCE] + index[at.of[INDEX]] * step];
  }
}
