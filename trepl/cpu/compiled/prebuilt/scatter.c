// Writing to indexed elements, or combining with them.
//
// The data are the source, the index and the output. The plan is the output's stride along the
// indexed dimension, how far each operand moves from task to task, and a task's loop, in which
// that stride is 0. No two tasks share an element, so repeated indices are applied in order.

#include "types.h"
#include "../kernels/loop.h"
#include "combine.h"

#define SHORT_ROW 8
#define REPLACE(a, b) (b)

#define SCATTER(name, T, COMBINE)                                                                 \
  TASK(name) {                                                                                    \
    const Loop *loop = (const Loop *)(plan + 4);                                                  \
    const int64_ from = row_step(loop, 0), along = row_step(loop, 1), to = row_step(loop, 2);     \
    const int64_ out_stride = plan[0];                                                            \
    Row row;                                                                                      \
    EACH_ROW(row, loop, 3, 0, loop->count) {                                                      \
      const T *restrict values = (const T *)data[0] + number * plan[1] + row.offset[0];           \
      const int64_ *positions = (const int64_ *)data[1] + number * plan[2] + row.offset[1];       \
      T *restrict out = (T *)data[2] + number * plan[3] + row.offset[2];                          \
      if (along == 0 && from == 1 && to == 1 && row.length >= SHORT_ROW) { /* To one place. */    \
        out += *positions * out_stride;                                                           \
        _Pragma("omp simd")                                                                       \
        for (int64_ i = 0; i < row.length; i++) out[i] = COMBINE(out[i], values[i]);              \
        continue;                                                                                 \
      }                                                                                           \
      for (int64_ i = 0; i < row.length; i++) {                                                   \
        T *element = out + i * to + positions[i * along] * out_stride;                            \
        *element = COMBINE(*element, values[i * from]);                                           \
      }                                                                                           \
    }                                                                                             \
  }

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
