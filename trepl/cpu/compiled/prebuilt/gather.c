// Reading indexed elements. The data are the output, the index and the source. The plan is the
// elements in a task, the source's stride along the indexed dimension, and a loop in which it is 0.

#ifndef Bits

#include "types.h"
#include "../kernels/loop.h"
#include "scalar.h"

#define RUN 16  // Elements for each prefetch.

#define TEMPLATE "gather.c"
#include "each_size.h"

#else

TASK(SIZED(gather)) {
  const Loop *loop = (const Loop *)(plan + 2);
  const int64_ to = row_step(loop, 0), along = row_step(loop, 1), from = row_step(loop, 2);
  const int64_ source_stride = plan[1];
  Row row;
  EACH_ROW(row, loop, 3, number * plan[0], minimum((number + 1) * plan[0], loop->count)) {
    Bits *restrict out = (Bits *)data[0] + row.offset[0];
    const int64_ *positions = (const int64_ *)data[1] + row.offset[1];
    const Bits *source = (const Bits *)data[2] + row.offset[2];
    int64_ i = 0;
    if (along == 0 && from == 1 && to == 1 && row.length >= 4) {  // A row comes from one place.
      __builtin_memcpy(out, source + *positions * source_stride, row.length * sizeof(Bits));
      continue;
    }
    if (along == 1 && from == 0 && to == 1 && source_stride == 1)  // Or all of it from one row.
      for (; i + RUN <= row.length; i += RUN) {
        // The reads jump about, so the processor would not fetch the next row by itself.
        __builtin_prefetch(source + row.length + i);
        for (int j = 0; j < RUN; j++) out[i + j] = source[positions[i + j]];
      }
    for (; i < row.length; i++) {
      out[i * to] = source[i * from + positions[i * along] * source_stride];
      KEEP_SCALAR;
    }
  }
}

#endif
