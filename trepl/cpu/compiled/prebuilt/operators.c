// The interpreter's instructions for C's operators and casts. expressions.py composes their names.

#include "types.h"
#include "../kernels/instruction.h"

// A comparison gives an integer as wide as its operands, which is what `select` takes.
#define COMMON(type, Truth)                                  \
  INSTRUCTION(add_##type, type##_, type##_, A + B)           \
  INSTRUCTION(subtract_##type, type##_, type##_, A - B)      \
  INSTRUCTION(multiply_##type, type##_, type##_, A * B)      \
  INSTRUCTION(negate_##type, type##_, type##_, -A)           \
  INSTRUCTION(equal_##type, Truth, type##_, A == B)          \
  INSTRUCTION(not_equal_##type, Truth, type##_, A != B)      \
  INSTRUCTION(less_##type, Truth, type##_, A < B)            \
  INSTRUCTION(less_equal_##type, Truth, type##_, A <= B)

#define FLOATING(type, Truth)                                     \
  COMMON(type, Truth)                                             \
  INSTRUCTION(divide_##type, type##_, type##_, A / B)             \
  INSTRUCTION(int32_from_##type, int32_, type##_, TRUNCATE_32(A)) \
  INSTRUCTION(int64_from_##type, int64_, type##_, TRUNCATE_64(A))

// Both sides of a `?:` are computed, so nothing may trap or be undefined, whatever the operands.
#define INTEGER(type, bits)                                                                    \
  COMMON(type, type##_)                                                                        \
  SCALAR_INSTRUCTION(divide_##type, type##_, type##_, B == 0 || B == -1 ? -A : A / B)          \
  SCALAR_INSTRUCTION(remainder_##type, type##_, type##_, B == 0 || B == -1 ? 0 : A % B)        \
  INSTRUCTION(and_##type, type##_, type##_, A & B)                                             \
  INSTRUCTION(or_##type, type##_, type##_, A | B)                                              \
  INSTRUCTION(xor_##type, type##_, type##_, A ^ B)                                             \
  INSTRUCTION(shift_left_##type, type##_, u##type##_, A << (B & (bits - 1)))                   \
  INSTRUCTION(shift_right_##type, type##_, type##_, A >> (B & (bits - 1)))                     \
  INLINE type##_ choose_##type(type##_ truth, type##_ yes, type##_ no) {                       \
    return truth ? yes : no;                                                                   \
  }                                                                                            \
  INSTRUCTION(select_##type, type##_, type##_, choose_##type(A, B, C))                         \
  INSTRUCTION(float32_from_##type, float32_, type##_, A)                                       \
  INSTRUCTION(float64_from_##type, float64_, type##_, A)

FLOATING(float32, int32_)
FLOATING(float64, int64_)
INTEGER(int32, 32)
INTEGER(int64, 64)

// In its other operations uint64 has the bits of int64.
INSTRUCTION(less_uint64, int64_, uint64_, A < B)
INSTRUCTION(less_equal_uint64, int64_, uint64_, A <= B)
INSTRUCTION(shift_right_uint64, uint64_, uint64_, A >> (B & 63))
SCALAR_INSTRUCTION(divide_uint64, uint64_, uint64_, B ? A / B : 0)
SCALAR_INSTRUCTION(remainder_uint64, uint64_, uint64_, B ? A % B : 0)

INSTRUCTION(float64_from_float32, float64_, float32_, A)
INSTRUCTION(float32_from_float64, float32_, float64_, A)
INSTRUCTION(int64_from_int32, int64_, int32_, A)
INSTRUCTION(int32_from_int64, int32_, int64_, A)

OPERATION(copy_1) { __builtin_memmove(result, a, (count + LANES - 1) & -LANES); }
OPERATION(copy_2) { each_copy_1(result, a, b, c, 2 * ((count + LANES - 1) & -LANES)); }
INSTRUCTION(copy_4, int32_, int32_, A)
INSTRUCTION(copy_8, int64_, int64_, A)
