// What comes before a user's source on a card: the part of C's library that device code may use.

#ifdef __CUDACC_RTC__  // NVRTC has no standard headers.

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned long uint64_t;
typedef unsigned long uintptr_t;
typedef unsigned uint;

#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295u
#define FLT_MAX 3.40282346638528859812e+38f
#define FLT_MIN 1.17549435082228750797e-38f
#define FLT_EPSILON 1.1920928955078125e-7f
#define DBL_MAX 1.7976931348623157e+308
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#define M_PI 3.14159265358979323846

namespace std {
using ::abs, ::ceil, ::cos, ::exp, ::fabs, ::floor, ::log, ::pow, ::sin, ::sqrt, ::tanh;
}

#else

#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>

#endif

// Python reaches a variable through `set` and `get`, wherever it lives.
#undef __managed__
#define __managed__ __device__

// How probe.cuh makes a name known to the driver.
#define TREPL_EXPORT __device__
#define TREPL_ENTRY(name, Pointer, ...) __device__ Pointer name = __VA_ARGS__;
