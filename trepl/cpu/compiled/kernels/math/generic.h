// Instantiates, for the type that REAL_BITS chooses, the functions written once for both.
// In them `real` is that type, `word` holds its bits, and F(name) is name_float32 or name_float64.

#if REAL_BITS == 32
#define real float
#define word uint32_
#define F(name) name##_float32
#define REAL_FMA __builtin_fmaf
#define FRACTION_BITS 23
#define EXPONENT_BIAS 127
#else
#define real double
#define word uint64_
#define F(name) name##_float64
#define REAL_FMA __builtin_fma
#define FRACTION_BITS 52
#define EXPONENT_BIAS 1023
#endif

#define REAL_INFINITY ((real)__builtin_inf())
#define REAL_NAN ((real)__builtin_nan(""))
#define POLYNOMIAL(name, x) F(polynomial)(x, F(name##_terms), COUNT_OF_TERMS(F(name##_terms)))

#include "primitives.h"
#include "exp.h"
#include "log.h"
#include "huge_angles.h"
#include "trigonometric.h"
#include "inverse_trigonometric.h"
#include "erf.h"

#undef real
#undef word
#undef F
#undef REAL_FMA
#undef FRACTION_BITS
#undef EXPONENT_BIAS
#undef REAL_INFINITY
#undef REAL_NAN
#undef POLYNOMIAL
