// Powers, as exp(y log|x|). The logarithm needs more bits than the type has.

#define POLYNOMIAL_FLOAT64(terms, x) polynomial_float64(x, terms, COUNT_OF_TERMS(terms))

INLINE float pow_magnitude_float32(float a, float y) {
  const log_argument_float32 reduced = reduce_for_log_float32(a);
  const double f = reduced.f, s = f / (2 + f);
  const double n = log_or_special_float32(a, reduced.n.value);
  const double t = y * mad_float64(s, POLYNOMIAL_FLOAT64(wide_log2_terms, s * s), n);
  const double bounded = at_least_float64(at_most_float64(t, 200), -200);
  const whole_float64 whole = round_product_float64(bounded, 1);
  const double r = bounded - whole.value;
  const double fraction = mad_float64(r, POLYNOMIAL_FLOAT64(wide_exp2_terms, r), 1);
  return (float)(fraction * two_to_float64(whole.bits));
}

// log(a) to about 65 bits: n log(2) + 2 s + 2 s^3 / 3 in pairs, and the series' rest in one double.
INLINE pair_float64 long_log(double a) {
  const log_argument_float64 reduced = reduce_for_log_float64(a);
  const double n = reduced.n.value, f = reduced.f, inverse = 1 / (2 + f), s = f * inverse;
  const double s_low = cancel_float64(-s, f, f - 2 * s) * inverse;
  const pair_float64 s2 = exact_product_float64(s, s), s3 = exact_product_float64(s2.high, s);
  const pair_float64 cubic = exact_product_float64(s3.high, two_thirds_high_float64);
  const double series = s2.high * POLYNOMIAL_FLOAT64(pow_log_terms_float64, s2.high);
  double low = mad_float64(2 * s_low, mad_float64(s2.high, s2.high, s2.high) + 1, cubic.low);
  low = mad_float64(mad_float64(s2.low, s, s3.low), two_thirds_high_float64, low);
  low = mad_float64(s3.high, series + two_thirds_low_float64, low);
  low = mad_float64(n, log_2_low_float64, low);
  const pair_float64 first = exact_sum_float64(n * log_2_high_float64, 2 * s);
  const pair_float64 second = exact_sum_float64(first.high, cubic.high);
  return exact_sum_float64(second.high, first.low + second.low + low);
}

INLINE double pow_magnitude_float64(double a, double y) {
  const pair_float64 log_a = long_log(a);
  const pair_float64 t = exact_product_float64(y, log_or_special_float64(a, log_a.high));
  const int in_range = fabs_float64(t.high) < 746;
  exp_argument_float64 reduced = reduce_for_exp_float64(choose_float64(in_range, t.high, 0));
  reduced.low += choose_float64(in_range, mad_float64(y, log_a.low, t.low), 0);
  // Rounded only once, so that a power that a double can hold comes out exactly.
  const pair_float64 head = exact_sum_float64(1, reduced.high);
  const double fraction = head.high + (head.low + exp_tail_float64(reduced));
  const double beyond = choose_float64(t.high < 0, 0, t.high * __builtin_inf());
  return choose_float64(in_range, scale_float64(fraction, reduced.n.bits), beyond);
}

// C's table of special cases, around |x|^y. That is NaN for 0 times infinity, where 1 is due.
// From `all_whole` on every number is whole, and below it adding that much rounds to one.
#define DEFINE_POW(real, type, all_whole)                                                     \
  INLINE int is_whole_##type(real a) {                                                        \
    return (a >= all_whole) | (a + all_whole - all_whole == a);                               \
  }                                                                                           \
  INLINE real pow_##type(real x, real y) {                                                    \
    const real a = fabs_##type(x), b = fabs_##type(y), power = pow_magnitude_##type(a, y);    \
    const real instead = choose_##type((a == 1) | (y == 0), 1, FLOAT_NAN);                    \
    const real size = choose_##type(power == power, power, instead);                          \
    const real whole = choose_##type(is_whole_##type(b / 2), size, copysign_##type(size, x)); \
    const real fractional = choose_##type((x < 0) & (a < FLOAT_INFINITY), FLOAT_NAN, size);   \
    return choose_##type(is_whole_##type(b), whole, fractional);                              \
  }

DEFINE_POW(float, float32, 0x1p23f)
DEFINE_POW(double, float64, 0x1p52)

#undef DEFINE_POW
#undef POLYNOMIAL_FLOAT64
