// The atomics and the mathematics that the library's kernels use. A standard header would double
// the time that each takes to compile.

#undef __global__
#define __global__ inline  // So that it is compiled only into its entry.
#define BUILT_IN static __forceinline__

// A thread yields only at a barrier or an exchange, so plain code is atomic.
#define ATOMIC(name, V, updated)        \
  BUILT_IN V name(V* target, V value) { \
    V old = *target;                    \
    *target = updated;                  \
    return old;                         \
  }
#define INTEGER_ATOMICS(V)                               \
  ATOMIC(atomicAdd, V, old + value)                      \
  ATOMIC(atomicMax, V, old < value ? value : old)        \
  BUILT_IN V atomicCAS(V* target, V expected, V value) { \
    V old = *target;                                     \
    if (old == expected) *target = value;                \
    return old;                                          \
  }
INTEGER_ATOMICS(int)
INTEGER_ATOMICS(unsigned)
INTEGER_ATOMICS(unsigned long long)
ATOMIC(atomicAdd, double, old + value)
// As in the hardware's global memory, this one flushes subnormals to zero.
#define FLUSHED(x) (__builtin_fabsf(x) < 0x1p-126f ? 0.0f * (x) : (x))
ATOMIC(atomicAdd, float, FLUSHED(FLUSHED(old) + FLUSHED(value)))

#define MATH(name, parameters, arguments)                                         \
  BUILT_IN float name parameters(float) { return __builtin_##name##f arguments; } \
  BUILT_IN double name parameters(double) { return __builtin_##name arguments; }
#define ONE(V) (V x)
#define TWO(V) (V x, V y)
#define THREE(V) (V x, V y, V z)
#define UNARY(name) MATH(name, ONE, (x))
#define BINARY(name) MATH(name, TWO, (x, y))
UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10) UNARY(log1p)
UNARY(sqrt) UNARY(cbrt) UNARY(erf) UNARY(erfc) UNARY(lgamma) UNARY(tgamma)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos) UNARY(atan)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
UNARY(floor) UNARY(ceil) UNARY(trunc) UNARY(rint) UNARY(nearbyint) UNARY(round) UNARY(fabs)
BINARY(atan2) BINARY(hypot) BINARY(pow) BINARY(fmod) BINARY(remainder)
BINARY(copysign) BINARY(nextafter) BINARY(fmax) BINARY(fmin)
MATH(fma, THREE, (x, y, z))

template <class V> BUILT_IN V sinpi(V x) { return sin((V)3.141592653589793 * x); }
template <class V> BUILT_IN V cospi(V x) { return cos((V)3.141592653589793 * x); }

#undef ATOMIC
#undef BINARY
#undef BUILT_IN
#undef FLUSHED
#undef INTEGER_ATOMICS
#undef MATH
#undef ONE
#undef THREE
#undef TWO
#undef UNARY
