// The few elements of each line that have the least keys, in order, by insertion.
// The data are the source, the values and the indices.

#ifndef Bits

#include "lines.h"
#include "order.h"

#define MAX_K 64
#define RUN 32  // Elements that are skipped together if none is wanted.

typedef struct {
  Order order;
  int64_ k;
  Lines lines;
} Plan;

#define TEMPLATE "topk.c"
#include "each_size.h"

#else

#include "order.h"

static void SIZED(select_least)(const Plan *plan, const Bits *line, int64_ *positions) {
  const Order order = plan->order;
  const int64_ length = plan->lines.length, step = plan->lines.from, k = plan->k;
  Bits best[MAX_K];
  int64_ held = 0;
  for (int64_ start = 0; start < length; start += RUN) {
    const int64_ count = minimum(RUN, length - start);
    uint32_ wanted = ~0u >> (RUN - count);  // A bit for each element.
    if (step == 1 && count == RUN && held == k) {
      const Bits last = best[k - 1];
      wanted = 0;
#pragma omp simd reduction(| : wanted)
      for (int i = 0; i < RUN; i++) wanted |= (uint32_)(KEY(line[start + i]) < last) << i;
    }
    for (; wanted; wanted &= wanted - 1) {
      const int64_ i = start + __builtin_ctz(wanted);
      const Bits key = KEY(line[i * step]);
      if (held == k && key >= best[k - 1]) continue;
      int64_ at = held < k ? held++ : k - 1;
      for (; at && key < best[at - 1]; at--)
        best[at] = best[at - 1], positions[at] = positions[at - 1];
      best[at] = key, positions[at] = i;
    }
  }
}

TASK(SIZED(topk)) {
  const Plan *own = (const Plan *)plan;
  const Lines *lines = &own->lines;
  int64_ positions[MAX_K];
  Row row;
  EACH_ROW_OF_LINES(row, lines, number) {
    for (int64_ j = 0; j < row.length; j++) {
      const Bits *line = (const Bits *)data[0] + row.offset[0] + j * row_step(starts_of(lines), 0);
      int64_ to = row.offset[1] + j * row_step(starts_of(lines), 1);
      SIZED(select_least)(own, line, positions);
      for (int64_ nth = 0; nth < own->k; nth++, to += lines->to) {
        ((Bits *)data[1])[to] = line[positions[nth] * lines->from];
        ((int64_ *)data[2])[to] = positions[nth];
      }
    }
  }
}

#endif
