// Combining a tile of terms, `rows` by `width`, into accumulators.
//
// `along_*` has an accumulator for each row, and `across_*` one for each column. A column, and a
// short row, is combined in sequence. A longer row is combined in lanes, and those in a tree.

#include "types.h"

#define SHORT_ROW 16
#define SIMD _Pragma("omp simd")

// As the formulas of these names in core/codegen/formula.py.
#define sum(a, b) ((a) + (b))
#define prod(a, b) ((a) * (b))
#define maximum(a, b) (((a) > (b)) | ((a) != (a)) ? (a) : (b))
#define minimum(a, b) (((a) < (b)) | ((a) != (a)) ? (a) : (b))

#define ACCUMULATE(combine, type, Acc, lanes)                                                    \
  INLINE Acc combine##_##type(Acc a, Acc b) { return combine(a, b); }                            \
                                                                                                 \
  void across_##combine##_##type(Acc *restrict accs, const type##_ *restrict terms, int64_ rows, \
                                 int64_ width, const Acc *identity) {                            \
    for (int64_ row = 0; row < rows; row++, terms += width)                                      \
      SIMD for (int64_ i = 0; i < width; i++) accs[i] = combine##_##type(accs[i], terms[i]);     \
  }                                                                                              \
                                                                                                 \
  void along_##combine##_##type(Acc *restrict accs, const type##_ *restrict terms, int64_ rows,  \
                                int64_ width, const Acc *identity) {                             \
    if (width <= SHORT_ROW) {                                                                    \
      for (int64_ row = 0; row < rows; row++, terms += width) {                                  \
        Acc acc = accs[row];                                                                     \
        for (int i = 0; i < SHORT_ROW && i < width; i++) acc = combine##_##type(acc, terms[i]);  \
        accs[row] = acc;                                                                         \
      }                                                                                          \
      return;                                                                                    \
    }                                                                                            \
    const Acc initial = *identity;                                                               \
    const int rest = width % lanes;                                                              \
    for (int64_ row = 0; row < rows; row++, terms += rest) {                                     \
      Acc runs[lanes];                                                                           \
      SIMD for (int i = 0; i < lanes; i++) runs[i] = initial;                                    \
      for (int64_ left = width; left >= lanes; left -= lanes, terms += lanes)                    \
        SIMD for (int i = 0; i < lanes; i++) runs[i] = combine##_##type(runs[i], terms[i]);      \
      if (rest) {                                                                                \
        type##_ last[lanes];                                                                     \
        SIMD for (int i = 0; i < lanes; i++) last[i] = i < rest ? terms[i] : (type##_)initial;   \
        SIMD for (int i = 0; i < lanes; i++) runs[i] = combine##_##type(runs[i], last[i]);       \
      }                                                                                          \
      _Pragma("GCC unroll 6") for (int half = lanes / 2; half; half /= 2)                        \
        SIMD for (int i = 0; i < half; i++) runs[i] = combine##_##type(runs[i], runs[i + half]); \
      accs[row] = combine##_##type(accs[row], runs[0]);                                          \
    }                                                                                            \
  }

#define EXTREMES(type, lanes) \
  ACCUMULATE(maximum, type, type##_, lanes) ACCUMULATE(minimum, type, type##_, lanes)
#define ALL(type, Wide) \
  ACCUMULATE(sum, type, Wide, 32) ACCUMULATE(prod, type, Wide, 32) EXTREMES(type, 32)

ALL(float32, float64_)
ALL(float64, float64_)
ALL(int32, int32_)
ALL(int64, int64_)
EXTREMES(uint8, 64)
