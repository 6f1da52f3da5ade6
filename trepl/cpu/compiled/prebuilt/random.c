// The Mersenne Twister, and the distributions that cpu/random.py draws from it.
//
// The data are the twister, a contiguous output and two numbers. A stream is a sequence, so there
// is one task. It works a chunk at a time, in loops that vectorise.

#include "types.h"
#include "../kernels/loop.h"
#include "../kernels/math.h"

#define OUTLINED static __attribute__((noinline))
#define WORDS 624
#define LAG 397
#define CHUNK 512
#define BLOCK 16  // Normals.
#define TWO_PI 6.283185307179586

typedef struct {
  int64_ position;
  double spare_normal;  // Or NaN.
  uint32_ words[WORDS];
} Twister;

// As sampling.py numbers them.
enum { BYTE, INT16, INT32, INT64, FLOAT16, BFLOAT16, FLOAT32, FLOAT64 };

typedef struct {
  int64_ count, type;
  int64_ unit_bits;    // Of a uniform number: 24, 32 or 53.
  uint64_ narrow_for;  // Up to so many choices, an integer takes one word.
  int64_ skipped;      // Uniform numbers dropped before a last, overlapping block of normals.
} Plan;

TASK(seed_twister) {
  Twister *twister = data[0];
  uint32_ word = *(const uint32_ *)data[1];
  for (int i = 0; i < WORDS; i++) {
    twister->words[i] = word;
    word = 1812433253u * (word ^ word >> 30) + i + 1;
  }
  twister->position = WORDS, twister->spare_normal = FLOAT_NAN;
}

INLINE uint32_ twisted(uint32_ word, uint32_ next, uint32_ lagged) {
  return lagged ^ ((word & 0x80000000u) | (next & 0x7fffffffu)) >> 1 ^ (-(next & 1) & 0x9908b0dfu);
}

static void twist(uint32_ *words) {
  for (int i = 0; i < WORDS - LAG; i++) words[i] = twisted(words[i], words[i + 1], words[i + LAG]);
  for (int i = WORDS - LAG; i < WORDS - 1; i++)
    words[i] = twisted(words[i], words[i + 1], words[i + LAG - WORDS]);
  words[WORDS - 1] = twisted(words[WORDS - 1], words[0], words[LAG - 1]);
}

OUTLINED void draw_words(Twister *twister, uint32_ *restrict to, int count) {
  int position = twister->position;
  for (int taken; count; to += taken, count -= taken, position += taken) {
    if (position == WORDS) twist(twister->words), position = 0;
    taken = minimum(count, WORDS - position);
    for (int i = 0; i < taken; i++) {
      uint32_ word = twister->words[position + i];
      word ^= word >> 11;
      word ^= word << 7 & 0x9d2c5680u;
      word ^= word << 15 & 0xefc60000u;
      to[i] = word ^ word >> 18;
    }
  }
  twister->position = position;
}

INLINE uint64_ wide_word(const uint32_ *words, int i) {
  return (uint64_)words[2 * i] << 32 | words[2 * i + 1];
}

INLINE float unit_of(uint32_ word) { return (int32_)(word & 0xffffff) * 0x1p-24f; }

// Every processor converts vectors of signed words, and few any others.
INLINE double double_of(uint32_ word) { return (int32_)(word ^ 0x80000000u) + 0x1p31; }

// Uniform numbers in [0, 1).
OUTLINED void draw_units(Twister *twister, double *restrict to, int count, int bits) {
  uint32_ words[2 * CHUNK];
  draw_words(twister, words, bits > 32 ? 2 * count : count);
  if (bits == 24)
    for (int i = 0; i < count; i++) to[i] = unit_of(words[i]);
  else if (bits == 32)
    for (int i = 0; i < count; i++) to[i] = double_of(words[i]) * 0x1p-32;
  else
    for (int i = 0; i < count; i++)
      to[i] = (int32_)(words[2 * i] & 0x1fffff) * 0x1p-21 + double_of(words[2 * i + 1]) * 0x1p-53;
}

#define EACH_FLOAT_TYPE(X)                    \
  X(FLOAT16, float16_, float_to_float16)      \
  X(BFLOAT16, bfloat16_, float_to_bfloat16)   \
  X(FLOAT32, float, (float))                  \
  X(FLOAT64, double, (double))

