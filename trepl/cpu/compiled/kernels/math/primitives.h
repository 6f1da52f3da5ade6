// What the functions are made of: bits, selections, exact sums and products, and polynomials.

INLINE word F(to_bits)(real x) { return (union { real value; word bits; }){x}.bits; }
INLINE real F(from_bits)(word bits) { return (union { word bits; real value; }){bits}.value; }
INLINE real F(two_to)(word n) { return F(from_bits)((n + EXPONENT_BIAS) << FRACTION_BITS); }

INLINE real F(blend)(word mask, real yes, real no) {
  return F(from_bits)((F(to_bits)(yes) & mask) | (F(to_bits)(no) & ~mask));
}

// Given `?:`, GCC specialises the code that follows for each constant it might yield. In a long
// formula it then cannot remove the branches again. SSE2 makes no 64-bit integer masks, though.
INLINE real F(choose)(int condition, real yes, real no) {
#if REAL_BITS == 64 && defined(__x86_64__) && !defined(__SSE4_2__)
  return condition ? yes : no;
#else
  return F(blend)(-(word)condition, yes, no);
#endif
}

// GCC 14 would turn the mask -(n & 1) into a cast to bool, which it cannot vectorise.
INLINE real F(choose_if_odd)(word n, real yes, real no) { return F(blend)((n & 1) - 1, no, yes); }

// A NaN passes through these two.
INLINE real F(at_most)(real x, real limit) { return F(choose)(limit < x, limit, x); }
INLINE real F(at_least)(real x, real limit) { return F(choose)(limit > x, limit, x); }

// x, negated if the top bit of `sign` is set.
INLINE real F(flip_sign)(real x, word sign) {
  return F(from_bits)(F(to_bits)(x) ^ (sign & F(to_bits)(-0.0f)));
}

// An unevaluated sum, with about twice the precision.
typedef struct {
  real high, low;
} F(pair);

// a + b exactly, if a is zero or has the greater exponent.
INLINE F(pair) F(exact_sum)(real a, real b) {
  const real high = a + b;
  return (F(pair)){high, (a - high) + b};
}

// `mad` is a b + c. `cancel` is the same where the two nearly cancel, and the product's low bits
// count. Without the instruction, the C library's fma would be some fifty times slower.
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
INLINE real F(mad)(real a, real b, real c) { return REAL_FMA(a, b, c); }
INLINE real F(cancel)(real a, real b, real c) { return REAL_FMA(a, b, c); }
#else
INLINE real F(mad)(real a, real b, real c) { return a * b + c; }

INLINE real F(high_half)(real x) {
  const word unit = (word)1 << (FRACTION_BITS / 2 + 1);
  return F(from_bits)((F(to_bits)(x) + unit / 2) & -unit);
}

// Dekker's product: those of the halves are exact.
INLINE real F(cancel)(real a, real b, real c) {
  const real a1 = F(high_half)(a), a2 = a - a1, b1 = F(high_half)(b), b2 = b - b1, product = a * b;
  return (product + c) + (a1 * b1 - product + a1 * b2 + a2 * b1 + a2 * b2);
}
#endif

INLINE F(pair) F(exact_product)(real a, real b) {
  const real high = a * b;
  return (F(pair)){high, F(cancel)(a, b, -high)};
}

// A whole number in both forms. Only the low half of `bits` means anything.
typedef struct {
  real value;
  word bits;
} F(whole);

// The whole number nearest to a b. Next to `shift`, numbers lie 1 apart: the addition rounds.
INLINE F(whole) F(round_product)(real a, real b) {
  const real shift = 1.5f * F(two_to)(FRACTION_BITS), shifted = F(mad)(a, b, shift);
  return (F(whole)){shifted - shift, F(to_bits)(shifted)};
}

// x 2^(biased - 2 EXPONENT_BIAS), in two factors, since that power may itself be out of range.
INLINE real F(scale_by_biased)(real x, word biased) {
  const word half = biased >> 1;
  return x * F(from_bits)(half << FRACTION_BITS) * F(from_bits)((biased - half) << FRACTION_BITS);
}

INLINE real F(scale)(real x, word n) { return F(scale_by_biased)(x, n + 2 * EXPONENT_BIAS); }

#define COUNT_OF_TERMS(terms) ((int)(sizeof(terms) / sizeof *(terms)))

// Horner's rule on every other term.
INLINE real F(alternate_terms)(real square, const real *terms, int count) {
  const int last = (count - 1) / 2;
  real sum = terms[2 * last];
#ifndef __clang__  // It unrolls by itself, and with the pragma it would not vectorise the caller.
#pragma GCC unroll 16
#endif
  for (int k = last - 1; k >= 0; k--) sum = F(mad)(sum, square, terms[2 * k]);
  return sum;
}

// Two chains halve the latency. The constant term comes last, so that it is rounded only once.
INLINE real F(polynomial)(real x, const real *terms, int count) {
  if (count == 3) return F(mad)(F(mad)(terms[2], x, terms[1]), x, terms[0]);
  const real odd = F(alternate_terms)(x * x, terms + 1, count - 1);
  const real even = F(alternate_terms)(x * x, terms + 2, count - 2);
  return F(mad)(F(mad)(even, x, odd), x, terms[0]);
}
