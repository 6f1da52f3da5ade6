// Combining a tile of terms, `rows` by `width` and at most TILE_SIZE, into accumulators.
//
// `along_*` has an accumulator for each row, and `across_*` one for each column. A column, and a
// short row, is combined in sequence. A longer row is combined in lanes, and those in a tree.

#include <stdint.h>

#include "types.h"
#include "../kernels/tiling.h"

#define SHORT_ROW 16
#define MANY_ROWS 16
#define LANES 32
#define SIMD _Pragma("omp simd")

// Left to itself, Clang takes so many vectors at a time that a row is mostly remainder. It would
// also unroll the comparisons of the lanes, and then fail to vectorise them.
#ifdef __clang__
#define PRAGMA(text) _Pragma(#text)
#define BY_VECTORS PRAGMA(clang loop vectorize(enable) interleave_count(1))
#define AT_ONCE(count) PRAGMA(clang loop vectorize(enable) vectorize_width(count) unroll(disable))
#define TO_ONE(count) AT_ONCE(count)
#else
#define BY_VECTORS SIMD
#define AT_ONCE(count) SIMD
#define TO_ONE(count) _Pragma("GCC unroll 1")
#endif

// As the formulas of these names in core/codegen/formula.py.
#define sum(a, b) ((a) + (b))
#define prod(a, b) ((a) * (b))
#define maximum(a, b) ((((a) > (b)) | ((a) != (a))) ? (a) : (b))
#define minimum(a, b) ((((a) < (b)) | ((a) != (a))) ? (a) : (b))

#define ACCUMULATE(direction, combine, type, Acc)                                        \
  void direction##_##combine##_##type(Acc *restrict accs, const type##_ *restrict terms, \
                                      int64_ rows, int64_ width, const Acc *identity,    \
                                      uintptr_t ahead)

// The terms are in the cache, so memory would be idle. `ahead` is where the next tile likely is.
#define PREFETCH(count)                                                          \
  for (unsigned done = 0; done < count * sizeof *terms; done += 64, ahead += 64) \
    __builtin_prefetch((const void *)ahead)

#define ACROSS(combine, type, Acc)                                    \
  INLINE Acc combine##_##type(Acc a, Acc b) { return combine(a, b); } \
  ACCUMULATE(across, combine, type, Acc) {                            \
    for (int64_ row = 0; row < rows; row++, terms += width)           \
      BY_VECTORS for (int64_ i = 0; i < width; i++)                   \
        accs[i] = combine##_##type(accs[i], terms[i]);                \
  }

#define ARITHMETIC(combine, type, Acc)                                                     \
  ACROSS(combine, type, Acc)                                                               \
  ACCUMULATE(along, combine, type, Acc) {                                                  \
    if (width <= SHORT_ROW) {                                                              \
      for (int64_ row = 0; row < rows; row++, terms += width) {                            \
        Acc acc = accs[row];                                                               \
        for (int i = 0; i < SHORT_ROW && i < width; i++) acc = combine(acc, terms[i]);     \
        accs[row] = acc;                                                                   \
      }                                                                                    \
      return;                                                                              \
    }                                                                                      \
    const type##_ none = *identity;                                                        \
    const int rest = width % LANES;                                                        \
    for (int64_ row = 0; row < rows; row++, terms += rest) {                               \
      Acc lanes[LANES];                                                                    \
      SIMD for (int i = 0; i < LANES; i++) lanes[i] = none;                                \
      for (int64_ left = width; left >= LANES; left -= LANES, terms += LANES) {            \
        PREFETCH(LANES);                                                                   \
        SIMD for (int i = 0; i < LANES; i++) lanes[i] = combine(lanes[i], terms[i]);       \
      }                                                                                    \
      if (rest) {                                                                          \
        type##_ last[LANES];                                                               \
        SIMD for (int i = 0; i < LANES; i++) last[i] = i < rest ? terms[i] : none;         \
        SIMD for (int i = 0; i < LANES; i++) lanes[i] = combine(lanes[i], last[i]);        \
      }                                                                                    \
      _Pragma("GCC unroll 5") for (int half = LANES / 2; half; half /= 2)                  \
        SIMD for (int i = 0; i < half; i++) lanes[i] = combine(lanes[i], lanes[i + half]); \
      accs[row] = combine(accs[row], lanes[0]);                                            \
    }                                                                                      \
  }

// Floats are compared as integer keys in the same order, which takes no branch. A NaN gets the
// key that wins. The flip is its own inverse.
#define KEYS(type, Key, largest)                                                                \
  typedef union { type##_ value; Key bits; } Both_##type;                                       \
  INLINE Key flip_##type(Key bits) { return bits ^ (bits >> (8 * sizeof(Key) - 1) & largest); } \
  INLINE Key key_##type(type##_ x, int greatest) {                                              \
    const Key key = flip_##type((Both_##type){.value = x}.bits);                                \
    return x == x ? key : greatest ? largest : ~largest;                                        \
  }                                                                                             \
  INLINE type##_ value_##type(Key key) {                                                        \
    const type##_ x = (Both_##type){.bits = flip_##type(key)}.value;                            \
    return x == x ? x : FLOAT_NAN;                                                              \
  }
#define OWN_KEYS(type)                                             \
  INLINE type##_ key_##type(type##_ x, int greatest) { return x; } \
  INLINE type##_ value_##type(type##_ key) { return key; }

KEYS(float32, int32_, 0x7fffffff)
KEYS(float64, int64_, 0x7fffffffffffffffLL)
OWN_KEYS(uint8)
OWN_KEYS(int32)
OWN_KEYS(int64)

