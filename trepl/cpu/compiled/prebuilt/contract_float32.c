// Matrix products that are summed in float32.

#define BITS 32
#define NAMED(name) name##_float32
#include "contract/floats.h"
