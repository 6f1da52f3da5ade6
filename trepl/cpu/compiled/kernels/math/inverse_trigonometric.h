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

// quarters pi / 2 + atan(t), for |t| <= 1/2.
INLINE real F(turned_atan)(real quarters, real t) {
  const real square = t * t;
  return F(add_quarter_turns)(quarters, t, t * square * POLYNOMIAL(atan, square));
}

// The angle is measured from the nearest of the two axes and the diagonal.
INLINE real F(atan)(real x) {
  const real a = F(fabs)(x);
  const int flat = a < 0.5f, steep = a > 2;
  const real top = F(choose)(flat, a, F(choose)(steep, -1, a - 1));
  const real bottom = F(choose)(flat, 1, F(choose)(steep, a, a + 1));
  const real quarters = F(choose)(flat, 0, F(choose)(steep, 1, 0.5f));
  return F(copysign)(F(turned_atan)(quarters, top / bottom), x);
}

// Likewise, in the first octant, which is then mirrored in the diagonal and in the vertical.
INLINE real F(atan2)(real y, real x) {
  const int steep = F(fabs)(y) > F(fabs)(x);
  const real rise = F(fabs)(F(choose)(steep, x, y)), run = F(fabs)(F(choose)(steep, y, x));
  const int diagonal = (rise > run - rise) | ((rise == run) & (run > 0));
  const real factor = F(choose)(run > 1, 0.5f, 1);  // The sum must not overflow.
  const real top = F(choose)(diagonal, (rise - run) * factor, rise);
  const real bottom = F(choose)(diagonal, F(mad)(rise, factor, run * factor), run);
  const real t = F(choose)(rise == run, 0, top / bottom);  // Also for two zeros or infinities.
  const real facing = F(copysign)(1, x), mirror = F(choose)(steep, -facing, facing);
  const real axis = F(choose)(steep, 1, 1 - facing);
  const real quarters = F(mad)(mirror, F(choose)(diagonal, 0.5f, 0), axis);
  return F(copysign)(F(turned_atan)(quarters, t * mirror), y);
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
