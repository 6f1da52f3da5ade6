// What comes before a user's source: the part of C's library that device code may use.

#ifdef __CUDACC_RTC__  // NVRTC has no standard headers.

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef TREPL_INT64 int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned uint32_t;
typedef unsigned TREPL_INT64 uint64_t;
typedef int64_t intptr_t;
typedef uint64_t uintptr_t;
typedef long ssize_t;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;

#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-INT_MAX - 1)
#define INT_MAX 2147483647
#define UINT_MAX 4294967295u
#define LONG_MIN (-LONG_MAX - 1)
#define LONG_MAX 9223372036854775807L
#define ULONG_MAX 18446744073709551615UL
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 9223372036854775807LL
#define ULLONG_MAX 18446744073709551615ULL
#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN LONG_MIN
#define INT64_MAX LONG_MAX
#define UINT64_MAX ULONG_MAX
#define SIZE_MAX ULONG_MAX

#define FLT_MIN 1.17549435082228750797e-38f
#define FLT_MAX 3.40282346638528859812e+38f
#define FLT_EPSILON 1.1920928955078125e-7f
#define DBL_MIN 2.2250738585072014e-308
#define DBL_MAX 1.7976931348623157e+308
#define DBL_EPSILON 2.220446049250313e-16
#define INFINITY (1.0f / 0.0f)
#define HUGE_VALF INFINITY
#define HUGE_VAL (1.0 / 0.0)
#define NAN __int_as_float(0x7fc00000)

#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

// As in <cmath>, integers and mixed types become double. NVRTC alone finds such a call ambiguous.
template <class T> struct trepl_number {};
#define TREPL_NUMBER(T) template <> struct trepl_number<T> { typedef double type; };
#define TREPL_INTEGER(T) TREPL_NUMBER(signed T) TREPL_NUMBER(unsigned T)
TREPL_INTEGER(char) TREPL_INTEGER(short) TREPL_INTEGER(int) TREPL_INTEGER(long)
TREPL_INTEGER(long long) TREPL_NUMBER(float) TREPL_NUMBER(double)
#define TREPL_OF_ONE(f) \
  template <class T> __device__ typename trepl_number<T>::type f(T a) { return f(double(a)); }
#define TREPL_OF_TWO(f)                                              \
  template <class A, class B, class = typename trepl_number<B>::type> \
  __device__ typename trepl_number<A>::type f(A a, B b) { return f(double(a), double(b)); }
TREPL_OF_ONE(sqrt) TREPL_OF_ONE(exp) TREPL_OF_ONE(exp2) TREPL_OF_ONE(log) TREPL_OF_ONE(log2)
TREPL_OF_ONE(log10) TREPL_OF_ONE(sin) TREPL_OF_ONE(cos) TREPL_OF_ONE(tan) TREPL_OF_ONE(atan)
TREPL_OF_ONE(tanh) TREPL_OF_ONE(fabs) TREPL_OF_ONE(floor) TREPL_OF_ONE(ceil) TREPL_OF_ONE(round)
TREPL_OF_TWO(pow) TREPL_OF_TWO(atan2) TREPL_OF_TWO(fmod) TREPL_OF_TWO(hypot) TREPL_OF_TWO(fmax)
TREPL_OF_TWO(fmin) TREPL_OF_TWO(copysign)

namespace std {
using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::intptr_t, ::ptrdiff_t, ::size_t;
using ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uintptr_t;
using ::abs, ::ceil, ::copysign, ::fabs, ::floor, ::fma, ::fmax, ::fmin, ::fmod, ::round, ::trunc;
using ::cbrt, ::erf, ::erfc, ::exp, ::exp2, ::expm1, ::hypot, ::lgamma, ::pow, ::sqrt, ::tgamma;
using ::log, ::log10, ::log1p, ::log2, ::isfinite, ::isinf, ::isnan, ::signbit, ::rint;
using ::acos, ::asin, ::atan, ::atan2, ::cos, ::cosh, ::sin, ::sinh, ::tan, ::tanh;
using ::memcpy, ::memset, ::printf;
template <class T> constexpr __device__ const T& min(const T& a, const T& b) { return b < a ? b : a; }
template <class T> constexpr __device__ const T& max(const T& a, const T& b) { return a < b ? b : a; }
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
