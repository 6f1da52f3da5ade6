// Iterating over the lines of a tensor along one dimension. `lines.py` packs the plan.

#include "types.h"
#include "../kernels/loop.h"
#include "scalar.h"

typedef struct {
  int64_ group;     // The lines in a task.
  int64_ length;    // Of a line of the source.
  int64_ from, to;  // The steps along a line, in the source and in the outputs.
  // A loop over the lines' starts in the source and in the outputs follows.
} Lines;

INLINE const Loop *starts_of(const Lines *lines) { return (const Loop *)(lines + 1); }

// Visits a task's lines, a row of neighbours at a time.
#define EACH_ROW_OF_LINES(row, lines, task)                      \
  EACH_ROW(row, starts_of(lines), 2, (task) * (lines)->group,    \
           minimum(((task) + 1) * (lines)->group, starts_of(lines)->count))

// Whether to advance a row of lines together, since they lie closer than a line's own elements.
INLINE int lie_abreast(const Lines *lines, const Row *row, int64_ fewest) {
  return row->length >= fewest && row_step(starts_of(lines), 0) < lines->from;
}
