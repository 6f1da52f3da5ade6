// Copying a strided block: the interpreter's loads and stores.

#include "types.h"
#include "../kernels/copy.h"

typedef struct {
  int64_t rows, width, to_pitch, to_step, from_pitch, from_step;
} Plane;

#ifdef __AVX512BW__
#define FILL(Element, to, value, count)                                                   \
  typedef Element Vector __attribute__((vector_size(64)));                                \
  const Bytes repeated = (Bytes)((Vector){0} + value);                                    \
  char *next = (char *)to;                                                                \
  int64_t left = count * sizeof(Element);                                                 \
  for (; left > 64; next += 64, left -= 64) *(Bytes *)next = repeated;                    \
  store_bytes(next, repeated, left)
#else
#define FILL(Element, to, value, count) \
  _Pragma("omp simd") for (int64_t i = 0; i < count; i++) to[i] = value
#endif

#define EACH_PLANE_ROW \
  for (int64_t row = 0; row < p.rows; row++, to += p.to_pitch, from += p.from_pitch)

#ifdef __AVX512BW__
#define SIDE 16
#define LOW_HALVES 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define HIGH_HALVES 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#else
#define SIDE 4
#define LOW_HALVES 0, 4, 1, 5
#define HIGH_HALVES 2, 6, 3, 7
#endif
typedef uint32_t Line __attribute__((vector_size(4 * SIDE), aligned(1), may_alias));
#ifdef __clang__
#define INTERLEAVE(a, b, halves) __builtin_shufflevector(a, b, halves)
#else
#define INTERLEAVE(a, b, halves) __builtin_shuffle(a, b, (Line){halves})
#endif

// Interleaving the first lines with the last, log2(SIDE) times, transposes a square.
INLINE void transpose_square(uint32_t *to, int64_t to_pitch, const uint32_t *from, int64_t step) {
  Line lines[SIDE], next[SIDE];
#pragma GCC unroll 16
  for (int i = 0; i < SIDE; i++) lines[i] = *(const Line *)(from + i * step);
#pragma GCC unroll 4
  for (int round = 1; round < SIDE; round *= 2) {
#pragma GCC unroll 8
    for (int i = 0; i < SIDE / 2; i++) {
      next[2 * i] = INTERLEAVE(lines[i], lines[i + SIDE / 2], LOW_HALVES);
      next[2 * i + 1] = INTERLEAVE(lines[i], lines[i + SIDE / 2], HIGH_HALVES);
    }
#pragma GCC unroll 16
    for (int i = 0; i < SIDE; i++) lines[i] = next[i];
  }
#pragma GCC unroll 16
  for (int i = 0; i < SIDE; i++) *(Line *)(to + i * to_pitch) = lines[i];
}

// The last square overlaps the one before.
INLINE int64_t square_at(int64_t start, int64_t size) {
  return start + SIDE <= size ? start : size - SIDE;
}

static void transpose(const Plane *p, uint32_t *to, const uint32_t *from) {
  for (int64_t left = 0; left < p->width; left += SIDE)
    for (int64_t top = 0; top < p->rows; top += SIDE) {
      const int64_t row = square_at(top, p->rows), column = square_at(left, p->width);
      transpose_square(to + row * p->to_pitch + column, p->to_pitch,
                       from + row + column * p->from_step, p->from_step);
    }
}

// A loop that moves single elements gains nothing from vectors, which the empty `asm` rules out.
#define COPY_PLANE(Element)                                                                      \
  static void copy_##Element(const Plane *plane, Element *to, const Element *from) {             \
    Plane p = *plane;                                                                            \
    if (p.to_step == 1 && p.from_step == 1) {                                                    \
      EACH_PLANE_ROW copy_bytes((char *)to, (const char *)from, p.width * sizeof(Element));      \
    } else if (p.to_step == 1 && p.from_step == 0) {                                             \
      EACH_PLANE_ROW {                                                                           \
        const Element value = *from;                                                             \
        FILL(Element, to, value, p.width);                                                       \
      }                                                                                          \
    } else if (p.to_step == 1 && p.from_step == 2 && p.width >= 8) {                             \
      EACH_PLANE_ROW                                                                             \
        _Pragma("omp simd") for (int64_t i = 0; i < p.width; i++) to[i] = from[2 * i];           \
    } else {                                                                                     \
      if (p.width < 4 && p.rows > p.width)                                                       \
        p = (Plane){p.width, p.rows, p.to_step, p.to_pitch, p.from_step, p.from_pitch};          \
      EACH_PLANE_ROW _Pragma("GCC unroll 4") for (int64_t i = 0; i < p.width; i++) {             \
        Element value = from[i * p.from_step];                                                   \
        __asm__("" : "+r"(value));                                                               \
        to[i * p.to_step] = value;                                                               \
      }                                                                                          \
    }                                                                                            \
  }

COPY_PLANE(uint8_t)
COPY_PLANE(uint16_t)
COPY_PLANE(uint32_t)
COPY_PLANE(uint64_t)

__attribute__((visibility("hidden"), noinline)) void copy_block(
    int size, int dims, const int64_t *extents, char *to, const int64_t *to_strides,
    const char *from, const int64_t *from_strides) {
  if (dims > 2) {
    for (int64_t i = 0; i < *extents; i++)
      copy_block(size, dims - 1, extents + 1, to + i * *to_strides * size, to_strides + 1,
                 from + i * *from_strides * size, from_strides + 1);
    return;
  }
  Plane plane = {1, 1, 0, 1, 0, 1};
  if (dims > 1) {
    plane.rows = *extents++;
    plane.to_pitch = *to_strides++, plane.from_pitch = *from_strides++;
  }
  if (dims > 0) {
    plane.width = *extents;
    plane.to_step = *to_strides, plane.from_step = *from_strides;
  }
  if (size == 4 && plane.from_pitch == 1 && plane.to_step == 1 && plane.from_step > 1 &&
      plane.rows >= SIDE && plane.width >= SIDE)
    return transpose(&plane, (uint32_t *)to, (const uint32_t *)from);
  switch (size) {
    case 1: copy_uint8_t(&plane, (uint8_t *)to, (const uint8_t *)from); break;
    case 2: copy_uint16_t(&plane, (uint16_t *)to, (const uint16_t *)from); break;
    case 4: copy_uint32_t(&plane, (uint32_t *)to, (const uint32_t *)from); break;
    default: copy_uint64_t(&plane, (uint64_t *)to, (const uint64_t *)from);
  }
}
