// CUDA C for a host's C++ compiler. It includes no standard header, which would double the time
// that a kernel takes to compile.

#define __CUDACC__ 1
#define __global__ inline
#define __device__
#define __host__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...)
// Blocks run one at a time, so one copy serves. As thread-local storage it has a segment of its
// own, which the runtime can measure, poison and guard.
#define __shared__ thread_local

namespace emulator {
static Machine machine;
}

#define threadIdx (emulator::machine.thread)
#define blockIdx (emulator::machine.block)
#define blockDim (emulator::machine.block_size)
#define gridDim (emulator::machine.grid_size)
#define __syncthreads() emulator::machine.barrier(__LINE__)

#define BUILT_IN static __forceinline__

template <class V> BUILT_IN V __shfl_sync(unsigned mask, V value, int lane) {
  emulator::Word word = 0;
  static_assert(sizeof value <= sizeof word, "a shuffle moves at most 8 bytes");
  __builtin_memcpy(&word, &value, sizeof value);
  word = emulator::machine.exchange(emulator::Exchange::shuffle, mask, word, lane & 31);
  __builtin_memcpy(&value, &word, sizeof value);
  return value;
}

template <class V> BUILT_IN V __shfl_xor_sync(unsigned mask, V value, int flip) {
  return __shfl_sync(mask, value, emulator::machine.lane ^ flip);
}

template <class V> BUILT_IN V __shfl_down_sync(unsigned mask, V value, unsigned distance) {
  unsigned lane = emulator::machine.lane;
  return __shfl_sync(mask, value, lane + distance < 32 ? lane + distance : lane);
}

template <class V> BUILT_IN V __shfl_up_sync(unsigned mask, V value, unsigned distance) {
  unsigned lane = emulator::machine.lane;
  return __shfl_sync(mask, value, lane >= distance ? lane - distance : lane);
}

BUILT_IN unsigned __ballot_sync(unsigned mask, int vote) {
  return emulator::machine.exchange(emulator::Exchange::ballot, mask, vote != 0, 0);
}

BUILT_IN void __syncwarp(unsigned mask = ~0u) { __ballot_sync(mask, 0); }

BUILT_IN emulator::Word __umul64hi(emulator::Word a, emulator::Word b) {
  return (unsigned __int128)a * b >> 64;
}

// A thread gives way only at a barrier or an exchange, so plain code is atomic.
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
