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

// fraction 2^n, but 0 for x below `least` and infinite above `greatest`.
// Subnormal results are slow, and a masked softmax is full of very negative numbers. Vectors
// compute both sides of a selection, so for those the factors are masked to 0 as well.
INLINE real F(finish_exp)(real fraction, word n, real x, real least, real greatest) {
  const word keep = (F(to_bits)(x - least) >> (REAL_BITS - 1)) - 1;
  const real result = F(scale_by_biased)(fraction, (n + 2 * EXPONENT_BIAS) & keep);
  return F(choose)(x < least, 0, F(choose)(x > greatest, REAL_INFINITY, result));
}

// exp(x) / 2^halvings.
INLINE real F(scaled_exp)(real x, word halvings) {
  const F(exp_argument) reduced = F(reduce_for_exp)(x);
  const real fraction = 1 + (reduced.high + F(exp_tail)(reduced));
  return F(finish_exp)(fraction, reduced.n.bits - halvings, x, F(exp_underflow), F(exp_overflow));
}

INLINE real F(exp)(real x) { return F(scaled_exp)(x, 0); }

INLINE real F(exp2)(real x) {
  const F(whole) n = F(round_product)(x, 1);
  const real r = x - n.value, fraction = F(mad)(r, POLYNOMIAL(exp2, r), 1);
  return F(finish_exp)(fraction, n.bits, x, -(EXPONENT_BIAS + FRACTION_BITS), EXPONENT_BIAS + 1);
}

// Half of the result is computed, since 2^n may overflow before it does.
INLINE real F(expm1)(real x) {
  const real bounded = F(at_least)(F(at_most)(x, F(exp_overflow) - 1), -FRACTION_BITS);
  const F(exp_argument) reduced = F(reduce_for_exp)(bounded);
  const real power = F(two_to)(reduced.n.bits - 1);
  const real half = F(mad)(power, F(exp_tail)(reduced), F(mad)(power, reduced.high, power - 0.5f));
  return F(choose)(F(fabs)(x) < F(two_to)(-FRACTION_BITS - 2), x, half + half);
}

INLINE real F(cosh)(real x) {
  const real half = F(scaled_exp)(F(fabs)(x), 1);
  return half + 0.25f / half;
}

// With |x| = n log(2) + r and u = 4^-n, this is 2^(n - 1) ((1 - u) cosh(r) + (1 + u) sinh(r)),
// which hardly cancels. cosh(r) and sinh(r) are the even and the odd terms of exp(r).
INLINE real F(sinh)(real x) {
  const real a = F(at_most)(F(fabs)(x), F(exp_overflow));
  const F(exp_argument) reduced = F(reduce_for_exp)(a);
  const real r = reduced.high + reduced.low, square = r * r;
  const int count = COUNT_OF_TERMS(F(exp_terms));
  const real cosh_tail = square * F(alternate_terms)(square, F(exp_terms), count);
  const real odd = F(alternate_terms)(square, F(exp_terms) + 1, count - 1);
  const real sinh_tail = F(mad)(square * r, odd, reduced.low);
  const real u = F(choose)(a < FRACTION_BITS, F(two_to)(-2 * reduced.n.bits), 0);
  const real tail = F(mad)(1 - u, cosh_tail, (1 + u) * sinh_tail);
  return F(copysign)(F(scale)(F(mad)(1 + u, reduced.high, tail) + (1 - u), reduced.n.bits - 1), x);
}

INLINE real F(tanh)(real x) {
  const real a = F(at_most)(F(fabs)(x), FRACTION_BITS), square = a * a;
  const real near_zero = F(mad)(a * square, POLYNOMIAL(tanh, square), a);
  const F(exp_argument) reduced = F(reduce_for_exp)(a + a);
  const real power = F(two_to)(reduced.n.bits);
  const real exp_plus_one = F(mad)(power, reduced.high + F(exp_tail)(reduced), power + 1);
  return F(copysign)(F(choose)(a < 0.625f, near_zero, 1 - 2 / exp_plus_one), x);
}
