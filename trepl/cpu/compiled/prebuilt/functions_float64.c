// The interpreter's instructions for the functions of math.h on float64.

#define TYPE float64
#include "../kernels/functions.h"
