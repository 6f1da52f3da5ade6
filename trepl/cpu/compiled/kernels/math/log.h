// Logarithms and inverse hyperbolic functions.

// Beyond this, adding 1 to a number hardly changes its logarithm.
static const real F(log_large) = (word)1 << FRACTION_BITS;

// x = 2^n (1 + f), where sqrt(1/2) <= 1 + f < sqrt(2).
typedef struct {
  F(whole) n;
  real f;
} F(log_argument);

// Of x / 2^excess, for a positive normal x.
INLINE F(log_argument) F(reduce_normal)(real x, real excess) {
  const word least = F(to_bits)(F(sqrt_half)), moved = F(to_bits)(x) + (F(to_bits)(1) - least);
  const word biased = moved >> FRACTION_BITS, fraction = moved & (((word)1 << FRACTION_BITS) - 1);
  // Few vector units convert 64-bit integers, but all can put one in a number's low bits.
  const real shift = F(two_to)(FRACTION_BITS);
  const real n = F(from_bits)(F(to_bits)(shift) | biased) - (shift + EXPONENT_BIAS + excess);
  return (F(log_argument)){{n, biased - EXPONENT_BIAS}, F(from_bits)(least + fraction) - 1};
}

INLINE F(log_argument) F(reduce_for_log)(real x) {
  const int subnormal = x < F(two_to)(1 - EXPONENT_BIAS);
  const real normal = F(choose)(subnormal, x * F(two_to)(FRACTION_BITS), x);
  return F(reduce_normal)(normal, F(choose)(subnormal, FRACTION_BITS, 0));
}

// log(1 + f) - f. With s = f / (2 + f), 1 + f is (1 + s) / (1 - s) and 2 s is f - (1 - s) f^2 / 2.
INLINE real F(log_tail)(real f) {
  const real s = f / (2 + f), square = s * s, half_f2 = 0.5f * f * f;
  return F(mad)(s, F(mad)(square, POLYNOMIAL(log, square), half_f2), -half_f2);
}

// n log(2) + f + tail.
INLINE real F(sum_log)(real n, real f, real tail) {
  return F(mad)(n, F(log_2_high), f + F(mad)(n, F(log_2_low), tail));
}

// `result` if x is positive and finite, else what any logarithm of x is.
INLINE real F(log_or_special)(real x, real result) {
  const real not_positive = F(choose)(x == 0, -REAL_INFINITY, REAL_NAN);
  return F(choose)(x > 0, F(choose)(x < REAL_INFINITY, result, x), not_positive);
}

INLINE real F(log)(real x) {
  const F(log_argument) reduced = F(reduce_for_log)(x);
  return F(log_or_special)(x, F(sum_log)(reduced.n.value, reduced.f, F(log_tail)(reduced.f)));
}

// log(1 + f) (high + low) + rest.
INLINE real F(change_base)(real f, real high, real low, real rest) {
  return F(mad)(f, high, F(mad)(F(log_tail)(f), high, F(mad)(f, low, rest)));
}

INLINE real F(log2)(real x) {
  const F(log_argument) reduced = F(reduce_for_log)(x);
  const real fraction = F(change_base)(reduced.f, F(log2_e_high), F(log2_e_low), 0);
  return F(log_or_special)(x, reduced.n.value + fraction);
}

INLINE real F(log10)(real x) {
  const F(log_argument) reduced = F(reduce_for_log)(x);
  const real n = reduced.n.value;
  const real rest = F(change_base)(reduced.f, F(log10_e_high), F(log10_e_low), n * F(log10_2_low));
  return F(log_or_special)(x, F(mad)(n, F(log10_2_high), rest));
}

// log(sum + low) + doublings log(2), where `low` is what rounding took from the sum.
INLINE real F(corrected_log)(real sum, real low, real doublings) {
  const F(log_argument) reduced = F(reduce_normal)(sum, -doublings);
  const real scaled = low * F(two_to)(-reduced.n.bits);
  const real correction = F(mad)(-reduced.f, scaled, scaled);  // About scaled / (1 + f).
  const real tail = F(log_tail)(reduced.f) + F(choose)(sum < F(log_large), correction, 0);
  return F(sum_log)(reduced.n.value, reduced.f, tail);
}

INLINE real F(log1p)(real x) {
  const real sum = 1 + x;
  return F(log_or_special)(sum, F(copysign)(F(corrected_log)(sum, x - (sum - 1), 0), x));
}

// log(1 + a + b) for a, b >= 0. Where x is so large that they may have overflowed, log(2 x).
INLINE real F(inverse_hyperbolic)(real x, real a, real b) {
  const int large = x > F(log_large);
  const F(pair) both = F(exact_sum)(a, b);
  const real sum = 1 + both.high, low = both.high - (sum - 1) + both.low;
  return F(corrected_log)(F(choose)(large, x, sum), low, F(choose)(large, 1, 0));
}

INLINE real F(asinh)(real x) {
  const real a = F(fabs)(x), rest = a * a / (1 + F(sqrt)(F(mad)(a, a, 1)));
  return F(choose)(a < REAL_INFINITY, F(copysign)(F(inverse_hyperbolic)(a, a, rest), x), x);
}

INLINE real F(acosh)(real x) {
  const real t = x - 1, result = F(inverse_hyperbolic)(x, F(sqrt)(F(mad)(t, t, t + t)), t);
  return F(choose)(x >= 1, F(choose)(x < REAL_INFINITY, result, x), REAL_NAN);
}

INLINE real F(atanh)(real x) {
  const real a = F(fabs)(x), twice = a + a;
  const real result = 0.5f * F(inverse_hyperbolic)(0, twice, twice * a / (1 - a));
  return F(choose)(a <= 1, F(copysign)(F(choose)(a < 1, result, REAL_INFINITY), x), REAL_NAN);
}
