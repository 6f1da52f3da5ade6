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
#include "vectors.h"

#define TINY 64  // Terms in a whole matrix product.

TASK(NAMED(contract)) {
  const Product p = share_of(data, (const Plan *)plan, number);
  if (!is_plain(&p)) return by_tiles(&p);
  const int64_ height = length(p.rows), width = length(p.columns), depth = length(p.terms);
  const Steps step = steps_of(&p);
  if (is_wide(p.left) && height * width * depth <= TINY) return by_scalars(&p, AS_SUMMED);
  if (height * width <= (LANES + 3) / 4 && (height * width == 1 || (step.left_term == 1 && step.right_term == 1)))
    return by_chains(&p);
  if (height == 1 && step.right_term == 1 && depth >= LANES / 2) return by_dots(&p);
  if (height == 1 && step.right_column == 1 && width >= 2 * LANES) return by_scaled_rows(&p);
  by_tiles(&p);
}

// Adds the outputs of all spans to the first. The plan is the elements in a task, those in an output,
// and the number of spans.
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
