// Between a Mask and a value for each lane, and the shape of a handler that works lane by lane.

#pragma once

#include "interpreter.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define FOUR_BITS(n) 1u << (n), 2u << (n), 4u << (n), 8u << (n)
#define ALL_BITS                                                                          \
  FOUR_BITS(0), FOUR_BITS(4), FOUR_BITS(8), FOUR_BITS(12), FOUR_BITS(16), FOUR_BITS(20), \
      FOUR_BITS(24), FOUR_BITS(28)

// Tables, because compilers vectorise a test against one and not a shift by the lane.
static const u32 lane_bit32[LANES] = {ALL_BITS};
static const u64 lane_bit64[LANES] = {ALL_BITS};

#define FOUR_FROM(n) n, n + 1, n + 2, n + 3
static const u64 lane_number[LANES] = {FOUR_FROM(0),  FOUR_FROM(4),  FOUR_FROM(8),  FOUR_FROM(12),
                                       FOUR_FROM(16), FOUR_FROM(20), FOUR_FROM(24), FOUR_FROM(28)};

// All ones if the mask has the lane, and else zero.
#define SPREAD32(mask, lane) (-(u32)(((mask) & lane_bit32[lane]) != 0))
#define SPREAD64(mask, lane) (-(u64)(((mask) & lane_bit64[lane]) != 0))

// The lanes whose top bit is set.
INLINE Mask mask_of32(const u32 *values) {
  Mask mask = 0;
#ifdef __AVX2__
  for (int lane = 0; lane < LANES; lane += 8)
    mask |= (Mask)_mm256_movemask_ps(_mm256_loadu_ps((const f32 *)(values + lane))) << lane;
#else
  EVERY_LANE(lane) mask |= (s32)values[lane] >> 31 & lane_bit32[lane];
#endif
  return mask;
}

INLINE Mask mask_of64(const u64 *values) {
  Mask mask = 0;
#ifdef __AVX2__
  for (int lane = 0; lane < LANES; lane += 4)
    mask |= (Mask)_mm256_movemask_pd(_mm256_loadu_pd((const f64 *)(values + lane))) << lane;
#else
  EVERY_LANE(lane) mask |= (Mask)(values[lane] >> 63) << lane;
#endif
  return mask;
}

// Not on the stack, so that a handler needs no frame.
static u64 scratch[LANES] __attribute__((aligned(32), unused));

// The expression is evaluated in every lane, so it must be safe on any bits. It goes straight to
// the result's row if all of that is wanted. A source is that very row or does not overlap it.
#define LANEWISE(name, Result, rows, sources, expression)                              \
  HANDLER(name) {                                                                      \
    Result *row = ROW(Result, 0), *out = lanes == ALL_LANES ? row : (Result *)scratch; \
    const u32 mode __attribute__((unused)) = in->mode;                                 \
    rows;                                                                              \
    _Pragma("omp simd") EVERY_LANE(lane) {                                             \
      sources;                                                                         \
      out[lane] = (expression);                                                        \
    }                                                                                  \
    if (lanes != ALL_LANES) put(row, scratch, sizeof(Result), lanes);                  \
  }

#define SOURCE_ROW(Type, x, nth) const Type *x##_row = ROW(Type, nth)
#define SOURCE(Type, x) const Type x = x##_row[lane]

#define UNARY(name, Result, A, expression) \
  LANEWISE(name, Result, SOURCE_ROW(A, a, 1), SOURCE(A, a), expression)

#define BINARY(name, Result, A, B, expression)                                              \
  LANEWISE(name, Result, SOURCE_ROW(A, a, 1); SOURCE_ROW(B, b, 2), SOURCE(A, a); SOURCE(B, b), \
           expression)

#define TERNARY(name, Result, A, B, C, expression)                                      \
  LANEWISE(name, Result, SOURCE_ROW(A, a, 1); SOURCE_ROW(B, b, 2); SOURCE_ROW(C, c, 3), \
           SOURCE(A, a); SOURCE(B, b); SOURCE(C, c), expression)

// For what is rare, or too slow to waste on idle lanes. The sources are SCALAR(type, nth).
#define SCALAR(Type, nth) (ROW(Type, nth)[lane])
#define ONE_BY_ONE(name, Result, expression) \
  HANDLER(name) { EACH_LANE(lane, lanes) SCALAR(Result, 0) = (expression); }

// The mode is all ones to negate the outcome.
#define COMPARISON(name, Type, bits, expression)                           \
  HANDLER(name) {                                                          \
    u##bits outcomes[LANES];                                               \
    SOURCE_ROW(Type, a, 1);                                                \
    SOURCE_ROW(Type, b, 2);                                                \
    _Pragma("omp simd") EVERY_LANE(lane) {                                 \
      SOURCE(Type, a);                                                     \
      SOURCE(Type, b);                                                     \
      outcomes[lane] = (expression) ? ~(u##bits)0 : 0;                     \
    }                                                                      \
    put_predicate(&PREDICATE(0), mask_of##bits(outcomes) ^ in->mode, lanes); \
  }