#define STORE(type, Stored, convert)                                              \
  case type:                                                                      \
    for (int i = 0; i < count; i++) ((Stored *)out)[at + i] = convert(values[i]); \
    break;

OUTLINED void store_floats(void *restrict out, int type, int64_ at, const double *values,
                           int count) {
  switch (type) { EACH_FLOAT_TYPE(STORE) }
}

// A number as the output would hold it.
INLINE double rounded(double x, int type) {
  switch (type) {
    case FLOAT16: return float16_to_float(float_to_float16(x));
    case BFLOAT16: return bfloat16_to_float(float_to_bfloat16(x));
    case FLOAT32: return (float)x;
    default: return x;
  }
}

#define EACH_CHUNK(at, count, total) \
  for (int64_ at = 0, count; (count = minimum((total) - at, CHUNK)) > 0; at += count)

// What rounds to the upper bound becomes the lower one.
#define SCALE(type, Stored, convert)                                                   \
  case type:                                                                           \
    for (int i = 0; i < count; i++) {                                                  \
      const double x = values[i] * range + start;                                      \
      ((Stored *)data[1] + at)[i] = convert(rounded(x, type) == excluded ? start : x); \
    }                                                                                  \
    break;

TASK(draw_uniform) {
  const Plan *p = (const Plan *)plan;
  const double low = *(const double *)data[2], high = *(const double *)data[3];
  const double start = p->type == FLOAT64 ? low : (float)low;
  const double range = p->type == FLOAT64 ? high - low : (float)high - (float)low;
  const double excluded = rounded(high, p->type);
  EACH_CHUNK(at, count, p->count) {
    double values[CHUNK];
    draw_units(data[0], values, count, p->unit_bits);
    switch (p->type) { EACH_FLOAT_TYPE(SCALE) }
  }
}

// The Box-Muller transform, from two uniform numbers to two normal ones.
OUTLINED void box_muller_float32(float *restrict for_radius, float *restrict for_angle, int count) {
#pragma omp simd
  for (int i = 0; i < count; i++) {
    const float radius = sqrt_float32(-2 * log_float32(1 - for_radius[i]));
    const float angle = (float)TWO_PI * for_angle[i];
    for_radius[i] = radius * turned_sin_float32(angle, 1);  // The cosine of a moderate angle.
    for_angle[i] = radius * turned_sin_float32(angle, 0);
  }
}

// PyTorch and Torch7 call the C library for these, and only it gives their last bit.
static void box_muller_float64(double *restrict for_radius, double *restrict for_angle, int count) {
  for (int i = 0; i < count; i++) {
    const double radius = __builtin_sqrt(-2 * __builtin_log(1 - for_radius[i]));
    const double angle = TWO_PI * for_angle[i];
    for_radius[i] = radius * __builtin_cos(angle), for_angle[i] = radius * __builtin_sin(angle);
  }
}

// The first half of each block gives the radii, and the second the angles.
#define TRANSFORM_BLOCKS(T, suffix)                                                   \
  {                                                                                   \
    T halves[2][CHUNK / 2];                                                           \
    EACH_OF_BLOCKS halves[half][block * BLOCK / 2 + i] = IN_BLOCK;                    \
    box_muller_##suffix(halves[0], halves[1], count / 2);                             \
    EACH_OF_BLOCKS IN_BLOCK = halves[half][block * BLOCK / 2 + i] * (T)std + (T)mean; \
  }
#define IN_BLOCK values[block * BLOCK + half * BLOCK / 2 + i]
#define EACH_OF_BLOCKS                                \
  for (int block = 0; block < count / BLOCK; block++) \
    for (int half = 0; half < 2; half++)              \
      for (int i = 0; i < BLOCK / 2; i++)

static void draw_blocks(void *const *data, const Plan *p, int64_ at, int count) {
  const double mean = *(const double *)data[2], std = *(const double *)data[3];
  double values[CHUNK];
  draw_units(data[0], values, count, p->unit_bits);
  if (p->type == FLOAT64) TRANSFORM_BLOCKS(double, float64)
  else TRANSFORM_BLOCKS(float, float32)
  store_floats(data[1], p->type, at, values, count);
}

