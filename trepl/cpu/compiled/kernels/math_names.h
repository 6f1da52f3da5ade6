// Gives the functions of math.h their plain names, for the type that T_IS_FLOAT32 chooses.
// There is no guard: include it again whenever that changes.

#undef FOR_COMPUTE_TYPE
#if T_IS_FLOAT32
#define FOR_COMPUTE_TYPE(name) name##_float32
#else
#define FOR_COMPUTE_TYPE(name) name##_float64
#endif

#undef acos
#define acos FOR_COMPUTE_TYPE(acos)
#undef acosh
#define acosh FOR_COMPUTE_TYPE(acosh)
#undef asin
#define asin FOR_COMPUTE_TYPE(asin)
#undef asinh
#define asinh FOR_COMPUTE_TYPE(asinh)
#undef atan
#define atan FOR_COMPUTE_TYPE(atan)
#undef atan2
#define atan2 FOR_COMPUTE_TYPE(atan2)
#undef atanh
#define atanh FOR_COMPUTE_TYPE(atanh)
#undef ceil
#define ceil FOR_COMPUTE_TYPE(ceil)
#undef copysign
#define copysign FOR_COMPUTE_TYPE(copysign)
#undef cos
#define cos FOR_COMPUTE_TYPE(cos)
#undef cosh
#define cosh FOR_COMPUTE_TYPE(cosh)
#undef erf
#define erf FOR_COMPUTE_TYPE(erf)
#undef erfc
#define erfc FOR_COMPUTE_TYPE(erfc)
#undef exp
#define exp FOR_COMPUTE_TYPE(exp)
#undef exp2
#define exp2 FOR_COMPUTE_TYPE(exp2)
#undef expm1
#define expm1 FOR_COMPUTE_TYPE(expm1)
#undef fabs
#define fabs FOR_COMPUTE_TYPE(fabs)
#undef floor
#define floor FOR_COMPUTE_TYPE(floor)
#undef fmod
#define fmod FOR_COMPUTE_TYPE(fmod)
#undef hypot
#define hypot FOR_COMPUTE_TYPE(hypot)
#undef lgamma
#define lgamma FOR_COMPUTE_TYPE(lgamma)
#undef log
#define log FOR_COMPUTE_TYPE(log)
#undef log10
#define log10 FOR_COMPUTE_TYPE(log10)
#undef log1p
#define log1p FOR_COMPUTE_TYPE(log1p)
#undef log2
#define log2 FOR_COMPUTE_TYPE(log2)
#undef nextafter
#define nextafter FOR_COMPUTE_TYPE(nextafter)
#undef pow
#define pow FOR_COMPUTE_TYPE(pow)
#undef rint
#define rint FOR_COMPUTE_TYPE(rint)
#undef sin
#define sin FOR_COMPUTE_TYPE(sin)
#undef sinh
#define sinh FOR_COMPUTE_TYPE(sinh)
#undef sqrt
#define sqrt FOR_COMPUTE_TYPE(sqrt)
#undef tan
#define tan FOR_COMPUTE_TYPE(tan)
#undef tanh
#define tanh FOR_COMPUTE_TYPE(tanh)
#undef trunc
#define trunc FOR_COMPUTE_TYPE(trunc)
