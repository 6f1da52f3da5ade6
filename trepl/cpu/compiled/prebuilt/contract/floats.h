// Matrix products of floats: the choice of a method. Given: BITS, and NAMED for what is exported.

#include "types.h"

#if BITS == 32
typedef float T;
#else
typedef double T;
#endif

#include "product.h"
#include "simd.h"

INLINE void add_to_element(const Product *p, int64_ at, T sum, int is_first, int stored) {
  T *to = (T *)p->out + at;
  *to = (is_first ? 0 : *to) + sum;
}

#include "scalars.h"
#include "tiles.h"
#include "dots.h"
#include "scaled_rows.h"

#define THIN 4   // So few terms or columns would leave vectors mostly empty.
#define TINY 64  // Terms in a whole product.

TASK(NAMED(contract)) {
  const Product p = share_of(data, (const Plan *)plan, number);
  if (!is_plain(&p)) return by_tiles(&p);
  const Steps step = steps_of(&p);
  const int64_ width = length(p.columns), depth = length(p.terms), count = length(p.rows) * width;
  const int is_row = count == width, are_dots = step.left_term == 1 && step.right_term == 1;
  const int is_thin = depth <= THIN && (width <= THIN || (is_row && step.right_column != 1));
  if (count == 1 && length(p.matrices) > LANES / 2 && p.batch->dims == 1) return by_matrices(&p);
  if (is_wide(p.left) && (count * depth <= TINY || is_thin)) return by_scalars(&p, AS_SUMMED);
  if (count == 1 || (are_dots && count <= LANES / 2 && depth > count * CHAIN)) return by_chains(&p);
  if (is_row && step.right_term == 1) return by_columns(&p);
  if (is_row && step.right_column == 1 && width >= LANES) return by_scaled_rows(&p);
  by_tiles(&p);
}

// Adds the outputs of all spans to the first. The plan is the elements in a task, those in an
// output, and the number of spans.
TASK(NAMED(add_spans)) {
  const int64_ count = plan[1], spans = plan[2];
  const Range own = part((Range){0, count}, number * plan[0], plan[0]);
  for (int64_ gap = 1; gap < spans; gap *= 2)
    for (int64_ span = 0; span + gap < spans; span += 2 * gap) {
      T *sums = (T *)data[0] + span * count;
#pragma omp simd
      for (int64_ i = own.begin; i < own.end; i++) sums[i] += sums[i + gap * count];
    }
}
