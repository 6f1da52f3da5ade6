// What is left to the compiler and to the C library.

// These have one right answer, so it does not matter who computes it.
#define EXACT_UNARY(name)                                                 \
  INLINE float name##_float32(float x) { return __builtin_##name##f(x); } \
  INLINE double name##_float64(double x) { return __builtin_##name(x); }
#define EXACT_BINARY(name)                                                            \
  INLINE float name##_float32(float x, float y) { return __builtin_##name##f(x, y); } \
  INLINE double name##_float64(double x, double y) { return __builtin_##name(x, y); }

EXACT_UNARY(ceil) EXACT_UNARY(fabs) EXACT_UNARY(floor)
EXACT_UNARY(rint) EXACT_UNARY(sqrt) EXACT_UNARY(trunc)
EXACT_BINARY(copysign) EXACT_BINARY(fmod) EXACT_BINARY(nextafter)

#undef EXACT_UNARY
#undef EXACT_BINARY

// These do not. A volatile pointer hides the callee from the compiler, which would otherwise fold
// a constant argument with its own arithmetic, or call a vector library.
float lgammaf(float);
double lgamma(double), sin(double), cos(double), tan(double);

INLINE float lgamma_float32(float x) {
  static float (*volatile call)(float) = lgammaf;
  return call(x);
}

INLINE double lgamma_float64(double x) {
  static double (*volatile call)(double) = lgamma;
  return call(x);
}

enum trigonometric { LIBM_SIN, LIBM_COS, LIBM_TAN };

INLINE double libm_trigonometric(enum trigonometric function, double x) {
  static double (*volatile calls[])(double) = {sin, cos, tan};
  return calls[function](x);
}
