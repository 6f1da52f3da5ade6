// The interpreter's instructions for the types of 8 and 16 bits, which C widens to compute.

#include "types.h"
#include "../kernels/instruction.h"

NARROW_INSTRUCTION(int32_from_uint8, int32_, uint8_, A)
NARROW_INSTRUCTION(int32_from_int8, int32_, int8_, A)
NARROW_INSTRUCTION(int32_from_int16, int32_, int16_, A)
NARROW_INSTRUCTION(uint8_from_int32, uint8_, int32_, A)
NARROW_INSTRUCTION(int16_from_int32, int16_, int32_, A)
NARROW_INSTRUCTION(float32_from_float16, float32_, float16_, float16_to_float(A))
NARROW_INSTRUCTION(float32_from_bfloat16, float32_, bfloat16_, bfloat16_to_float(A))
NARROW_INSTRUCTION(float16_from_float32, float16_, float32_, float_to_float16(A))
NARROW_INSTRUCTION(bfloat16_from_float32, bfloat16_, float32_, float_to_bfloat16(A))

// Where the result is narrowed to a byte again, masks and images need not be widened.
NARROW_INSTRUCTION(add_uint8, uint8_, uint8_, A + B)
NARROW_INSTRUCTION(subtract_uint8, uint8_, uint8_, A - B)
NARROW_INSTRUCTION(and_uint8, uint8_, uint8_, A & B)
NARROW_INSTRUCTION(or_uint8, uint8_, uint8_, A | B)
NARROW_INSTRUCTION(xor_uint8, uint8_, uint8_, A ^ B)
NARROW_INSTRUCTION(equal_uint8, uint8_, uint8_, A == B)
NARROW_INSTRUCTION(not_equal_uint8, uint8_, uint8_, A != B)
