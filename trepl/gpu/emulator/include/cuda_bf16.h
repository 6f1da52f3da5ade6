#pragma once
#include "halves.h"

EMULATOR_HALVES(__nv_bfloat16, __nv_bfloat162, bfloat16, emulator::bfloat16_to_float,
                emulator::float_to_bfloat16)
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
