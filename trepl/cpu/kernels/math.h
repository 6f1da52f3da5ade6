// <math.h> for the compute type, under the names for double. The header itself is slow to compile.
// LIBMVEC says which functions glibc also has for whole vectors: 1 from 2.22 on, 2 from 2.35 on.

#if T_IS_FLOAT32
typedef float real;
#define MATH(name) name##f
#else
typedef double real;
#define MATH(name) name
#endif

#if LIBMVEC >= 1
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
#define exp expf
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
