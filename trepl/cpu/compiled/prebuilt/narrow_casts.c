// The interpreter's instructions for the types of 8 and 16 bits, in which C does not compute.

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
