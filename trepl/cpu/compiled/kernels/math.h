// The functions of <math.h>, as NAME_float32 and NAME_float64. Follows types.h.
//
// A result depends on the arguments alone, not on the vector width or on what the compiler knows:
// each function is a fixed sequence of IEEE operations, with selections and no branches, so that
// loops over it vectorise. Only targets with and without FMA differ. Needs -ffp-contract=off.
// The exceptions call scalar functions of the C library: see math/libm.h and math/huge_angles.h.

#ifndef TREPL_MATH_H
#define TREPL_MATH_H

#include "math/constants_float32.h"
#include "math/constants_float64.h"
#include "math/libm.h"

#define REAL_BITS 64
#include "math/generic.h"
#undef REAL_BITS
#define REAL_BITS 32
#include "math/generic.h"
#undef REAL_BITS

#include "math/pow.h"

#endif
