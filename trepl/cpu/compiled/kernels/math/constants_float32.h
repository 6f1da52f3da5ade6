// The constants of the functions on float32.
// Polynomials list the constant term first. Each is a minimax fit by Lawson's iteration, fitted
// again after each coefficient is rounded. The error is relative, and in exact arithmetic.

static const float sqrt_half_float32 = 0x1.6a09e6p-1f;
static const float two_over_pi_float32 = 0x1.45f306p-1f;
// Sums of parts.
static const float half_pi_high_float32 = 0x1.921fb6p+0f;
static const float half_pi_low_float32 = -0x1.777a5cp-25f;
static const float half_pi_lowest_float32 = -0x1.ee59dap-50f;
static const float log2_e_high_float32 = 0x1.715476p+0f;
static const float log2_e_low_float32 = 0x1.4ae0cp-26f;
static const float log10_e_high_float32 = 0x1.bcb7b2p-2f;
static const float log10_e_low_float32 = -0x1.5b235ep-27f;
// These high parts are short, so that a product with any exponent is exact.
static const float log_2_high_float32 = 0x1.62e4p-1f;
static const float log_2_low_float32 = 0x1.7f7d1cp-20f;
static const float log10_2_high_float32 = 0x1.344p-2f;
static const float log10_2_low_float32 = 0x1.3509f8p-18f;

static const float exp_underflow_float32 = -103.97208f;  // The least x with exp(x) > 0.
static const float exp_overflow_float32 = 90;  // Even exp(x) / 2 is infinite.
static const float erf_limit_float32 = 4;  // erf has rounded to 1.
static const float erfc_limit_float32 = 10.1f;  // erfc has rounded to 0.
static const float erfc_pivot_float32 = 2;
static const float angle_limit_float32 = 0x1p17f;  // Three parts of pi / 2 reduce lesser angles.

// exp(r) = 1 + r + r^2 P(r) for |r| <= log(2) / 2, relative to exp(r) - 1. Error 2^-26.1.
static const float exp_terms_float32[] = {
    0x1.fffffep-2f, 0x1.5554b4p-3f, 0x1.5556f2p-5f, 0x1.122544p-7f, 0x1.6b9c6cp-10f,
};

// 2^r = 1 + r P(r) for |r| <= 1/2. Error 2^-28.3.
static const float exp2_terms_float32[] = {
    0x1.62e43p-1f, 0x1.ebfbdcp-3f, 0x1.c6af7ap-5f, 0x1.3b2dd2p-7f, 0x1.5f0948p-10f, 0x1.417a7p-13f,
};

// tanh(x) = x + x^3 P(x^2) for |x| <= 5/8. Error 2^-27.7.
static const float tanh_terms_float32[] = {
    -0x1.555532p-2f, 0x1.1106fcp-3f, -0x1.b83738p-5f, 0x1.5207b8p-6f, -0x1.75619ep-8f,
};

// log((1 + s) / (1 - s)) = 2 s + s^3 P(s^2) for |s| <= 0.1716. Error 2^-30.2.
static const float log_terms_float32[] = {
    0x1.55557ap-1f, 0x1.995ed8p-2f, 0x1.31e03cp-2f,
};

// atan(x) = x + x^3 P(x^2) for |x| <= 1/2. Error 2^-27.5.
static const float atan_terms_float32[] = {
    -0x1.555512p-2f, 0x1.997b14p-3f, -0x1.224af2p-3f, 0x1.a00c5cp-4f, -0x1.a41f46p-5f,
};

// asin(x) = x + x^3 P(x^2) for |x| <= 1/2. Error 2^-27.6.
static const float asin_terms_float32[] = {
    0x1.5555c8p-3f, 0x1.330204p-4f, 0x1.747bb8p-5f, 0x1.8c3e5p-6f, 0x1.595c6p-5f,
};

// erf(x) = x + x P(x^2) for |x| <= 1. Error 2^-29.4.
static const float erf_terms_float32[] = {
    0x1.06eba8p-3f, -0x1.81273ep-2f, 0x1.ce2ce6p-4f, -0x1.b7f71ap-6f, 0x1.53f224p-8f,
    -0x1.a3515ep-11f, 0x1.4771fep-14f,
};

// erf(x) = 1 - P(x - 1)^4 for 1 <= x <= erf_limit. Error 2^-26.6.
static const float erf_tail_terms_float32[] = {
    0x1.427126p-1f, -0x1.a97502p-2f, 0x1.1b648cp-8f, 0x1.a03bf4p-5f, -0x1.e8ad42p-9f,
    -0x1.67fa62p-8f, 0x1.5c4b66p-10f, 0x1.6b0624p-16f, -0x1.a3229ap-16f,
};

// erfc(x) (1 + 2 x) exp(x^2) = 1 + P((x - erfc_pivot) / (x + erfc_pivot)) for 1/2 <= x <=
// erfc_limit. Error 2^-26.0.
static const float erfc_terms_float32[] = {
    0x1.1ba038p-2f, -0x1.7bf5b6p-4f, -0x1.5407a6p-3f, 0x1.4ff5d8p-3f, -0x1.bc2b3ep-5f,
    -0x1.04896cp-7f, 0x1.1d12aep-7f, 0x1.f3fdeap-11f, -0x1.5b69a6p-10f,
};

// sin(r) = r + r^3 P(r^2) for |r| <= pi / 4. Error 2^-27.8.
static const float sin_terms_float32[] = {
    -0x1.555544p-3f, 0x1.1106c8p-7f, -0x1.991dp-13f,
};

// cos(r) = 1 - r^2 / 2 + r^4 P(r^2) for |r| <= pi / 4. Error 2^-32.7.
static const float cos_terms_float32[] = {
    0x1.55554ap-5f, -0x1.6c0c12p-10f, 0x1.99dd8p-16f,
};

// These two serve pow, which computes in double.

// log2((1 + s) / (1 - s)) = s P(s^2) for |s| <= 0.1716. Error 2^-37.8.
static const double wide_log2_terms[] = {
    0x1.71547652bedf2p+1, 0x1.ec709d12d0319p-1, 0x1.27777fe7d269bp-1, 0x1.a58d892711b17p-2,
    0x1.5ce84d5180983p-2,
};

// 2^r = 1 + r P(r) for |r| <= 1/2. Error 2^-34.3.
static const double wide_exp2_terms[] = {
    0x1.62e42ff0e1951p-1, 0x1.ebfbe07787a94p-3, 0x1.c6b08ac066331p-5, 0x1.3b29f39cef28fp-7,
    0x1.5d8a8603fc37p-10, 0x1.445c8442d6ee6p-13, 0x1.fde5f8493e258p-17,
};
