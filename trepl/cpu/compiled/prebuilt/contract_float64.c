// Matrix products that are summed in float64.

#define BITS 64
#define NAMED(name) name##_float64
#include "contract/floats.h"
