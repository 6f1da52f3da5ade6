// Hands NaNs and the angles that are too large to reduce inline to the C library, lane by lane.

// `function` is an `enum trigonometric`. It travels as a number, since GCC 16 crashes on a clone
// with a uniform argument.
#define PARAMETERS(type) (type a, type usual, type function)

INLINE real F(mend_lane) PARAMETERS(real) {
  return __builtin_expect(a < F(angle_limit), 1) ? usual : (real)libm_trigonometric(function, a);
}

#if defined(__x86_64__) && defined(__ELF__) && !defined(__clang__)
// That branch keeps a loop from vectorising. A call does not, if the callee has clones for vectors.
// GCC's own clones would branch once a lane, which costs more than the sine. So they are written
// here, under the names that the x86 vector function ABI gives them, and test all lanes at once.

#pragma omp declare simd notinbranch
__attribute__((const, visibility("hidden"))) real F(mend_huge_angle) PARAMETERS(real);

// Defined under another name in C, or GCC would clone it after all.
#define QUOTE(text) #text
#define DEFINE_AS(prefix, symbol, type, name)                     \
  static type name PARAMETERS(type) __asm__(prefix QUOTE(symbol)); \
  __attribute__((used)) static type name PARAMETERS(type)

DEFINE_AS("", F(mend_huge_angle), real, F(mend_scalar)) { return F(mend_lane)(a, usual, function); }

__attribute__((cold, noinline))
static void F(mend_lanes)(const real *a, real *usual, int count, real function) {
  for (int k = 0; k < count; k++) usual[k] = F(mend_lane)(a[k], usual[k], function);
}

#define VECTOR(element, bytes) element __attribute__((vector_size(bytes)))
#define CLONE(isa, bytes, lanes, any)                                                 \
  typedef VECTOR(real, bytes) F(vector_##isa);                                        \
  DEFINE_AS("_ZGV" #isa "N" QUOTE(lanes) "vvv_", F(mend_huge_angle), F(vector_##isa), \
            F(mend_##isa)) {                                                          \
    const VECTOR(float, bytes) huge = (VECTOR(float, bytes))~(a < F(angle_limit));    \
    if (__builtin_expect(!any(huge), 1)) return usual;                                \
    F(vector_##isa) angles = a, results = usual;                                      \
    F(mend_lanes)((real *)&angles, (real *)&results, lanes, function[0]);             \
    return results;                                                                   \
  }
#define ANY_OF_512(mask) \
  __builtin_ia32_ptestmd512((VECTOR(int, 64))mask, (VECTOR(int, 64))mask, -1)
#if REAL_BITS == 32
#define LANES(floats, doubles) floats
#else
#define LANES(floats, doubles) doubles
#endif

CLONE(b, 16, LANES(4, 2), __builtin_ia32_movmskps)
#ifdef __AVX__
CLONE(c, 32, LANES(8, 4), __builtin_ia32_movmskps256)
CLONE(d, 32, LANES(8, 4), __builtin_ia32_movmskps256)
#endif
#ifdef __AVX512F__
CLONE(e, 64, LANES(16, 8), ANY_OF_512)
#endif

#undef QUOTE
#undef DEFINE_AS
#undef VECTOR
#undef CLONE
#undef ANY_OF_512
#undef LANES

#else
INLINE real F(mend_huge_angle) PARAMETERS(real) { return F(mend_lane)(a, usual, function); }
#endif

#undef PARAMETERS
