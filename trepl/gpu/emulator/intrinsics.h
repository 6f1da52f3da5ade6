// The functions that CUDA adds to C's library. Those that trade accuracy for speed are exact here.

#define __CUDA_ARCH__ 750
#define __constant__ __attribute__((aligned(4096)))  // Apart, as shared arrays are.
#define __grid_constant__
#define __managed__
#define __noinline__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(condition) ((void)0)
#define BUILT_IN static __forceinline__

#define __syncthreads_count(vote) emulator::machine.barrier(__LINE__, __COUNTER__, !!(vote))
#define __syncthreads_or(vote) int(__syncthreads_count(vote) != 0)
#define __syncthreads_and(vote) int(__syncthreads_count(!(vote)) == 0)
BUILT_IN void __threadfence() { emulator::machine.fence(); }
BUILT_IN void __threadfence_block() { __threadfence(); }
BUILT_IN void __threadfence_system() { __threadfence(); }
BUILT_IN int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
BUILT_IN int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
#define __activemask() \
  unsigned(emulator::machine.exchange(emulator::Exchange::active_lanes, ~0u, 1, __COUNTER__))

template <class V> BUILT_IN unsigned __match_any_sync(unsigned mask, V value) {
  unsigned same = 0;
  for (int lane = 0; lane < 32; lane++)
    if (mask >> lane & 1) same |= unsigned(__shfl_sync(mask, value, lane) == value) << lane;
  return same & __ballot_sync(mask, 1);
}

#define LOAD(name) template <class V> BUILT_IN V name(const V* source) { return *source; }
LOAD(__ldg) LOAD(__ldca) LOAD(__ldcg) LOAD(__ldcs) LOAD(__ldlu) LOAD(__ldcv)
#define STORE(name) template <class V> BUILT_IN void name(V* target, V value) { *target = value; }
STORE(__stwb) STORE(__stcg) STORE(__stcs) STORE(__stwt)

#define ATOMIC(name, V, updated)                                          \
  BUILT_IN V name(V* target, V value) {                                   \
    return emulator::atomic(target, [=](V old) -> V { return updated; }); \
  }
#define EXCHANGE(V) \
  BUILT_IN V atomicExch(V* target, V value) { return emulator::swap<V>(target, nullptr, value); }
#define SWAP(V)                                          \
  BUILT_IN V atomicCAS(V* target, V expected, V value) { \
    return emulator::swap(target, &expected, value);     \
  }
#define EXTREMES(V) \
  ATOMIC(atomicMin, V, value < old ? value : old) ATOMIC(atomicMax, V, old < value ? value : old)
#define INTEGER_ATOMICS(V)                                                                \
  ATOMIC(atomicAdd, V, old + value) ATOMIC(atomicAnd, V, old & value) EXCHANGE(V) SWAP(V) \
  ATOMIC(atomicOr, V, old | value) ATOMIC(atomicXor, V, old ^ value) EXTREMES(V)
INTEGER_ATOMICS(int) INTEGER_ATOMICS(unsigned) INTEGER_ATOMICS(unsigned long long)
EXTREMES(long long) SWAP(unsigned short)
ATOMIC(atomicSub, int, old - value) ATOMIC(atomicSub, unsigned, old - value)
ATOMIC(atomicInc, unsigned, old >= value ? 0 : old + 1)
ATOMIC(atomicDec, unsigned, old == 0 || old > value ? value : old - 1)
ATOMIC(atomicAdd, float, old + value) ATOMIC(atomicAdd, double, old + value)
EXCHANGE(float)
#define atomicAdd_block atomicAdd
#define atomicAdd_system atomicAdd

#define ORDER(R, A, B)                                            \
  BUILT_IN R min(A a, B b) { return (R)b < (R)a ? (R)b : (R)a; }  \
  BUILT_IN R max(A a, B b) { return (R)a < (R)b ? (R)b : (R)a; }
#define INTEGER_ORDER(V)                                          \
  ORDER(V, V, V) ORDER(unsigned V, unsigned V, unsigned V)        \
  ORDER(unsigned V, V, unsigned V) ORDER(unsigned V, unsigned V, V)
#define FLOAT_ORDER(R, A, B)                                      \
  BUILT_IN R min(A a, B b) { return fmin((R)a, (R)b); }           \
  BUILT_IN R max(A a, B b) { return fmax((R)a, (R)b); }
INTEGER_ORDER(int) INTEGER_ORDER(long) INTEGER_ORDER(long long)
FLOAT_ORDER(float, float, float) FLOAT_ORDER(double, double, double)
FLOAT_ORDER(double, float, double) FLOAT_ORDER(double, double, float)