TASK(draw_normal_blocks) {
  const Plan *p = (const Plan *)plan;
  EACH_CHUNK(at, count, p->count - p->count % BLOCK) draw_blocks(data, p, at, count);
  if (p->count % BLOCK == 0) return;
  double dropped[BLOCK];
  draw_units(data[0], dropped, p->skipped, p->unit_bits);
  draw_blocks(data, p, p->count - BLOCK, BLOCK);
}

TASK(draw_normal_pairs) {
  const Plan *p = (const Plan *)plan;
  const double mean = *(const double *)data[2], std = *(const double *)data[3];
  Twister *twister = data[0];
  EACH_CHUNK(at, count, p->count) {
    double values[CHUNK + 2], first[CHUNK / 2], second[CHUNK / 2];
    const int waiting = twister->spare_normal == twister->spare_normal;
    const int pairs = (count - waiting + 1) / 2;
    draw_units(twister, values, 2 * pairs, p->unit_bits);
    for (int i = 0; i < pairs; i++) first[i] = values[2 * i + 1], second[i] = values[2 * i];
    box_muller_float64(first, second, pairs);
    values[0] = twister->spare_normal;
    double *fresh = values + waiting;
    for (int i = 0; i < pairs; i++) fresh[2 * i] = first[i], fresh[2 * i + 1] = second[i];
    fresh[2 * pairs] = FLOAT_NAN;
    twister->spare_normal = values[count];
    for (int i = 0; i < count; i++) values[i] = values[i] * std + mean;
    store_floats(data[1], p->type, at, values, count);
  }
}

// Lemire's remainder: the fraction of word / choices, to 64 bits, times the choices.
INLINE uint64_ remainder_of(uint32_ word, uint64_ choices, uint64_ reciprocal) {
  return (unsigned __int128)(reciprocal * word) * choices >> 64;
}

// The bounds wrap, so that 2^64 choices are 0 here.
TASK(draw_integers) {
  const Plan *p = (const Plan *)plan;
  const uint64_ low = *(const uint64_ *)data[2], choices = *(const uint64_ *)data[3] - low;
  const int is_wide = choices - 1 >= p->narrow_for;
  const uint64_ reciprocal = is_wide ? 0 : ~0ull / choices + 1;
  void *const out = data[1];
  EACH_CHUNK(at, count, p->count) {
    uint32_ words[2 * CHUNK];
    int64_ values[CHUNK];
    draw_words(data[0], words, is_wide ? 2 * count : count);
    if (is_wide)
      for (int i = 0; i < count; i++)
        values[i] = low + (choices ? wide_word(words, i) % choices : wide_word(words, i));
    else
      for (int i = 0; i < count; i++) values[i] = low + remainder_of(words[i], choices, reciprocal);
    switch (p->type) {
      STORE(BYTE, uint8_, ) STORE(INT16, int16_, ) STORE(INT32, int32_, ) STORE(INT64, int64_, )
      default: {
        double floats[CHUNK];
        for (int i = 0; i < count; i++) floats[i] = values[i];
        store_floats(out, p->type, at, floats, count);
      }
    }
  }
}

// Fisher-Yates. A chunk's partners are known before its swaps, so they can be prefetched.
TASK(draw_permutation) {
  const Plan *p = (const Plan *)plan;
  const int64_ total = p->count;
  const int is_wide = (uint64_)total > p->narrow_for;
  int64_ *items = data[1];
  for (int64_ i = 0; i < total; i++) items[i] = i;
  EACH_CHUNK(at, count, total - 1) {
    uint32_ words[2 * CHUNK];
    int64_ *partners[CHUNK];
    draw_words(data[0], words, is_wide ? 2 * count : count);
    for (int i = 0; i < count; i++) {
      const uint64_ choices = total - at - i;
      const uint64_ gap = is_wide ? wide_word(words, i) % choices : words[i] % (uint32_)choices;
      partners[i] = items + at + i + gap;
      __builtin_prefetch(partners[i], 1);
    }
    for (int i = 0; i < count; i++) {
      const int64_ held = items[at + i];
      items[at + i] = *partners[i], *partners[i] = held;
    }
  }
}
