// Vectors of T for the products: reading them from a factor, multiplying and transposing them.

#if defined(__AVX512F__)
#include <immintrin.h>
#define VECTOR_BYTES 64
#define X86(name) PASTE(_mm512_##name, SUFFIX)
#elif defined(__AVX2__)
#include <immintrin.h>
#define VECTOR_BYTES 32
#define X86(name) PASTE(_mm256_##name, SUFFIX)
#else
#define VECTOR_BYTES 16
#endif

#if BITS == 32
#define SUFFIX _ps
#define FMA __builtin_fmaf
typedef int32_ Index;
#else
#define SUFFIX _pd
#define FMA __builtin_fma
typedef int64_ Index;
#endif

#define PASTE(a, b) PASTE_EXPANDED(a, b)
#define PASTE_EXPANDED(a, b) a##b
#define OUTLINED static __attribute__((noinline))
#define ROLLED _Pragma("GCC unroll 1")
#ifdef __clang__  // Given a count, it would unroll before inlining has made the bound a constant.
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif
#define LANES (8 * VECTOR_BYTES / BITS)

// Stops the compiler from deriving addresses from a pointer ahead of a loop, in too many registers.
#define OPAQUE(pointer) __asm__ volatile("" : "+r"(pointer))

typedef T Vector __attribute__((vector_size(VECTOR_BYTES)));
typedef T Unaligned __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(T)), may_alias));
typedef Index Indices __attribute__((vector_size(VECTOR_BYTES)));

#define LANES_2(f, x, j) f(x, j), f(x, j + 1)
#define LANES_4(f, x, j) LANES_2(f, x, j), LANES_2(f, x, j + 2)
#define LANES_8(f, x, j) LANES_4(f, x, j), LANES_4(f, x, j + 4)
#if LANES == 16
#define EACH_LANE(f, x) LANES_8(f, x, 0), LANES_8(f, x, 8)
#elif LANES == 8
#define EACH_LANE(f, x) LANES_8(f, x, 0)
#elif LANES == 4
#define EACH_LANE(f, x) LANES_4(f, x, 0)
#else
#define EACH_LANE(f, x) LANES_2(f, x, 0)
#endif

#define SAME(x, j) x
INLINE Vector broadcast(T x) { return (Vector){EACH_LANE(SAME, x)}; }
INLINE Vector load(const T *from) { return *(const Unaligned *)from; }
INLINE void store(T *to, Vector x) { *(Unaligned *)to = x; }

// Fused explicitly, where the processor can: a compiler would fuse in only some of the methods.
#if defined(X86) || defined(__aarch64__)
INLINE T multiply_add(T a, T b, T sum) { return FMA(a, b, sum); }
#else
INLINE T multiply_add(T a, T b, T sum) { return a * b + sum; }
#endif

#if defined(X86)
INLINE Vector multiply_add_lanes(Vector a, Vector b, Vector sum) { return X86(fmadd)(a, b, sum); }
#elif defined(__aarch64__)
#include <arm_neon.h>
INLINE Vector multiply_add_lanes(Vector a, Vector b, Vector sum) {
  return PASTE(vfmaq_f, BITS)(sum, a, b);
}
#else
INLINE Vector multiply_add_lanes(Vector a, Vector b, Vector sum) { return a * b + sum; }
#endif

// The first `count` lanes. The others are read as zeros, and their memory is not touched.
#if VECTOR_BYTES == 64
INLINE Vector load_part(const T *from, int count) {
  return X86(maskz_loadu)((1 << count) - 1, from);
}
INLINE void store_part(T *to, Vector x, int count) { X86(mask_storeu)(to, (1 << count) - 1, x); }
#elif VECTOR_BYTES == 32
#define NUMBER(unused, j) j
#define BELOW(count) (__m256i)((Indices){EACH_LANE(NUMBER, 0)} < (Index)count)
INLINE Vector load_part(const T *from, int count) { return X86(maskload)(from, BELOW(count)); }
INLINE void store_part(T *to, Vector x, int count) { X86(maskstore)(to, BELOW(count), x); }
#else
#define IF_BELOW(count, j) (j < count ? from[j] : 0)
INLINE Vector load_part(const T *from, int count) { return (Vector){EACH_LANE(IF_BELOW, count)}; }
INLINE void store_part(T *to, Vector x, int count) {
  UNROLLED for (int j = 0; j < LANES; j++)
    if (j < count) to[j] = x[j];
}
#endif

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (Indices){__VA_ARGS__})
#endif

// Shuffles the pairs of vectors whose numbers differ in `bit`. Each pattern is one instruction.
#define SHUFFLE_PAIRS(square, bit, pattern)              \
  UNROLLED for (int i = 0; i < LANES; i++)               \
    if (!(i & bit)) {                                    \
      const Vector a = square[i], b = square[i | bit];   \
      square[i] = SHUFFLE(a, b, EACH_LANE(pattern, 0));  \
      square[i | bit] = SHUFFLE(a, b, EACH_LANE(pattern, 1)); \
    }

// A block is 16 bytes. These zip the first or second halves of all blocks, by lanes or by pairs,
// and take the even or odd blocks.
#define BLOCK (128 / BITS)
#define ZIP(half, j) ((j) % 2 * LANES + (j) / BLOCK * BLOCK + half * BLOCK / 2 + (j) % BLOCK / 2)
#define ZIP_PAIRS(half, j) ((j) / 2 % 2 * LANES + (j) / BLOCK * BLOCK + half * 2 + (j) % 2)
#define UNZIP_BLOCKS(odd, j) (((j) / BLOCK * 2 + odd) * BLOCK + (j) % BLOCK)

