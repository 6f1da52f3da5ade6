// Angles from ratios, and the hypotenuse.

// quarters pi / 2 + high + low.
INLINE real F(add_quarter_turns)(real quarters, real high, real low) {
  const F(pair) head = F(exact_sum)(quarters * F(half_pi_high), high);
  return head.high + (head.low + F(mad)(quarters, F(half_pi_low), low));
}

// For 0 <= a <= 1: asin(a) up to 1/2, and beyond it acos(a), which is 2 asin(sqrt((1 - a) / 2)).
INLINE F(pair) F(asin_or_acos)(real a) {
  const real square = F(choose)(a > 0.5f, F(mad)(a, -0.5f, 0.5f), a * a);
  const real high = F(choose)(a > 0.5f, 2 * F(sqrt)(square), a);
  return (F(pair)){high, high * square * POLYNOMIAL(asin, square)};
}

INLINE real F(asin)(real x) {
  const real a = F(fabs)(x);
  const F(pair) angle = F(asin_or_acos)(a);
  const real complement = F(add_quarter_turns)(1, -angle.high, -angle.low);
  return F(copysign)(F(choose)(a > 0.5f, complement, angle.high + angle.low), x);
}

INLINE real F(acos)(real x) {
  const real a = F(fabs)(x), quarters = F(choose)(a > 0.5f, 1 - F(copysign)(1, x), 1);
  const F(pair) angle = F(asin_or_acos)(a);
  const word sign = F(to_bits)(F(choose)(a > 0.5f, x, -x));
  const real high = F(flip_sign)(angle.high, sign), low = F(flip_sign)(angle.low, sign);
  return F(fabs)(F(add_quarter_turns)(quarters, high, low));
}

// quarters pi / 2 + atan(t), for |t| <= 1.
INLINE real F(turned_atan)(real quarters, real t) {
  const real square = t * t;
  return F(add_quarter_turns)(quarters, t, t * square * POLYNOMIAL(atan, square));
}

INLINE real F(atan)(real x) {
  const real a = F(fabs)(x);
  return F(copysign)(F(turned_atan)(F(choose)(a > 1, 1, 0), F(choose)(a > 1, -1 / a, a)), x);
}

INLINE real F(atan2)(real y, real x) {
  const real rise = F(fabs)(y), run = F(fabs)(x), direction = F(copysign)(1, x);
  const int steep = rise > run;
  const real quotient = F(choose)(steep, -run, rise) / F(choose)(steep, rise, run);
  // Two zeros make a flat line and two infinities a diagonal, where their quotient is NaN.
  const real slope = F(choose)(rise == run, F(choose)(run == 0, 0, 1), quotient);
  return F(copysign)(F(turned_atan)(F(choose)(steep, 1, 1 - direction), slope * direction), y);
}

// Scaled by a power of two, so that the larger square neither overflows nor underflows.
INLINE real F(hypot)(real x, real y) {
  const real a = F(fabs)(x), b = F(fabs)(y), larger = F(at_least)(a, b), smaller = F(at_most)(b, a);
  const int limit = EXPONENT_BIAS / 3, shift = 2 * EXPONENT_BIAS / 3 + 4;
  const real if_small = F(choose)(larger < F(two_to)(-limit), F(two_to)(shift), 1);
  const real factor = F(choose)(larger > F(two_to)(limit), F(two_to)(-shift), if_small);
  const real inverse = F(from_bits)(2 * F(to_bits)(1) - F(to_bits)(factor));
  const real p = larger * factor, q = smaller * factor;
  const real result = F(fabs)(F(sqrt)(F(mad)(p, p, q * q)) * inverse);
  return F(choose)((a == REAL_INFINITY) | (b == REAL_INFINITY), REAL_INFINITY, result);
}
