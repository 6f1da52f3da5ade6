// <math.h> for the compute type, under the names for double. The header itself is slow to compile.
// LIBMVEC says which functions glibc also has for whole vectors: 1 from 2.22 on, 2 from 2.35 on.

#if T_IS_FLOAT32
typedef float real;
#define MATH(name) name##f
#else
typedef double real;
#define MATH(name) name
#endif

#if LIBMVEC >= 1 && !defined(__clang__)
#define FIRST_VECTORS __attribute__((simd("notinbranch"), const))
#else
#define FIRST_VECTORS
#endif
#if LIBMVEC >= 2
#define LATER_VECTORS FIRST_VECTORS
#else
#define LATER_VECTORS
#endif

// The declaration keeps its libm name, so the compiler still knows it as a builtin.
#define UNARY(name, vectors) vectors real MATH(name)(real);
#define BINARY(name, vectors) vectors real MATH(name)(real, real);

UNARY(cos, FIRST_VECTORS) UNARY(exp, FIRST_VECTORS) UNARY(log, FIRST_VECTORS)
UNARY(sin, FIRST_VECTORS) BINARY(pow, FIRST_VECTORS)

UNARY(acos, LATER_VECTORS) UNARY(acosh, LATER_VECTORS) UNARY(asin, LATER_VECTORS)
UNARY(asinh, LATER_VECTORS) UNARY(atan, LATER_VECTORS) UNARY(atanh, LATER_VECTORS)
UNARY(cosh, LATER_VECTORS) UNARY(erf, LATER_VECTORS) UNARY(erfc, LATER_VECTORS)
UNARY(exp2, LATER_VECTORS) UNARY(expm1, LATER_VECTORS) UNARY(log10, LATER_VECTORS)
UNARY(log1p, LATER_VECTORS) UNARY(log2, LATER_VECTORS) UNARY(sinh, LATER_VECTORS)
UNARY(tan, LATER_VECTORS) UNARY(tanh, LATER_VECTORS)
BINARY(atan2, LATER_VECTORS) BINARY(hypot, LATER_VECTORS)

UNARY(ceil, ) UNARY(fabs, ) UNARY(floor, ) UNARY(lgamma, ) UNARY(rint, ) UNARY(sqrt, )
UNARY(trunc, ) BINARY(copysign, ) BINARY(fmod, ) BINARY(nextafter, )

#ifdef __FP_FAST_FMAF
#define MULTIPLY_ADD __builtin_fmaf
#else
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#endif

// Within 1 ulp. libmvec's falls back to scalar code for -inf, which fills a masked softmax.
INLINE float inline_exp(float x) {
  // Beyond these the result is 0 or infinite. An underflow would be slow, so 0 is chosen instead.
  const int vanishes = x < -103.98f;
  const float bounded = vanishes ? 0 : x > 89.0f ? 89.0f : x;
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
  return vanishes ? 0 : scaled * float_of((uint32_)(whole - half + 127) << 23);
}

#if T_IS_FLOAT32
#define acos acosf
#define acosh acoshf
#define asin asinf
#define asinh asinhf
#define atan atanf
#define atan2 atan2f
#define atanh atanhf
#define ceil ceilf
#define copysign copysignf
#define cos cosf
#define cosh coshf
#define erf erff
#define erfc erfcf
#define exp inline_exp
#define exp2 exp2f
#define expm1 expm1f
#define fabs fabsf
#define floor floorf
#define fmod fmodf
#define hypot hypotf
#define lgamma lgammaf
#define log logf
#define log10 log10f
#define log1p log1pf
#define log2 log2f
#define nextafter nextafterf
#define pow powf
#define rint rintf
#define sin sinf
#define sinh sinhf
#define sqrt sqrtf
#define tan tanf
#define tanh tanhf
#define trunc truncf
#endif
