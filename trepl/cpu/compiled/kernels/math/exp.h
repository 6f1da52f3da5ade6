// Exponentials and hyperbolic functions.

// x = n log(2) + high + low, where `high` is exact and |high + low| <= log(2) / 2.
typedef struct {
  F(whole) n;
  real high, low;
} F(exp_argument);

INLINE F(exp_argument) F(reduce_for_exp)(real x) {
  const F(whole) n = F(round_product)(x, F(log2_e_high));
  return (F(exp_argument)){n, F(mad)(n.value, -F(log_2_high), x), n.value * -F(log_2_low)};
}

// exp(high + low) - 1 - high.
INLINE real F(exp_tail)(F(exp_argument) x) {
  const real r = x.high + x.low;
  return F(mad)(r * r, POLYNOMIAL(exp, r), x.low);
}

// exp(x) where that is finite and not 0.
INLINE real F(exp_in_range)(real x) {
  const F(exp_argument) reduced = F(reduce_for_exp)(x);
  return F(scale)(1 + (reduced.high + F(exp_tail)(reduced)), reduced.n.bits);
}

// Arithmetic that underflows is slow, and -inf fills a masked softmax: 0 is chosen, not computed.
INLINE real F(exp)(real x) {
  const int vanishes = x < F(exp_underflow);
  const real bounded = F(choose)(vanishes, 0, F(at_most)(x, F(exp_overflow)));
  return F(choose)(vanishes, 0, F(exp_in_range)(bounded));
}

INLINE real F(exp2)(real x) {
  const int vanishes = x <= -(EXPONENT_BIAS + FRACTION_BITS);
  const real bounded = F(choose)(vanishes, 0, F(at_most)(x, EXPONENT_BIAS + 1));
  const F(whole) n = F(round_product)(bounded, 1);
  const real r = bounded - n.value;
  return F(choose)(vanishes, 0, F(scale)(F(mad)(r, POLYNOMIAL(exp2, r), 1), n.bits));
}

// Half of the result is computed, since 2^n may overflow before it does.
INLINE real F(expm1)(real x) {
  const real bounded = F(at_least)(F(at_most)(x, F(exp_overflow) - 1), -FRACTION_BITS);
  const F(exp_argument) reduced = F(reduce_for_exp)(bounded);
  const real power = F(two_to)(reduced.n.bits - 1);
  const real half = F(mad)(power, F(exp_tail)(reduced), F(mad)(power, reduced.high, power - 0.5f));
  return F(choose)(F(fabs)(x) < F(two_to)(-FRACTION_BITS - 2), x, half + half);
}

// (exp(x) + sign exp(-x)) / 2 for x >= 0. With x = n log(2) + r and u = sign 4^-n, that is
// 2^(n - 1) ((1 + u) cosh(r) + (1 - u) sinh(r)), which needs no division and hardly cancels.
INLINE real F(hyperbolic)(real x, real sign) {
  const F(exp_argument) reduced = F(reduce_for_exp)(F(at_most)(x, F(exp_overflow)));
  const real r = reduced.high + reduced.low, square = r * r;
  const int count = COUNT_OF_TERMS(F(exp_terms));
  const real cosh_tail = square * F(alternate_terms)(square, F(exp_terms), count);
  const real odd = F(alternate_terms)(square, F(exp_terms) + 1, count - 1);
  const real sinh_tail = F(mad)(square * r, odd, reduced.low);
  const real u = F(choose)(x < FRACTION_BITS, sign * F(two_to)(-2 * reduced.n.bits), 0);
  const real tail = F(mad)(1 + u, cosh_tail, (1 - u) * sinh_tail);
  return F(scale)(F(mad)(1 - u, reduced.high, tail) + (1 + u), reduced.n.bits - 1);
}

INLINE real F(cosh)(real x) { return F(hyperbolic)(F(fabs)(x), 1); }

INLINE real F(sinh)(real x) {
  const real a = F(fabs)(x);
  return F(copysign)(F(choose)(a < F(two_to)(-FRACTION_BITS), a, F(hyperbolic)(a, -1)), x);
}

INLINE real F(tanh)(real x) {
  const real a = F(at_most)(F(fabs)(x), FRACTION_BITS), square = a * a;
  const real near_zero = F(mad)(a * square, POLYNOMIAL(tanh, square), a);
  const F(exp_argument) reduced = F(reduce_for_exp)(a + a);
  const real power = F(two_to)(reduced.n.bits);
  const real exp_plus_one = F(mad)(power, reduced.high + F(exp_tail)(reduced), power + 1);
  return F(copysign)(F(choose)(a < 0.625f, near_zero, 1 - 2 / exp_plus_one), x);
}
