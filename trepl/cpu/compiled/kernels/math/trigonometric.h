// Sine, cosine and tangent, for arguments of any size.

// sin(a + pi phase) for a float32 a >= 0 and a phase of 0 or 1/2, to about 32 bits.
// A large a is a multiple of a large power of two, so the leading bits of 1 / pi would only add
// whole turns. Dropping them keeps a / pi under 2^50, where two doubles give its fraction.
INLINE double wide_sin(double a, double phase) {
  double high = inverse_pi[0][0], low = inverse_pi[0][1];
#pragma GCC unroll 3
  for (int k = 1; k <= 3; k++) {
    const int beyond = a >= two_to_float64(24 + 26 * k);
    high = choose_float64(beyond, inverse_pi[k][0], high);
    low = choose_float64(beyond, inverse_pi[k][1], low);
  }
  const whole_float64 n = round_product_float64(mad_float64(a, high, phase), 1);
  const double r = mad_float64(a, low, cancel_float64(a, high, phase - n.value));
  return flip_sign_float64(r * POLYNOMIAL_FLOAT64(wide_sin_terms, r * r), n.bits << 63);
}

INLINE float odd_or_nan(float x, float result) {
  return choose_float32(result == result, flip_sign_float32(result, bits_of(x)), FLOAT_NAN);
}

INLINE float sin_float32(float x) { return odd_or_nan(x, (float)wide_sin(fabs_float32(x), 0)); }
INLINE float cos_float32(float x) { return odd_or_nan(0, (float)wide_sin(fabs_float32(x), 0.5)); }

INLINE float tan_float32(float x) {
  const double a = fabs_float32(x);
  return odd_or_nan(x, (float)(wide_sin(a, 0) / wide_sin(a, 0.5)));
}

// For a = quarters pi / 2 + r, the sine and cosine of r.
typedef struct {
  uint64_ quarters;
  pair_float64 sine, cosine;
} reduced_angle;

// For 0 <= a < 2^23, by Cody and Waite's reduction: the first two steps are exact.
INLINE reduced_angle reduce_angle(double a) {
  const whole_float64 n = round_product_float64(a, two_over_pi_float64);
  const double first = mad_float64(n.value, -half_pi_parts[0], a);
  const double second = mad_float64(n.value, -half_pi_parts[1], first);
  const pair_float64 third = exact_sum_float64(second, n.value * -half_pi_parts[2]);
  const double r = third.high, low = mad_float64(n.value, -half_pi_parts[3], third.low);
  const double r2 = r * r;
  const pair_float64 head = exact_sum_float64(1, -0.5 * r2);
  const double odd = POLYNOMIAL_FLOAT64(sin_terms_float64, r2);
  const double even = POLYNOMIAL_FLOAT64(cos_terms_float64, r2);
  const double sine_tail = mad_float64(r * r2, odd, low * head.high);
  const double cosine_tail = mad_float64(r2 * r2, even, mad_float64(-r, low, head.low));
  return (reduced_angle){n.bits, {r, sine_tail}, {head.high, cosine_tail}};
}

// Whether the angle is nearer to the vertical. Not all vector units compare 64-bit integers.
INLINE int is_steep(uint64_ quarters) { return flip_sign_float64(1, quarters << 63) < 0; }

INLINE double turned_sin(double a, uint64_ more_quarters) {
  const reduced_angle angle = reduce_angle(a);
  const uint64_ quarters = angle.quarters + more_quarters;
  const double sine = angle.sine.high + angle.sine.low, cosine = angle.cosine.high + angle.cosine.low;
  return flip_sign_float64(choose_float64(is_steep(quarters), cosine, sine), quarters << 62);
}

INLINE double moderate_sin(double x) {
  return flip_sign_float64(turned_sin(fabs_float64(x), 0), to_bits_float64(x));
}

INLINE double moderate_cos(double x) { return turned_sin(fabs_float64(x), 1); }

INLINE pair_float64 choose_pair(int condition, pair_float64 yes, pair_float64 no) {
  const double high = choose_float64(condition, yes.high, no.high);
  return exact_sum_float64(high, choose_float64(condition, yes.low, no.low));
}

INLINE double moderate_tan(double x) {
  const reduced_angle angle = reduce_angle(fabs_float64(x));
  const pair_float64 top = choose_pair(is_steep(angle.quarters), angle.cosine, angle.sine);
  const pair_float64 bottom = choose_pair(is_steep(angle.quarters), angle.sine, angle.cosine);
  const double inverse = 1 / bottom.high, quotient = top.high * inverse;
  const double low = mad_float64(-quotient, bottom.low, top.low);
  const double remainder = cancel_float64(-quotient, bottom.high, top.high) + low;
  const uint64_ sign = to_bits_float64(x) ^ angle.quarters << 63;
  return flip_sign_float64(mad_float64(remainder, inverse, quotient), sign);
}

// Larger arguments would need a thousand bits of pi, and go to the C library. The branch lives in
// a function that the compiler clones for whole vectors, so the loop around it still vectorises.
#define WITH_LIBM_FOR_HUGE(name)                                                           \
  _Pragma("omp declare simd notinbranch") __attribute__((const, noinline, unused))         \
  static double mend_##name(double x, double moderate) {                                   \
    return __builtin_expect(fabs_float64(x) < 0x1p23, 1) ? moderate : libm_##name(x);      \
  }                                                                                        \
  INLINE double name##_float64(double x) { return mend_##name(x, moderate_##name(x)); }

WITH_LIBM_FOR_HUGE(sin)
WITH_LIBM_FOR_HUGE(cos)
WITH_LIBM_FOR_HUGE(tan)

#undef WITH_LIBM_FOR_HUGE