// Rows that would not fill a vector are taken as one run. Each pass leaves at every position the
// best key of a window up to twice as long, until the windows at the rows' starts are the rows.
#define SHORT_EXTREME(combine, greatest, type, Key)                                         \
  INLINE Key better_##combine##_##type(Key a, Key b) {                                      \
    return (greatest ? a > b : a < b) ? a : b;                                              \
  }                                                                                         \
  static __attribute__((noinline)) void by_windows_##combine##_##type(                      \
      type##_ *restrict accs, const type##_ *restrict terms, int64_ rows, int64_ width,     \
      uintptr_t ahead) {                                                                    \
    _Alignas(64) Key buffers[2][TILE_SIZE];                                                 \
    Key *keys = buffers[0], *next = buffers[1];                                             \
    int64_ count = rows * width;                                                            \
    BY_VECTORS for (int64_ i = 0; i < count; i++) keys[i] = key_##type(terms[i], greatest); \
    for (int64_ window = 1, step; window < width; window += step) {                         \
      step = 2 * window < width ? window : width - window, count -= step;                   \
      BY_VECTORS for (int64_ i = 0; i < count; i++)                                         \
        next[i] = better_##combine##_##type(keys[i], keys[i + step]);                       \
      Key *const spare = keys;                                                              \
      keys = next, next = spare;                                                            \
    }                                                                                       \
    for (int64_ row = 0; row < rows; row++) {                                               \
      __builtin_prefetch((const type##_ *)ahead + row * width);                             \
      next[row] = keys[row * width];                                                        \
    }                                                                                       \
    BY_VECTORS for (int64_ row = 0; row < rows; row++)                                      \
      accs[row] = value_##type(                                                             \
          better_##combine##_##type(next[row], key_##type(accs[row], greatest)));           \
  }

#define EXTREME(combine, greatest, type, Key, count)                                \
  ACROSS(combine, type, type##_)                                                    \
  SHORT_EXTREME(combine, greatest, type, Key)                                       \
  INLINE Key best_##combine##_##type(Key a, type##_ x) {                            \
    return better_##combine##_##type(a, key_##type(x, greatest));                   \
  }                                                                                 \
  ACCUMULATE(along, combine, type, type##_) {                                       \
    if (width < SHORT_ROW && rows >= MANY_ROWS)                                     \
      return by_windows_##combine##_##type(accs, terms, rows, width, ahead);        \
    const type##_ none = *identity;                                                 \
    const Key rest = width % count;                                                 \
    for (int64_ row = 0; row < rows; row++, terms += rest) {                        \
      Key lanes[count], best = key_##type(accs[row], greatest);                     \
      AT_ONCE(count) for (int i = 0; i < count; i++) lanes[i] = best;               \
      for (int64_ left = width; left >= count; left -= count, terms += count) {     \
        PREFETCH(count);                                                            \
        AT_ONCE(count) for (int i = 0; i < count; i++)                              \
          lanes[i] = best_##combine##_##type(lanes[i], terms[i]);                   \
      }                                                                             \
      if (rest)                                                                     \
        AT_ONCE(count) for (Key i = 0; i < count; i++)                              \
          lanes[i] = best_##combine##_##type(lanes[i], i < rest ? terms[i] : none); \
      TO_ONE(count) for (int i = 0; i < count; i++)                                 \
        best = (greatest ? best > lanes[i] : best < lanes[i]) ? best : lanes[i];    \
      accs[row] = value_##type(best);                                               \
    }                                                                               \
  }

#define EXTREMES(type, Key, count) \
  EXTREME(maximum, 1, type, Key, count) EXTREME(minimum, 0, type, Key, count)
#define ALL(type, Wide, Key) \
  ARITHMETIC(sum, type, Wide) ARITHMETIC(prod, type, Wide) EXTREMES(type, Key, 16)

ALL(float32, float64_, int32_)
ALL(float64, float64_, int64_)
ALL(int32, int32_, int32_)
ALL(int64, int64_, int64_)
EXTREMES(uint8, uint8_, 64)

// Terms that a formula has just rounded lose little more when four are added in float32 first,
// which spares most of the conversions.
void along_sum_float32_in_fours(float64_ *restrict accs, const float32_ *restrict terms,
                                int64_ rows, int64_ width, const float64_ *identity,
                                uintptr_t ahead) {
  enum { COUNT = 16, GROUP = 4 * COUNT };
  if (width < GROUP) return along_sum_float32(accs, terms, rows, width, identity, ahead);
  const int rest = width % GROUP;
  for (int64_ row = 0; row < rows; row++, terms += rest) {
    float64_ lanes[COUNT];
    SIMD for (int i = 0; i < COUNT; i++) lanes[i] = *identity;
    for (int64_ left = width; left >= GROUP; left -= GROUP, terms += GROUP) {
      PREFETCH(GROUP);
      SIMD for (int i = 0; i < COUNT; i++)
        lanes[i] += (terms[i] + terms[i + COUNT]) + (terms[i + 2 * COUNT] + terms[i + 3 * COUNT]);
    }
    for (int done = 0; done < rest; done += COUNT) {
      float32_ last[COUNT];
      SIMD for (int i = 0; i < COUNT; i++) last[i] = i < rest - done ? terms[done + i] : 0;
      SIMD for (int i = 0; i < COUNT; i++) lanes[i] += last[i];
    }
#pragma GCC unroll 4
    for (int half = COUNT / 2; half; half /= 2)
      SIMD for (int i = 0; i < half; i++) lanes[i] += lanes[i + half];
    accs[row] += lanes[0];
  }
}
