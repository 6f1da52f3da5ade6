#pragma once
#include "halves.h"

EMULATOR_HALVES(__half, __half2, half, emulator::float16_to_float, emulator::float_to_float16)
typedef __half half;
typedef __half2 half2;
