// Inclusive scans. The data are the source and the output, which may be the very same elements.

#include "lines.h"
#include "combine.h"

#define COLUMNS 1024  // The most lines in a task.
#define LANES 8

// Scans a row of neighbouring lines.
typedef void ScanRow(const Lines *lines, void *const *data, const Row *row);

__attribute__((noinline))
static void scan(ScanRow *abreast, ScanRow *in_pairs, void *const *data, const Lines *lines,
                 int64_ task) {
  Row row;
  EACH_ROW_OF_LINES(row, lines, task)
    (lie_abreast(lines, &row, LANES) ? abreast : in_pairs)(lines, data, &row);
}

#define READ_PLAN(Source, Out)                                                                    \
  const int64_ length = lines->length, from = lines->from, to = lines->to, width = row->length;   \
  const int64_ next_from = row_step(starts_of(lines), 0), next_to = row_step(starts_of(lines), 1); \
  const Source *source = (const Source *)data[0] + row->offset[0];                                \
  Out *out = (Out *)data[1] + row->offset[1]

#define SCAN(name, Source, Acc, Out, COMBINE, identity)                                  \
  static void name##_abreast(const Lines *lines, void *const *data, const Row *row) {    \
    READ_PLAN(Source, Out);                                                              \
    const int64_ whole = next_from == 1 && next_to == 1 ? width - width % LANES : 0;     \
    Acc accs[COLUMNS];                                                                   \
    for (int64_ i = 0; i < length; i++, source += from, out += to) {                     \
      int64_ j = 0;                                                                      \
      for (; i && j < whole; j += LANES) {                                               \
        _Pragma("omp simd") for (int k = 0; k < LANES; k++)                              \
          out[j + k] = accs[j + k] = COMBINE(accs[j + k], (Acc)source[j + k]);           \
        KEEP_SCALAR;                                                                     \
      }                                                                                  \
      for (; j < width; j++) {                                                           \
        const Acc so_far = i ? accs[j] : identity;                                       \
        out[j * next_to] = accs[j] = COMBINE(so_far, (Acc)source[j * next_from]);        \
        KEEP_SCALAR;                                                                     \
      }                                                                                  \
    }                                                                                    \
  }                                                                                      \
  /* Two chains of dependencies overlap. An odd line out is its own partner. */          \
  static void name##_in_pairs(const Lines *lines, void *const *data, const Row *row) {   \
    READ_PLAN(Source, Out);                                                              \
    for (int64_ j = 0; j < width; j += 2, source += 2 * next_from, out += 2 * next_to) { \
      const int64_ other = j + 1 < width;                                                \
      Acc first = identity, second = identity;                                           \
      for (int64_ i = 0; i < length; i++) {                                              \
        first = COMBINE(first, (Acc)source[i * from]);                                   \
        second = COMBINE(second, (Acc)source[i * from + other * next_from]);             \
        out[i * to] = first, out[i * to + other * next_to] = second;                     \
        KEEP_SCALAR;                                                                     \
      }                                                                                  \
    }                                                                                    \
  }                                                                                      \
  TASK(name) { scan(name##_abreast, name##_in_pairs, data, (const Lines *)plan, number); }

#define SCANS(dtype, Acc, least, greatest)                                   \
  SCAN(scan_sum_##dtype, dtype##_, Acc, dtype##_, SUM, 0)                    \
  SCAN(scan_prod_##dtype, dtype##_, Acc, dtype##_, PRODUCT, 1)               \
  SCAN(scan_maximum_##dtype, dtype##_, dtype##_, dtype##_, MAXIMUM, (least)) \
  SCAN(scan_minimum_##dtype, dtype##_, dtype##_, dtype##_, MINIMUM, (greatest))

SCANS(int64, int64_, -__LONG_LONG_MAX__ - 1, __LONG_LONG_MAX__)
SCANS(float32, float64_, -FLOAT_INFINITY, FLOAT_INFINITY)
SCANS(float64, float64_, -FLOAT_INFINITY, FLOAT_INFINITY)
SCAN(scan_sum_uint8, uint8_, int64_, int64_, SUM, 0)
SCAN(scan_sum_int32, int32_, int64_, int64_, SUM, 0)