#define ONE(R, name, V, value) BUILT_IN R name(V x) { return value; }
#define TWO(R, name, V, value) BUILT_IN R name(V x, V y) { return value; }
TWO(unsigned, umin, unsigned, min(x, y)) TWO(unsigned, umax, unsigned, max(x, y))
ONE(int, __popc, unsigned, __builtin_popcount(x))
ONE(int, __popcll, unsigned long long, __builtin_popcountll(x))
ONE(int, __clz, int, x ? __builtin_clz(x) : 32)
ONE(int, __clzll, long long, x ? __builtin_clzll(x) : 64)
ONE(int, __ffs, int, __builtin_ffs(x)) ONE(int, __ffsll, long long, __builtin_ffsll(x))
TWO(int, __mul24, int, (x << 8 >> 8) * (y << 8 >> 8))
TWO(unsigned, __umul24, unsigned, (x & 0xffffff) * (y & 0xffffff))
TWO(int, __mulhi, int, (long long)x * y >> 32)
TWO(unsigned, __umulhi, unsigned, (unsigned long long)x * y >> 32)
TWO(long long, __mul64hi, long long, (__int128)x * y >> 64)

BUILT_IN unsigned __brev(unsigned x) {
  unsigned reversed = 0;
  for (int bit = 0; bit < 32; bit++) reversed |= (x >> bit & 1) << (31 - bit);
  return reversed;
}

#define BITS(R, name, V) \
  BUILT_IN R name(V x) { union { V from; R to; } both = {x}; return both.to; }
BITS(int, __float_as_int, float) BITS(float, __int_as_float, int)
BITS(unsigned, __float_as_uint, float) BITS(float, __uint_as_float, unsigned)
BITS(long long, __double_as_longlong, double) BITS(double, __longlong_as_double, long long)

// A card saturates, and converts NaN to 0.
#define ROUNDED(R, name, V, least, most, round) \
  ONE(R, name, V, x != x ? 0 : x <= least ? least : x >= most ? most : (R)round(x))
#define ROUNDINGS(R, name, V, least, most)                                                     \
  ROUNDED(R, name##_rn, V, least, most, rint) ROUNDED(R, name##_rz, V, least, most, trunc)     \
  ROUNDED(R, name##_rd, V, least, most, floor) ROUNDED(R, name##_ru, V, least, most, ceil)
ROUNDINGS(int, __float2int, float, INT_MIN, INT_MAX)
ROUNDINGS(unsigned, __float2uint, float, 0u, UINT_MAX)
ROUNDINGS(long long, __float2ll, float, LLONG_MIN, LLONG_MAX)
ROUNDINGS(int, __double2int, double, INT_MIN, INT_MAX)
ONE(float, __int2float_rn, int, x) ONE(float, __uint2float_rn, unsigned, x)
ONE(float, __ll2float_rn, long long, x) ONE(float, __double2float_rn, double, x)
ONE(double, __int2double_rn, int, x)

#define ARITHMETIC(V, f)                                                         \
  TWO(V, __##f##add_rn, V, x + y) TWO(V, __##f##sub_rn, V, x - y)                \
  TWO(V, __##f##mul_rn, V, x * y) TWO(V, __##f##div_rn, V, x / y)                \
  ONE(V, __##f##rcp_rn, V, 1 / x) ONE(V, __##f##sqrt_rn, V, sqrt(x))
ARITHMETIC(float, f) ARITHMETIC(double, d)
#define REAL(name, value) \
  ONE(double, name, double, value) ONE(float, name, float, name((double)x)) \
  ONE(float, name##f, float, name(x))
REAL(rsqrt, 1 / sqrt(x)) REAL(rcbrt, 1 / cbrt(x)) REAL(normcdf, 0.5 * erfc(-x * M_SQRT1_2))
// Newer C libraries have these, and older ones do not.
#define sinpi emulator_sinpi
#define cospi emulator_cospi
#define sinpif emulator_sinpif
#define cospif emulator_cospif
REAL(emulator_sinpi, x == rint(x) ? 0 * x : sin(M_PI * remainder(x, 2)))
REAL(emulator_cospi, sinpi(0.5 - fabs(remainder(x, 2))))
ONE(float, __saturatef, float, fminf(fmaxf(x, 0), 1)) ONE(float, __frsqrt_rn, float, rsqrtf(x))
TWO(float, __fdividef, float, x / y) TWO(float, fdividef, float, x / y)

// Macros, since C's library has declared most of these names.
#define __expf expf
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __tanhf tanhf
#define __powf powf
#define __fmaf_rn fmaf
#define __fma_rn fma
#define __sincosf sincosf
#define sincosf(x, sine, cosine) emulator_sincos<float>(x, sine, cosine)
#define sincos(x, sine, cosine) emulator_sincos<double>(x, sine, cosine)
template <class V, class R> BUILT_IN void emulator_sincos(V x, R* sine, R* cosine) {
  *sine = sin(x), *cosine = cos(x);
}

#undef ARITHMETIC
#undef ATOMIC
#undef BITS
#undef BUILT_IN
#undef EXCHANGE
#undef EXTREMES
#undef FLOAT_ORDER
#undef INTEGER_ATOMICS
#undef INTEGER_ORDER
#undef LOAD
#undef ONE
#undef ORDER
#undef REAL
#undef ROUNDED
#undef ROUNDINGS
#undef STORE
#undef SWAP
#undef TWO
