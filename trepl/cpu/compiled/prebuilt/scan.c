// Inclusive scans. The data are the source and the output, which may be the very same elements.

#include "lines.h"
#include "combine.h"

#define COLUMNS 1024  // The most lines in a task.
#define FEWEST_ABREAST 8

#define SCAN(name, Source, Acc, Out, COMBINE, identity)                                           \
  TASK(name) {                                                                                    \
    const Lines *lines = (const Lines *)plan;                                                     \
    const int64_ length = lines->length, from = lines->from, to = lines->to;                      \
    const int64_ next_from = row_step(starts_of(lines), 0);                                       \
    const int64_ next_to = row_step(starts_of(lines), 1);                                         \
    Row row;                                                                                      \
    EACH_ROW_OF_LINES(row, lines, number) {                                                       \
      const Source *source = (const Source *)data[0] + row.offset[0];                             \
      Out *out = (Out *)data[1] + row.offset[1];                                                  \
      if (lie_abreast(lines, &row, FEWEST_ABREAST)) {                                             \
        Acc accs[COLUMNS];                                                                        \
        for (int64_ i = 0; i < length; i++, source += from, out += to)                            \
          if (i && next_from == 1 && next_to == 1) {                                              \
            _Pragma("omp simd") for (int64_ j = 0; j < row.length; j++)                           \
              out[j] = accs[j] = COMBINE(accs[j], (Acc)source[j]);                                \
          } else {                                                                                \
            for (int64_ j = 0; j < row.length; j++) {                                             \
              const Acc so_far = i ? accs[j] : identity;                                          \
              out[j * next_to] = accs[j] = COMBINE(so_far, (Acc)source[j * next_from]);           \
              KEEP_SCALAR;                                                                        \
            }                                                                                     \
          }                                                                                       \
        continue;                                                                                 \
      }                                                                                           \
      /* Two lines at a time, so that their chains of dependencies overlap. */                    \
      for (int64_ j = 0; j + 1 < row.length; j += 2, source += 2 * next_from, out += 2 * next_to) { \
        Acc first = identity, second = identity;                                                  \
        for (int64_ i = 0; i < length; i++) {                                                     \
          first = COMBINE(first, (Acc)source[i * from]);                                          \
          second = COMBINE(second, (Acc)source[i * from + next_from]);                            \
          out[i * to] = first, out[i * to + next_to] = second;                                    \
        }                                                                                         \
      }                                                                                           \
      Acc last = identity;                                                                        \
      for (int64_ i = 0; i < (row.length % 2 ? length : 0); i++)                                  \
        out[i * to] = last = COMBINE(last, (Acc)source[i * from]);                                \
    }                                                                                             \
  }

#define SCANS(dtype, Acc, least, greatest)                                      \
  SCAN(scan_sum_##dtype, dtype##_, Acc, dtype##_, SUM, 0)                       \
  SCAN(scan_prod_##dtype, dtype##_, Acc, dtype##_, PRODUCT, 1)                  \
  SCAN(scan_maximum_##dtype, dtype##_, dtype##_, dtype##_, MAXIMUM, (least))    \
  SCAN(scan_minimum_##dtype, dtype##_, dtype##_, dtype##_, MINIMUM, (greatest))

SCANS(int64, int64_, -__LONG_LONG_MAX__ - 1, __LONG_LONG_MAX__)
SCANS(float32, float64_, -FLOAT_INFINITY, FLOAT_INFINITY)
SCANS(float64, float64_, -FLOAT_INFINITY, FLOAT_INFINITY)
SCAN(scan_sum_bool, bool_, int64_, int64_, SUM, 0)
SCAN(scan_sum_int32, int32_, int64_, int64_, SUM, 0)
