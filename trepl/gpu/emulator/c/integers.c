// Moves, predicates, and integers of 32 and 64 bits. Narrower ones are widened by the assembler.

#include "lanes.h"

typedef unsigned __int128 u128;
typedef __int128 s128;

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

void blend32(u32 *restrict row, const u32 *restrict values, Mask lanes) {
#pragma omp simd
  EVERY_LANE(lane) row[lane] ^= (row[lane] ^ values[lane]) & SPREAD32(lanes, lane);
}

void blend64(u64 *restrict row, const u64 *restrict values, Mask lanes) {
#pragma omp simd
  EVERY_LANE(lane) row[lane] ^= (row[lane] ^ values[lane]) & SPREAD64(lanes, lane);
}

// The mode is all ones to negate the outcome.
#define LOGIC(name, expression) \
  HANDLER(name) { put_predicate(&PREDICATE(0), (expression) ^ in->mode, lanes); }
LOGIC(mov_pred, PREDICATE(1))
LOGIC(and_pred, PREDICATE(1) & PREDICATE(2))
LOGIC(or_pred, PREDICATE(1) | PREDICATE(2))
LOGIC(xor_pred, PREDICATE(1) ^ PREDICATE(2))

// A card gives all ones for a division by zero, and does not trap.
static u64 divided_by_zero(Warp *warp, const Instruction *in, int lane) {
  if (warp->launch->options.traps_division) fail(warp, in, lane, "division by zero");
  return ~0ull;
}

#define DIVISION(name, Type, expression)                                          \
  HANDLER(name) {                                                                 \
    EACH_LANE(lane, lanes) {                                                      \
      const Type a = SCALAR(Type, 1), b = SCALAR(Type, 2);                        \
      SCALAR(Type, 0) = b ? (expression) : (Type)divided_by_zero(warp, in, lane); \
    }                                                                             \
  }

static u64 field_mask(u32 length) { return length >= 64 ? ~0ull : (1ull << length) - 1; }

static u64 extract_field(u64 a, u32 start, u32 length, u32 bits, bool is_signed) {
  start &= 0xff, length &= 0xff;
  bool sign = is_signed && length && a >> MIN(start + length - 1, bits - 1) & 1;
  u64 mask = field_mask(start < bits ? MIN(length, bits - start) : 0);
  return (a >> start % 64 & mask) | (sign ? ~mask : 0);
}

static u64 insert_field(u64 field, u64 base, u32 start, u32 length) {
  if ((start &= 0xff) >= 64) return base;
  u64 mask = field_mask(length & 0xff) << start;
  return (base & ~mask) | (field << start & mask);
}

static u64 reversed(u64 x) {
  x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
  x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
  return __builtin_bswap64((x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f));
}

static u32 leading_zeros(u64 x) { return x ? __builtin_clzll(x) : 64; }

// Each bit of the result is the table's bit whose number the three sources' bits spell.
INLINE u32 look_up(u32 table, u32 a, u32 b, u32 c) {
  u32 result = 0;
  for (int n = 0; n < 8; n++)
    result |= -(table >> n & 1) & (n & 4 ? a : ~a) & (n & 2 ? b : ~b) & (n & 1 ? c : ~c);
  return result;
}

