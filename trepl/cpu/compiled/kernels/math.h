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
#define SIMD_2_22 __attribute__((simd("notinbranch"), const))
#else
#define SIMD_2_22
#endif
#if LIBMVEC >= 2
#define SIMD_2_35 SIMD_2_22
#else
#define SIMD_2_35
#endif

// The declaration keeps its libm name, so the compiler still knows it as a builtin.
#define UNARY(name, vectors) vectors real MATH(name)(real);
#define BINARY(name, vectors) vectors real MATH(name)(real, real);

UNARY(cos, SIMD_2_22) UNARY(exp, SIMD_2_22) UNARY(log, SIMD_2_22)
UNARY(sin, SIMD_2_22) BINARY(pow, SIMD_2_22)

UNARY(acos, SIMD_2_35) UNARY(acosh, SIMD_2_35) UNARY(asin, SIMD_2_35)
UNARY(asinh, SIMD_2_35) UNARY(atan, SIMD_2_35) UNARY(atanh, SIMD_2_35)
UNARY(cosh, SIMD_2_35) UNARY(erf, SIMD_2_35) UNARY(erfc, SIMD_2_35)
UNARY(exp2, SIMD_2_35) UNARY(expm1, SIMD_2_35) UNARY(log10, SIMD_2_35)
UNARY(log1p, SIMD_2_35) UNARY(log2, SIMD_2_35) UNARY(sinh, SIMD_2_35)
UNARY(tan, SIMD_2_35) UNARY(tanh, SIMD_2_35)
BINARY(atan2, SIMD_2_35) BINARY(hypot, SIMD_2_35)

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