INLINE void transpose(Vector square[LANES]) {
  SHUFFLE_PAIRS(square, 1, ZIP)
#if BLOCK == 4
  SHUFFLE_PAIRS(square, 2, ZIP_PAIRS)
  UNROLLED for (int i = 0; i < LANES; i += BLOCK) {
    const Vector third = square[i + 1];
    square[i + 1] = square[i + 2], square[i + 2] = third;
  }
#endif
#if LANES > BLOCK
  SHUFFLE_PAIRS(square, BLOCK, UNZIP_BLOCKS)
#endif
#if LANES > 2 * BLOCK
  SHUFFLE_PAIRS(square, 2 * BLOCK, UNZIP_BLOCKS)
#endif
}

// How a factor is stored, as gemm.py numbers it.
enum { AS_SUMMED, AS_FLOAT16, AS_BFLOAT16 };

INLINE int is_wide(Factor factor) { return BITS == 64 || factor.stored == AS_SUMMED; }

INLINE Factor shifted(Factor factor, int64_ by) {
  const int64_ size = is_wide(factor) ? sizeof(T) : sizeof(float16_);
  return (Factor){(const char *)factor.data + by * size, factor.stored};
}

INLINE T read_element(Factor factor, int64_ at) {
  if (is_wide(factor)) return ((const T *)factor.data)[at];
  const float16_ bits = ((const float16_ *)factor.data)[at];
  return factor.stored == AS_FLOAT16 ? float16_to_float(bits) : bfloat16_to_float(bits);
}

INLINE Vector read_vector(Factor factor, int64_ at) {
  if (is_wide(factor)) return load((const T *)factor.data + at);
  const void *from = (const float16_ *)factor.data + at;
#if LANES == 16
  const __m256i bits = _mm256_loadu_si256(from);
  if (factor.stored == AS_FLOAT16) return _mm512_cvtph_ps(bits);
  return (Vector)((Indices)_mm512_cvtepu16_epi32(bits) << 16);
#elif LANES == 8 && BITS == 32
  const __m128i bits = _mm_loadu_si128(from);
  if (factor.stored == AS_FLOAT16) return _mm256_cvtph_ps(bits);
  return (Vector)((Indices)_mm256_cvtepu16_epi32(bits) << 16);
#else
  T lanes[LANES];
#pragma omp simd
  for (int j = 0; j < LANES; j++) lanes[j] = read_element((Factor){from, factor.stored}, j);
  return load(lanes);
#endif
}

// Any `count` elements, `step` apart, and then zeros.
OUTLINED Vector read_singly(Factor factor, int64_ at, int64_ step, int count) {
  T lanes[LANES] = {0};
  ROLLED for (int j = 0; j < count; j++) lanes[j] = read_element(factor, at + j * step);
  return load(lanes);
}

INLINE Vector read_part(Factor factor, int64_ at, int64_ step, int count) {
  if (step == 1 && count == LANES) return read_vector(factor, at);
  if (step == 1 && is_wide(factor)) return load_part((const T *)factor.data + at, count);
  return read_singly(factor, at, step, count);
}

OUTLINED void write_singly(T *to, int64_ step, Vector x, int count) {
  ROLLED for (int j = 0; j < count; j++) to[j * step] = x[j];
}

INLINE void write_part(T *to, int64_ step, Vector x, int count) {
  if (step != 1) write_singly(to, step, x, count);
  else if (count == LANES) store(to, x);
  else store_part(to, x, count);
}

// Copies elements, and then zeros up to a whole vector.
INLINE void read_line(T *to, Factor factor, int64_ at, int64_ step, int64_ count) {
  for (int64_ k = 0; k < count; k += LANES)
    store(to + k, read_part(factor, at + k * step, step, minimum(LANES, count - k)));
}

// Lane j of `square[k]` becomes element `at + k` of line j.
INLINE void read_square(Vector square[LANES], Factor factor, const int64_ *lines, int64_ at) {
  OPAQUE(lines);
  factor = shifted(factor, at);
#define READ_LINES(stored)                 \
  UNROLLED for (int j = 0; j < LANES; j++) \
    square[j] = read_vector((Factor){factor.data, stored}, lines[j]);
  if (is_wide(factor)) { READ_LINES(AS_SUMMED) }
  else if (factor.stored == AS_FLOAT16) { READ_LINES(AS_FLOAT16) }
  else { READ_LINES(AS_BFLOAT16) }
  transpose(square);
}

// The same for lines that end after `count` elements. So many vectors are stored, `step` apart.
OUTLINED void copy_short_square(T *to, int64_ step, Factor factor, const int64_ *lines, int64_ at,
                                int count) {
  Vector square[LANES];
  factor = shifted(factor, at);
  if (is_wide(factor)) {
    UNROLLED for (int j = 0; j < LANES; j++)
      square[j] = load_part((const T *)factor.data + lines[j], count);
  } else {
    Vector widened[LANES];
    ROLLED for (int j = 0; j < LANES; j++) widened[j] = read_part(factor, lines[j], 1, count);
    UNROLLED for (int j = 0; j < LANES; j++) square[j] = widened[j];
  }
  transpose(square);
  UNROLLED for (int k = 0; k < LANES; k++, to += step) {
    if (k == count) return;
    store(to, square[k]);
  }
}
