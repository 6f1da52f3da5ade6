// Floats of 32 and 64 bits, and conversions. The assembler makes 16-bit arithmetic out of them, and
// puts `flush`, `saturate` and `set_rounding` around the instructions whose modifiers ask for it.

#include <fenv.h>
#include <math.h>

#include "lanes.h"
#include "numbers.h"

enum { NEAREST, TOWARD_ZERO, DOWN, UP };

HANDLER(set_rounding) {
  static const int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  fesetround(modes[in->mode]);
}

// A NaN loses to a number, and -0 is less than +0.
#define EXTREME(n, beats, combine)                            \
  (a != a ? b : b != b || a beats b ? a : b beats a ? b \
                                                    : as_f##n(f##n##_bits(a) combine f##n##_bits(b)))

#define FLOATS(n, suffix, result)                                              \
  BINARY(add_f##n, f##n, f##n, f##n, result(a + b))                            \
  BINARY(sub_f##n, f##n, f##n, f##n, result(a - b))                            \
  BINARY(mul_f##n, f##n, f##n, f##n, result(a * b))                            \
  BINARY(div_f##n, f##n, f##n, f##n, result(a / b))                            \
  TERNARY(fma_f##n, f##n, f##n, f##n, f##n, result(fma##suffix(a, b, c)))      \
  UNARY(sqrt_f##n, f##n, f##n, result(sqrt##suffix(a)))                        \
  UNARY(rsqrt_f##n, f##n, f##n, result(1 / sqrt(a)))                           \
  BINARY(min_f##n, f##n, f##n, f##n, result(EXTREME(n, <, |)))                 \
  BINARY(max_f##n, f##n, f##n, f##n, result(EXTREME(n, >, &)))                 \
  UNARY(saturate_f##n, f##n, f##n, a > 1 ? 1 : a > 0 ? a : 0)                  \
  UNARY(rni_f##n, f##n, f##n, result(rint##suffix(a)))                         \
  UNARY(rzi_f##n, f##n, f##n, result(trunc##suffix(a)))                        \
  UNARY(rmi_f##n, f##n, f##n, result(floor##suffix(a)))                        \
  UNARY(rpi_f##n, f##n, f##n, result(ceil##suffix(a)))                         \
  COMPARISON(eq_f##n, f##n, n, a == b)                                         \
  COMPARISON(lt_f##n, f##n, n, a < b)                                          \
  COMPARISON(le_f##n, f##n, n, a <= b)                                         \
  COMPARISON(ne_f##n, f##n, n, (a < b) | (a > b))                              \
  COMPARISON(num_f##n, f##n, n, (a == a) & (b == b))                           \
  UNARY(f##n##_from_s32, f##n, s32, a)                                         \
  UNARY(f##n##_from_u32, f##n, u32, a)                                         \
  ONE_BY_ONE(f##n##_from_s64, f##n, SCALAR(s64, 1))                            \
  ONE_BY_ONE(f##n##_from_u64, f##n, SCALAR(u64, 1))

FLOATS(32, f, canonical)
FLOATS(64, , )

UNARY(flush_f32, f32, f32, flushed(a))
UNARY(flush_f64, f64, f64, fabs(a) < 0x1p-1022 ? copysign(0, a) : a)
UNARY(f64_from_f32, f64, f32, a)
UNARY(f32_from_f64, f32, f64, a)

// A card's approximations are within an ulp or two of these.

INLINE f32 power_of_two(f32 x) {
  const f32 clamped = x > 130 ? 130 : x > -160 ? x : -160;
  const f32 shifted = clamped + 0x1.8p23f;  // Its low bits are the nearest integer.
  const s32 whole = f32_bits(shifted) - f32_bits(0x1.8p23f), half = whole >> 1;
  const f32 y = clamped - (shifted - 0x1.8p23f);
  // Taylor's series.
  const f32 tail = 9.6181291e-3f + y * (1.3333558e-3f + y * (1.5403530e-4f + y * 1.5252734e-5f));
  const f32 sum = 1 + y * (0.69314718f + y * (0.24022651f + y * (5.5504109e-2f + y * tail)));
  const f32 power = sum * as_f32((127 + half) << 23) * as_f32((127 + whole - half) << 23);
  return x == x ? power : as_f32(NAN_32);
}
UNARY(ex2_f32, f32, f32, power_of_two(a))
ONE_BY_ONE(lg2_f32, f32, canonical(log2f(SCALAR(f32, 1))))
ONE_BY_ONE(sin_f32, f32, canonical(sinf(SCALAR(f32, 1))))
ONE_BY_ONE(cos_f32, f32, canonical(cosf(SCALAR(f32, 1))))
ONE_BY_ONE(tanh_f32, f32, canonical(tanhf(SCALAR(f32, 1))))

// To integers, truncating and saturating. A NaN gives zero, or the top bit if either type is wide.

INLINE s32 truncated(f32 x) {
  s32 inside = fabsf(x) < 0x1p31f ? x : 0;
  return x >= 0x1p31f ? INT32_MAX : x <= -0x1p31f ? INT32_MIN : inside;
}
UNARY(s32_from_f32, s32, f32, truncated(a))

#define TO_INTEGER(To, From, low, high, beyond, nan)                                   \
  INLINE To To##_of_##From(From x) {                                                   \
    return x != x ? (To)(nan) : x >= (beyond) ? (high) : x <= (low) ? (low) : (To)x; \
  }                                                                                    \
  ONE_BY_ONE(To##_from_##From, To, To##_of_##From(SCALAR(From, 1)))
TO_INTEGER(u32, f32, 0, UINT32_MAX, 0x1p32f, 0)
TO_INTEGER(s64, f32, INT64_MIN, INT64_MAX, 0x1p63f, 1ull << 63)
TO_INTEGER(u64, f32, 0, UINT64_MAX, 0x1p64f, 1ull << 63)
TO_INTEGER(s32, f64, INT32_MIN, INT32_MAX, 0x1p31, 1u << 31)
TO_INTEGER(u32, f64, 0, UINT32_MAX, 0x1p32, 1u << 31)
TO_INTEGER(s64, f64, INT64_MIN, INT64_MAX, 0x1p63, 1ull << 63)
TO_INTEGER(u64, f64, 0, UINT64_MAX, 0x1p64, 1ull << 63)

// To 16 bits. What is wider than a float is first rounded to odd, which a second rounding survives.

static f32 rounded_to_odd(f64 x, f64 error) {
  f32 nearest = x;
  f64 rest = x == nearest ? error : x - nearest;
  if (!isfinite(x) || rest == 0) return nearest;
  return as_f32((f32_bits(nearest) - ((rest < 0) != (x < 0))) | 1);
}

static f32 fma_to_odd(f32 a, f32 b, f32 c) {
  f64 product = (f64)a * b, sum = product + c, part = sum - product;
  return rounded_to_odd(sum, (product - (sum - part)) + (c - part));
}

ONE_BY_ONE(odd_f32_from_f64, f32, rounded_to_odd(SCALAR(f64, 1), 0))
ONE_BY_ONE(odd_fma_f32, f32, fma_to_odd(SCALAR(f32, 1), SCALAR(f32, 2), SCALAR(f32, 3)))

// From the nearest number of a format, given as its bits and its value, to the one wanted.
static u32 directed(f32 x, u32 bits, f32 nearest, u32 rounding) {
  if (x != x || x == nearest) return bits;
  bool wants_larger = rounding == (x < 0 ? DOWN : UP), is_larger = fabsf(nearest) > fabsf(x);
  return bits + wants_larger - is_larger;
}

#define HALVES(type)                                                 \
  UNARY(f32_from_##type, f32, u32, from_##type(a))                   \
  UNARY(type##_from_f32, u32, f32, to_##type(a))                     \
  INLINE u32 directed_##type(f32 x, u32 rounding) {                  \
    return directed(x, to_##type(x), from_##type(to_##type(x)), rounding); \
  }                                                                  \
  ONE_BY_ONE(directed_##type##_from_f32, u32, directed_##type(SCALAR(f32, 1), in->mode))
HALVES(f16)
HALVES(bf16)

// Ties go away from zero.
UNARY(tf32_from_f32, u32, u32, (a & 0x7f800000) == 0x7f800000 ? a : (a + 0x1000) & ~0x1fffu)
