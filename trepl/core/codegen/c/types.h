// Element types and the casts between them. Valid as C, C++ and CUDA, and includes nothing.

#ifdef __CUDACC__
#define INLINE static __device__ __forceinline__
#else
#define INLINE static inline __attribute__((always_inline, unused))
#endif

typedef unsigned char bool_;
typedef unsigned char uint8_;
typedef signed char int8_;
typedef short int16_;
typedef int int32_;
typedef long long int64_;
typedef unsigned short float16_;   // Bits only: arithmetic is done in float.
typedef unsigned short bfloat16_;  // Likewise.
typedef float float32_;
typedef double float64_;
typedef unsigned int uint32_;
typedef unsigned long long uint64_;

#ifdef __CUDA_ARCH__
INLINE uint32_ bits_of(float x) { return __float_as_uint(x); }
INLINE float float_of(uint32_ bits) { return __uint_as_float(bits); }
#else
INLINE uint32_ bits_of(float x) {
  union { float value; uint32_ bits; } both = {x};
  return both.bits;
}
INLINE float float_of(uint32_ bits) {
  union { uint32_ bits; float value; } both = {bits};
  return both.value;
}
#endif

#define FLOAT_INFINITY float_of(0x7f800000u)
#define FLOAT_NAN float_of(0x7fc00000u)

// C leaves a float that no integer holds undefined, and GPUs saturate where x86 does not.
// Here it is the least integer everywhere, as on x86.
#define TRUNCATE_32(x) ((x) >= -0x1p31f && (x) < 0x1p31f ? (int32_)(x) : -0x7fffffff - 1)
#define TRUNCATE_64(x) ((x) >= -0x1p63f && (x) < 0x1p63f ? (int64_)(x) : -0x7fffffffffffffffLL - 1)

INLINE float bfloat16_to_float(bfloat16_ x) { return float_of((uint32_)x << 16); }

INLINE bfloat16_ float_to_bfloat16(float x) {
  uint32_ bits = bits_of(x);
  uint32_ to_nearest_even = 0x7fffu + (bits >> 16 & 1);
  return (bfloat16_)(x != x ? 0x7fc0u : (bits + to_nearest_even) >> 16);
}

#ifdef __CUDA_ARCH__
INLINE float float16_to_float(float16_ x) {
  float result;
  asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(x));
  return result;
}

INLINE float16_ float_to_float16(float x) {
  float16_ result;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result) : "f"(x));
  return result;
}
#else
// Selections and no branches, so that loops over these vectorise.
INLINE float float16_to_float(float16_ x) {
  uint32_ magnitude = x & 0x7fffu;
  uint32_ subnormal = bits_of((float)(int32_)magnitude * 0x1p-24f);
  uint32_ rebias = magnitude >= 0x7c00u ? (255u - 31) << 23 : (127u - 15) << 23;
  uint32_ bits = magnitude < 0x400u ? subnormal : (magnitude << 13) + rebias;
  return float_of(bits | (uint32_)(x & 0x8000u) << 16);
}

INLINE float16_ float_to_float16(float x) {
  uint32_ magnitude = bits_of(x) & 0x7fffffffu;
  // Next to 0.5 floats lie 2^-24 apart, as subnormal halves do: the addition rounds for us.
  uint32_ subnormal = bits_of(float_of(magnitude) + 0.5f) - bits_of(0.5f);
  uint32_ normal = (magnitude - ((127u - 15) << 23) + 0xfffu + (magnitude >> 13 & 1)) >> 13;
  uint32_ finite = magnitude < bits_of(0x1p-14f) ? subnormal : normal;
  uint32_ beyond = magnitude > 0x7f800000u ? 0x7e00u : 0x7c00u;
  return (float16_)((magnitude < bits_of(0x1p16f) ? finite : beyond) | (bits_of(x) >> 16 & 0x8000u));
}
#endif