#define INTEGERS(n)                                                                            \
  UNARY(mov_b##n, u##n, u##n, a)                                                               \
  BINARY(add_b##n, u##n, u##n, u##n, a + b)                                                    \
  BINARY(sub_b##n, u##n, u##n, u##n, a - b)                                                    \
  BINARY(mul_b##n, u##n, u##n, u##n, a * b)                                                    \
  TERNARY(mad_b##n, u##n, u##n, u##n, u##n, a * b + c)                                         \
  BINARY(and_b##n, u##n, u##n, u##n, a & b)                                                    \
  BINARY(or_b##n, u##n, u##n, u##n, a | b)                                                     \
  BINARY(xor_b##n, u##n, u##n, u##n, a ^ b)                                                    \
  UNARY(abs_s##n, u##n, s##n, a < 0 ? -(u##n)a : (u##n)a)                                      \
  BINARY(min_s##n, s##n, s##n, s##n, MIN(a, b))                                                \
  BINARY(min_u##n, u##n, u##n, u##n, MIN(a, b))                                                \
  BINARY(max_s##n, s##n, s##n, s##n, MAX(a, b))                                                \
  BINARY(max_u##n, u##n, u##n, u##n, MAX(a, b))                                                \
  BINARY(shl_b##n, u##n, u##n, u32, (a << ((u##n)b & (n - 1))) & -(u##n)(b < n))               \
  BINARY(shr_u##n, u##n, u##n, u32, (a >> ((u##n)b & (n - 1))) & -(u##n)(b < n))               \
  BINARY(shr_s##n, s##n, s##n, u32, a >> (u##n)MIN(b, n - 1))                                  \
  UNARY(shl_by_b##n, u##n, u##n, a << mode)                                                    \
  UNARY(shr_by_u##n, u##n, u##n, a >> mode)                                                    \
  UNARY(shr_by_s##n, s##n, s##n, a >> mode)                                                    \
  LANEWISE(select_b##n, u##n, SOURCE_ROW(u##n, a, 1); SOURCE_ROW(u##n, b, 2);                  \
           const u##n chosen = PREDICATE(3), SOURCE(u##n, a); SOURCE(u##n, b),                 \
           chosen & lane_bit##n[lane] ? a : b)                                                 \
  COMPARISON(eq_b##n, u##n, n, a == b)                                                         \
  COMPARISON(lt_s##n, s##n, n, a < b)                                                          \
  COMPARISON(lt_u##n, u##n, n, a < b)                                                          \
  DIVISION(div_u##n, u##n, a / b)                                                              \
  DIVISION(rem_u##n, u##n, a % b)                                                              \
  DIVISION(div_s##n, s##n, b == -1 ? (s##n)(0 - (u##n)a) : a / b)                              \
  DIVISION(rem_s##n, s##n, b == -1 ? 0 : a % b)                                                \
  ONE_BY_ONE(popc_b##n, u32, __builtin_popcountll(SCALAR(u##n, 1)))                            \
  ONE_BY_ONE(clz_b##n, u32, leading_zeros(SCALAR(u##n, 1)) - (64 - n))                         \
  ONE_BY_ONE(brev_b##n, u##n, reversed(SCALAR(u##n, 1)) >> (64 - n))                           \
  ONE_BY_ONE(bfe_b##n, u##n,                                                                   \
             extract_field(SCALAR(u##n, 1), SCALAR(u32, 2), SCALAR(u32, 3), n, in->mode))      \
  ONE_BY_ONE(bfi_b##n, u##n,                                                                   \
             insert_field(SCALAR(u##n, 1), SCALAR(u##n, 2), SCALAR(u32, 3), SCALAR(u32, 4)))

INTEGERS(32)
INTEGERS(64)

BINARY(mul_wide_u32, u64, u32, u32, (u64)a * b)
BINARY(mul_wide_s32, s64, s32, s32, (s64)a * b)
BINARY(mul_hi_u32, u32, u32, u32, (u64)a * b >> 32)
BINARY(mul_hi_s32, s32, s32, s32, (s64)a * b >> 32)
ONE_BY_ONE(mul_hi_u64, u64, (u128)SCALAR(u64, 1) * SCALAR(u64, 2) >> 64)
ONE_BY_ONE(mul_hi_s64, s64, (s128)SCALAR(s64, 1) * SCALAR(s64, 2) >> 64)
TERNARY(lop3, u32, u32, u32, u32, look_up(mode, a, b, c))

// The mode is the number of bits to drop from the top.
UNARY(extend_s32, s32, u32, (s32)(a << mode) >> mode)
UNARY(extend_u32, u32, u32, a << mode >> mode)
UNARY(widen_s32, s64, s32, a)
UNARY(widen_u32, u64, u32, a)
UNARY(low_half, u32, u64, a)
UNARY(high_half, u32, u64, a >> 32)
BINARY(pack_b64, u64, u32, u32, a | (u64)b << 32)
BINARY(pack_b32, u32, u32, u32, (a & 0xffff) | b << 16)

// A funnel shift by at most 32 bits.
TERNARY(shf_l, u32, u32, u32, u32, ((u64)b << 32 | a) << (u64)MIN(c, 32) >> 32)
TERNARY(shf_r, u32, u32, u32, u32, ((u64)b << 32 | a) >> (u64)MIN(c, 32))

INLINE u32 permuted(u32 a, u32 b, u32 selectors) {
  u32 result = 0;
  for (int n = 0; n < 4; n++) {
    u32 selector = selectors >> 4 * n, byte = (selector & 4 ? b : a) >> 8 * (selector & 3) & 0xff;
    result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * n;
  }
  return result;
}
TERNARY(prmt, u32, u32, u32, u32, permuted(a, b, c))

static u32 nth_set_bit(u32 mask, u32 base, s32 offset) {
  if (!offset) return base < 32 && mask >> base & 1 ? base : ~0u;
  u32 left = offset > 0 ? (u32)offset : -(u32)offset;
  for (u32 position = base; position < 32; position += offset > 0 ? 1 : -1)
    if (mask >> position & 1 && !--left) return position;
  return ~0u;
}
ONE_BY_ONE(fns, u32, nth_set_bit(SCALAR(u32, 1), SCALAR(u32, 2), SCALAR(s32, 3)))
