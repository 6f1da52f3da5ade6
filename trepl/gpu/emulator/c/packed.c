// Integers that are packed two or four to a register.

#include "lanes.h"

// The mode, as in instructions/packed.py. Its second byte is a Video.
enum { A_SIGNED = 1, B_SIGNED = 2, D_SIGNED = 4, HALVES = 8, HIGH = 16, SATURATES = 32, SUMS = 64 };
typedef enum { ADD, SUBTRACT, AVERAGE, DISTANCE, MIN, MAX } Video;

INLINE s32 part(u32 word, int nth, int bits, bool is_signed) {
  const u32 top = word << (32 - bits * (nth + 1));
  return is_signed ? (s32)top >> (32 - bits) : (s32)(top >> (32 - bits));
}

// `dp4a` and `dp2a`. The parts of `b` are always bytes.
INLINE u32 dot(u32 a, u32 b, u32 sum, u32 mode, int count) {
  b >>= mode & HIGH ? 16 : 0;
  for (int nth = 0; nth < count; nth++)
    sum += part(a, nth, 32 / count, mode & A_SIGNED) * part(b, nth, 8, mode & B_SIGNED);
  return sum;
}
TERNARY(dp4a, u32, u32, u32, u32, dot(a, b, c, mode, 4))
TERNARY(dp2a, u32, u32, u32, u32, dot(a, b, c, mode, 2))

static s32 combined(Video operation, s32 a, s32 b) {
  switch (operation) {
    case ADD: return a + b;
    case SUBTRACT: return a - b;
    case AVERAGE: return (a + b + (a + b >= 0)) >> 1;
    case DISTANCE: return a < b ? b - a : a - b;
    case MIN: return a < b ? a : b;
    default: return a < b ? b : a;
  }
}

static u32 video(u32 a, u32 b, u32 c, u32 mode) {
  const int bits = mode & HALVES ? 16 : 8;
  const s32 all = (1 << bits) - 1, least = mode & D_SIGNED ? -(1 << (bits - 1)) : 0;
  u32 result = mode & SUMS ? c : 0;
  for (int nth = 0; nth < 32 / bits; nth++) {
    const s32 left = part(a, nth, bits, mode & A_SIGNED);
    s32 x = combined(mode >> 8, left, part(b, nth, bits, mode & B_SIGNED));
    if (mode & SATURATES) x = combined(MIN, combined(MAX, x, least), least + all);
    result += mode & SUMS ? (u32)x : (u32)(x & all) << bits * nth;
  }
  return result;
}
ONE_BY_ONE(video, u32, video(SCALAR(u32, 1), SCALAR(u32, 2), SCALAR(u32, 3), in->mode))
