// Exponentials.

#ifdef __FP_FAST_FMAF
#define MULTIPLY_ADD __builtin_fmaf
#else
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif

// Within 1 ulp. libmvec's falls back to scalar code for -inf, which fills a masked softmax.
INLINE float exp_float32(float x) {
  // Beyond these the result is 0 or infinite. An underflow would be slow, so 0 is chosen instead.
  const int underflows = x < -103.98f;
  const float bounded = underflows ? 0 : x > 89.0f ? 89.0f : x;
  // x = n log(2) + r. Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the low bits.
  const float rounded = MULTIPLY_ADD(bounded, 1.44269504f, 0x1.8p23f), n = rounded - 0x1.8p23f;
  const float r = MULTIPLY_ADD(n, 2.12194440e-4f, MULTIPLY_ADD(n, -0.693359375f, bounded));
  float series = MULTIPLY_ADD(r, 1.0f / 5040, 1.0f / 720);
  series = MULTIPLY_ADD(MULTIPLY_ADD(series, r, 1.0f / 120), r, 1.0f / 24);
  series = MULTIPLY_ADD(MULTIPLY_ADD(series, r, 1.0f / 6), r, 0.5f);
  series = MULTIPLY_ADD(MULTIPLY_ADD(series, r, 1), r, 1);
  // 2^n in two factors, since it may itself be too large or too small for a float.
  const int32_ whole = bits_of(rounded) - bits_of(0x1.8p23f), half = whole >> 1;
  const float scaled = series * float_of((uint32_)(half + 127) << 23);
  return underflows ? 0 : scaled * float_of((uint32_)(whole - half + 127) << 23);
}
