// The part of C's library that nvcc gives to every file.

#define _GLIBCXX_BITS_SPECFUN_H  // Bessel functions and the like: half of the time of <math.h>.
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
