// What cuda_fp16.h and cuda_bf16.h have in common. H is the type and H2 a pair; `name`
// is how functions spell it. Arithmetic is in float, rounded once.

#define EMULATOR_HALF_OPERATOR(H, H2, op, name)                                   \
  inline H operator op(H a, H b) { return (float)a op(float) b; }                 \
  inline H& operator op##=(H& a, H b) { return a = a op b; }                      \
  inline H2 operator op(H2 a, H2 b) { return {a.x op b.x, a.y op b.y}; }          \
  inline H2& operator op##=(H2& a, H2 b) { return a = a op b; }                   \
  inline H __h##name(H a, H b) { return a op b; }                                 \
  inline H2 __h##name##2(H2 a, H2 b) { return a op b; }

#define EMULATOR_HALF_COMPARISON(H, op, name)                                     \
  inline bool operator op(H a, H b) { return (float)a op(float) b; }              \
  inline bool __h##name(H a, H b) { return a op b; }

#define EMULATOR_HALF_FUNCTION(H, H2, name)                                       \
  inline H h##name(H a) { return name##f(a); }                                    \
  inline H2 h2##name(H2 a) { return {h##name(a.x), h##name(a.y)}; }

#define EMULATOR_HALVES(H, H2, name, to_float, from_float)                        \
  struct H##_raw {                                                                \
    unsigned short x;                                                             \
  };                                                                              \
  struct H {                                                                      \
    unsigned short bits;                                                          \
    H() = default;                                                                \
    H(H##_raw raw) : bits(raw.x) {}                                               \
    operator H##_raw() const { return {bits}; }                                   \
    template <class V, class = decltype((float)*(V*)0)>                           \
    H(V value) : bits(from_float(value)) {}                                       \
    operator float() const { return to_float(bits); }                             \
  };                                                                              \
  struct alignas(4) H2 {                                                          \
    H x, y;                                                                       \
  };                                                                              \
  EMULATOR_HALF_OPERATOR(H, H2, +, add) EMULATOR_HALF_OPERATOR(H, H2, -, sub)     \
  EMULATOR_HALF_OPERATOR(H, H2, *, mul) EMULATOR_HALF_OPERATOR(H, H2, /, div)     \
  EMULATOR_HALF_COMPARISON(H, ==, eq) EMULATOR_HALF_COMPARISON(H, !=, ne)         \
  EMULATOR_HALF_COMPARISON(H, <, lt) EMULATOR_HALF_COMPARISON(H, <=, le)          \
  EMULATOR_HALF_COMPARISON(H, >, gt) EMULATOR_HALF_COMPARISON(H, >=, ge)          \
  EMULATOR_HALF_FUNCTION(H, H2, exp) EMULATOR_HALF_FUNCTION(H, H2, log)           \
  EMULATOR_HALF_FUNCTION(H, H2, exp2) EMULATOR_HALF_FUNCTION(H, H2, log2)         \
  EMULATOR_HALF_FUNCTION(H, H2, sqrt) EMULATOR_HALF_FUNCTION(H, H2, rsqrt)        \
  EMULATOR_HALF_FUNCTION(H, H2, sin) EMULATOR_HALF_FUNCTION(H, H2, cos)           \
  EMULATOR_HALF_FUNCTION(H, H2, floor) EMULATOR_HALF_FUNCTION(H, H2, ceil)        \
  EMULATOR_HALF_FUNCTION(H, H2, tanh) EMULATOR_HALF_FUNCTION(H, H2, rint)         \
  inline H operator-(H a) { return -(float)a; }                                   \
  inline H __hneg(H a) { return -a; }                                             \
  inline H __habs(H a) { return fabsf(a); }                                       \
  inline H hrcp(H a) { return 1 / (float)a; }                                     \
  inline H __hmax(H a, H b) { return fmaxf(a, b); }                               \
  inline H __hmin(H a, H b) { return fminf(a, b); }                               \
  inline H __hfma(H a, H b, H c) { return fmaf(a, b, c); }                        \
  inline bool __hisnan(H a) { return a != a; }                                    \
  inline H2 __hmax2(H2 a, H2 b) { return {__hmax(a.x, b.x), __hmax(a.y, b.y)}; }  \
  inline H2 __hmin2(H2 a, H2 b) { return {__hmin(a.x, b.x), __hmin(a.y, b.y)}; }  \
  inline H2 __hfma2(H2 a, H2 b, H2 c) { return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)}; } \
  inline float __##name##2float(H a) { return a; }                                \
  inline int __##name##2int_rn(H a) { return __float2int_rn(a); }                 \
  inline H __float2##name(float a) { return a; }                                  \
  inline H __float2##name##_rn(float a) { return a; }                             \
  inline H __double2##name(double a) { return a; }                                \
  inline H __int2##name##_rn(int a) { return a; }                                 \
  inline unsigned short __##name##_as_ushort(H a) { return a.bits; }              \
  inline H __ushort_as_##name(unsigned short bits) { H a; a.bits = bits; return a; } \
  inline H2 make_##name##2(H x, H y) { return {x, y}; }                           \
  inline H2 __halves2##name##2(H x, H y) { return {x, y}; }                       \
  inline H2 __##name##2##name##2(H a) { return {a, a}; }                          \
  inline H2 __float2##name##2_rn(float a) { return {a, a}; }                      \
  inline H2 __floats2##name##2_rn(float x, float y) { return {x, y}; }            \
  inline H2 __float22##name##2_rn(float2 a) { return {a.x, a.y}; }                \
  inline float2 __##name##22float2(H2 a) { return {a.x, a.y}; }                   \
  inline H __low2##name(H2 a) { return a.x; }                                     \
  inline H __high2##name(H2 a) { return a.y; }                                    \
  inline float __low2float(H2 a) { return a.x; }                                  \
  inline float __high2float(H2 a) { return a.y; }                                 \
  inline H atomicAdd(H* to, H a) { return emulator::atomic(to, [=](H old) { return old + a; }); } \
  inline H2 atomicAdd(H2* to, H2 a) { return emulator::atomic(to, [=](H2 b) { return a + b; }); }
