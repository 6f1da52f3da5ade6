// The interpreter's instructions for the functions of arithmetic.h that have loops.
// The narrower integers are widened first, which gives the same low bits.

#include "types.h"
#include "../kernels/instruction.h"

typedef int64_ T;
#define T_IS_FLOAT 0
#include "arithmetic.h"

SCALAR_INSTRUCTION(call_greatest_divisor_int64, T, T, greatest_divisor(A, B))
SCALAR_INSTRUCTION(call_power_int64, T, T, power(A, B))
