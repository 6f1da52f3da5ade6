// The functions of <math.h>, as NAME_float32 and NAME_float64. Follows types.h.

#ifndef TREPL_MATH_H
#define TREPL_MATH_H

#include "math/exp.h"

#define UNARY_FOR(T, name, f) INLINE T name(T x) { return f(x); }
#define BINARY_FOR(T, name, f) INLINE T name(T x, T y) { return f(x, y); }
#define FROM_LIBM(arity, name) \
  arity##_FOR(float, name##_float32, __builtin_##name##f) arity##_FOR(double, name##_float64, __builtin_##name)

UNARY_FOR(double, exp_float64, __builtin_exp)
FROM_LIBM(UNARY, acos)
FROM_LIBM(UNARY, acosh)
FROM_LIBM(UNARY, asin)
FROM_LIBM(UNARY, asinh)
FROM_LIBM(UNARY, atan)
FROM_LIBM(BINARY, atan2)
FROM_LIBM(UNARY, atanh)
FROM_LIBM(UNARY, ceil)
FROM_LIBM(BINARY, copysign)
FROM_LIBM(UNARY, cos)
FROM_LIBM(UNARY, cosh)
FROM_LIBM(UNARY, erf)
FROM_LIBM(UNARY, erfc)
FROM_LIBM(UNARY, exp2)
FROM_LIBM(UNARY, expm1)
FROM_LIBM(UNARY, fabs)
FROM_LIBM(UNARY, floor)
FROM_LIBM(BINARY, fmod)
FROM_LIBM(BINARY, hypot)
FROM_LIBM(UNARY, lgamma)
FROM_LIBM(UNARY, log)
FROM_LIBM(UNARY, log10)
FROM_LIBM(UNARY, log1p)
FROM_LIBM(UNARY, log2)
FROM_LIBM(BINARY, nextafter)
FROM_LIBM(BINARY, pow)
FROM_LIBM(UNARY, rint)
FROM_LIBM(UNARY, sin)
FROM_LIBM(UNARY, sinh)
FROM_LIBM(UNARY, sqrt)
FROM_LIBM(UNARY, tan)
FROM_LIBM(UNARY, tanh)
FROM_LIBM(UNARY, trunc)

#endif
