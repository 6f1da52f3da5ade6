// The error function and its complement.

// A polynomial follows the fourth root of erfc far better than erfc, and costs less than exp.
INLINE real F(erf)(real x) {
  const real a = F(at_most)(F(fabs)(x), F(erf_limit));
  const real near_zero = F(mad)(a, POLYNOMIAL(erf, a * a), a);
  const real root = POLYNOMIAL(erf_tail, a - 1), square = root * root;
  return F(copysign)(F(choose)(a < 1, near_zero, F(mad)(-square, square, 1)), x);
}

// For 1/2 <= a <= erfc_limit, in Shepherd and Laframboise's form: exp(-a^2) (1 + p) / (1 + 2 a).
INLINE real F(erfc_far)(real a) {
  const real p = POLYNOMIAL(erfc, (a - F(erfc_pivot)) / (a + F(erfc_pivot)));
  const F(pair) square = F(exact_product)(a, a);
  F(exp_argument) reduced = F(reduce_for_exp)(-square.high);
  reduced.low -= square.low;
  // The numerator stays 1 + w, and the quotient is corrected by its remainder.
  const real e = reduced.high + F(exp_tail)(reduced), w = F(mad)(p, e, p) + e;
  const real inverse = 1 / (1 + 2 * a), quotient = F(mad)(w, inverse, inverse);
  const F(pair) rest = F(exact_sum)(1, -quotient);
  const real remainder = F(cancel)(quotient, -2 * a, rest.high) + w + rest.low;
  return F(scale)(F(mad)(remainder, inverse, quotient), reduced.n.bits);
}

INLINE real F(erfc)(real x) {
  const real a = F(fabs)(x);
  const int vanishes = a > F(erfc_limit);
  const real far = F(choose)(vanishes, 0, F(erfc_far)(F(choose)(vanishes, 1, a)));
  const real near_zero = 1 - F(mad)(x, POLYNOMIAL(erf, x * x), x);
  return F(fabs)(F(choose)(a < 0.5f, near_zero, F(choose)(x < 0, 2 - far, far)));
}
