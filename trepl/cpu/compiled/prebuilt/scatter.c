// Writing to indexed elements, or combining with them.
//
// The data are the source, the index and the output. The plan is the output's stride along the
// indexed dimension, how far each operand moves from task to task, and a task's loop, in which
// that stride is 0. No two tasks share an element, so repeated indices are applied in order.

#include "types.h"
#include "../kernels/loop.h"
#include "combine.h"
#include "scalar.h"

#define LANES(T) (int)(32 / sizeof(T))
#define REPLACE(a, b) (b)

typedef struct {
  int64_ source, index, out;
} Steps;

// The loop's last two dimensions, which are all that a function for one dtype sees.
typedef struct {
  int64_ rows, columns, out_stride;
  Steps down, across;
} Tile;

typedef void ScatterTile(const Tile *tile, void *const *data, const Steps *start);

INLINE Steps steps_along(const Loop *loop, int64_ dim) {
  return (Steps){stride(loop, 0, dim), stride(loop, 1, dim), stride(loop, 2, dim)};
}

INLINE Steps moved(Steps at, Steps by, int64_ times) {
  return (Steps){at.source + times * by.source, at.index + times * by.index,
                 at.out + times * by.out};
}

__attribute__((noinline))
static void scatter(ScatterTile *scatter_tile, void *const *data, const int64_ *plan, int64_ task) {
  const Loop *loop = (const Loop *)(plan + 4);
  const int64_ last = loop->dims - 1, before = last ? last - 1 : 0;
  const Tile tile = {last ? loop->numbers[before] : 1, row_size(loop), plan[0],
                     steps_along(loop, before), steps_along(loop, last)};
  const Steps first = {task * plan[1], task * plan[2], task * plan[3]};
  for (int64_ nth = 0; nth * tile.rows * tile.columns < loop->count; nth++) {
    Steps start = first;
    for (int64_ dim = before - 1, rest = nth; rest; rest /= loop->numbers[dim--])
      start = moved(start, steps_along(loop, dim), rest % loop->numbers[dim]);
    scatter_tile(&tile, data, &start);
  }
}

#define SCATTER(name, T, COMBINE)                                                             \
  static void name##_tile(const Tile *given, void *const *data, const Steps *start) {         \
    const Tile tile = *given;                                                                 \
    const Steps step = tile.across;                                                           \
    const int to_one_place = !step.index && step.source == 1 && step.out == 1;                \
    for (int64_ row = 0; row < tile.rows; row++) {                                            \
      const Steps at = moved(*start, tile.down, row);                                         \
      const T *restrict values = (const T *)data[0] + at.source;                              \
      const int64_ *positions = (const int64_ *)data[1] + at.index;                           \
      T *restrict out = (T *)data[2] + at.out;                                                \
      int64_ i = 0;                                                                           \
      if (to_one_place) {                                                                     \
        T *line = out + *positions * tile.out_stride;                                         \
        for (; i + LANES(T) <= tile.columns; i += LANES(T)) {                                 \
          _Pragma("omp simd") for (int j = 0; j < LANES(T); j++)                              \
            line[i + j] = COMBINE(line[i + j], values[i + j]);                                \
          KEEP_SCALAR;                                                                        \
        }                                                                                     \
      }                                                                                       \
      for (; i < tile.columns; i++) {                                                         \
        T *element = out + i * step.out + positions[i * step.index] * tile.out_stride;        \
        *element = COMBINE(*element, values[i * step.source]);                                \
        KEEP_SCALAR;                                                                          \
      }                                                                                       \
    }                                                                                         \
  }                                                                                           \
  TASK(name) { scatter(name##_tile, data, plan, number); }

#define COMBINING_SCATTERS(dtype)                     \
  SCATTER(scatter_sum_##dtype, dtype##_, SUM)         \
  SCATTER(scatter_prod_##dtype, dtype##_, PRODUCT)    \
  SCATTER(scatter_maximum_##dtype, dtype##_, MAXIMUM) \
  SCATTER(scatter_minimum_##dtype, dtype##_, MINIMUM)

SCATTER(scatter_1, int8_, REPLACE)
SCATTER(scatter_2, int16_, REPLACE)
SCATTER(scatter_4, int32_, REPLACE)
SCATTER(scatter_8, int64_, REPLACE)
COMBINING_SCATTERS(int32)
COMBINING_SCATTERS(int64)
COMBINING_SCATTERS(float32)
COMBINING_SCATTERS(float64)
