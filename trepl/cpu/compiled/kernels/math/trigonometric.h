// Sine, cosine and tangent.

// For an angle of quarters pi / 2 + r, the sine and cosine of r.
typedef struct {
  word quarters;
  F(pair) sine, cosine;
} F(angle);

// For 0 <= a < angle_limit, by Cody and Waite's reduction. Its first step is exact.
INLINE F(angle) F(reduce_angle)(real a) {
  const F(whole) n = F(round_product)(a, F(two_over_pi));
  const F(pair) middle = F(exact_product)(n.value, -F(half_pi_low));
  const F(pair) rest = F(exact_sum)(F(cancel)(n.value, -F(half_pi_high), a), middle.high);
  const real r = rest.high, low = F(mad)(n.value, -F(half_pi_lowest), middle.low) + rest.low;
  const real square = r * r;
  const F(pair) head = F(exact_sum)(1, -0.5f * square);
  const real sine_tail = F(mad)(r * square, POLYNOMIAL(sin, square), low * head.high);
  const real cosine_low = F(mad)(-r, low, head.low);
  const real cosine_tail = F(mad)(square * square, POLYNOMIAL(cos, square), cosine_low);
  return (F(angle)){n.bits, {r, sine_tail}, {head.high, cosine_tail}};
}

// sin(quarters pi / 2 + r), from the sine and cosine of r.
INLINE real F(turn)(word quarters, real sine, real cosine) {
  return F(flip_sign)(F(choose_if_odd)(quarters, cosine, sine), quarters << (REAL_BITS - 2));
}

// sin(a + more_quarters pi / 2). float32 does without the low parts, for half an ulp more.
INLINE real F(turned_sin)(real a, word more_quarters) {
#if REAL_BITS == 32
  const F(whole) n = F(round_product)(a, F(two_over_pi));
  const real rest = F(cancel)(n.value, -F(half_pi_low), F(cancel)(n.value, -F(half_pi_high), a));
  const real r = F(mad)(n.value, -F(half_pi_lowest), rest), square = r * r;
  const real cosine = F(mad)(square, F(mad)(square, POLYNOMIAL(cos, square), -0.5f), 1);
  return F(turn)(n.bits + more_quarters, F(mad)(r * square, POLYNOMIAL(sin, square), r), cosine);
#else
  const F(angle) angle = F(reduce_angle)(a);
  const real sine = angle.sine.high + angle.sine.low, cosine = angle.cosine.high + angle.cosine.low;
  return F(turn)(angle.quarters + more_quarters, sine, cosine);
#endif
}

INLINE real F(sin)(real x) {
  const real a = F(fabs)(x);
  return F(flip_sign)(F(mend_huge_angle)(a, F(turned_sin)(a, 0), LIBM_SIN), F(to_bits)(x));
}

INLINE real F(cos)(real x) {
  const real a = F(fabs)(x);
  return F(mend_huge_angle)(a, F(turned_sin)(a, 1), LIBM_COS);
}

// The quotient of the two pairs, corrected by its remainder.
INLINE real F(tan)(real x) {
  const real a = F(fabs)(x);
  const F(angle) angle = F(reduce_angle)(a);
  const F(pair) sine = F(exact_sum)(angle.sine.high, angle.sine.low);
  const F(pair) cosine = F(exact_sum)(angle.cosine.high, angle.cosine.low);
  const word n = angle.quarters;
  const real top = F(choose_if_odd)(n, -cosine.high, sine.high);
  const real bottom = F(choose_if_odd)(n, sine.high, cosine.high);
  const real top_low = F(choose_if_odd)(n, -cosine.low, sine.low);
  const real bottom_low = F(choose_if_odd)(n, sine.low, cosine.low);
  const real inverse = 1 / bottom, quotient = top * inverse;
  const real remainder = F(cancel)(-quotient, bottom, top) + F(mad)(-quotient, bottom_low, top_low);
  const real usual = F(mad)(remainder, inverse, quotient);
  return F(flip_sign)(F(mend_huge_angle)(a, usual, LIBM_TAN), F(to_bits)(x));
}
