// The interpreter's instructions for the functions of math.h on float32.

#define TYPE float32
#include "../kernels/functions.h"
