// The interpreter's instructions for the functions of math.h, on the type that TYPE names.

#include "types.h"
#include "math.h"
#include "instruction.h"

#define JOINED(name, type) name##_##type
#define TYPED(name, type) JOINED(name, type)
#define REAL TYPED(TYPE, )
#define VECTOR(name, expression) INSTRUCTION(name, REAL, REAL, expression)
#define SCALAR(name, expression) SCALAR_INSTRUCTION(name, REAL, REAL, expression)
#define OF_ONE(kind, name) kind(TYPED(call_##name, TYPE), TYPED(name, TYPE)(A))
#define OF_TWO(kind, name) kind(TYPED(call_##name, TYPE), TYPED(name, TYPE)(A, B))

OF_ONE(VECTOR, acos) OF_ONE(VECTOR, acosh) OF_ONE(VECTOR, asin) OF_ONE(VECTOR, asinh)
OF_ONE(VECTOR, atan) OF_ONE(VECTOR, atanh) OF_ONE(VECTOR, ceil) OF_ONE(VECTOR, cos)
OF_ONE(VECTOR, cosh) OF_ONE(VECTOR, erf) OF_ONE(VECTOR, erfc) OF_ONE(VECTOR, exp)
OF_ONE(VECTOR, exp2) OF_ONE(VECTOR, expm1) OF_ONE(VECTOR, fabs) OF_ONE(VECTOR, floor)
OF_ONE(VECTOR, log) OF_ONE(VECTOR, log10) OF_ONE(VECTOR, log1p) OF_ONE(VECTOR, log2)
OF_ONE(VECTOR, rint) OF_ONE(VECTOR, sin) OF_ONE(VECTOR, sinh) OF_ONE(VECTOR, sqrt)
OF_ONE(VECTOR, tan) OF_ONE(VECTOR, tanh) OF_ONE(VECTOR, trunc)
OF_TWO(VECTOR, atan2) OF_TWO(VECTOR, copysign) OF_TWO(VECTOR, hypot) OF_TWO(VECTOR, pow)
OF_ONE(SCALAR, lgamma) OF_TWO(SCALAR, fmod) OF_TWO(SCALAR, nextafter)
