// The constants of the functions on float64.
// Polynomials list the constant term first. Each is a minimax fit by Lawson's iteration, fitted
// again after each coefficient is rounded. The error is relative, and in exact arithmetic.

static const double sqrt_half_float64 = 0x1.6a09e667f3bcdp-1;
static const double two_over_pi_float64 = 0x1.45f306dc9c883p-1;
// Sums of parts.
static const double half_pi_high_float64 = 0x1.921fb54442d18p+0;
static const double half_pi_low_float64 = 0x1.1a62633145c07p-54;
static const double half_pi_lowest_float64 = -0x1.f1976b7ed8fbcp-110;
static const double log2_e_high_float64 = 0x1.71547652b82fep+0;
static const double log2_e_low_float64 = 0x1.777d0ffda0d24p-56;
static const double log10_e_high_float64 = 0x1.bcb7b1526e50ep-2;
static const double log10_e_low_float64 = 0x1.95355baaafad3p-57;
static const double two_thirds_high_float64 = 0x1.5555555555555p-1;
static const double two_thirds_low_float64 = 0x1.5555555555555p-55;
// These high parts are short, so that a product with any exponent is exact.
static const double log_2_high_float64 = 0x1.62e42fefa4p-1;
static const double log_2_low_float64 = -0x1.8432a1b0e2634p-43;
static const double log10_2_high_float64 = 0x1.34413509f8p-2;
static const double log10_2_low_float64 = -0x1.80433b83b532ap-44;

static const double exp_underflow_float64 = -745.1332191019411;  // The least x with exp(x) > 0.
static const double exp_overflow_float64 = 711;  // Even exp(x) / 2 is infinite.
static const double erf_limit_float64 = 6;  // erf has rounded to 1.
static const double erfc_limit_float64 = 27.3;  // erfc has rounded to 0.
static const double erfc_pivot_float64 = 4;
static const double angle_limit_float64 = 0x1p26;  // Three parts of pi / 2 reduce lesser angles.

// exp(r) = 1 + r + r^2 P(r) for |r| <= log(2) / 2, relative to exp(r) - 1. Error 2^-55.6.
static const double exp_terms_float64[] = {
    0x1.0000000000005p-1, 0x1.555555555554ep-3, 0x1.555555555225cp-5, 0x1.111111111513p-7,
    0x1.6c16c17ecf537p-10, 0x1.a01a0185fc943p-13, 0x1.a019a7b5938a4p-16, 0x1.71de68c489d77p-19,
    0x1.28a1906957131p-22, 0x1.ae95acf77ccc1p-26,
};

// 2^r = 1 + r P(r) for |r| <= 1/2. Error 2^-57.8.
static const double exp2_terms_float64[] = {
    0x1.62e42fefa39efp-1, 0x1.ebfbdff82c59cp-3, 0x1.c6b08d704a0d4p-5, 0x1.3b2ab6fba11f2p-7,
    0x1.5d87fe78b3bd1p-10, 0x1.4309130c01ea2p-13, 0x1.ffcbfbf8ac87ep-17, 0x1.62bfcddc6d9dcp-20,
    0x1.b5260de5630bp-24, 0x1.e611a3af38a51p-28, 0x1.e80e717148fb4p-32,
};

// tanh(x) = x + x^3 P(x^2) for |x| <= 5/8. Error 2^-56.4.
static const double tanh_terms_float64[] = {
    -0x1.55555555554ffp-2, 0x1.111111110ac9bp-3, -0x1.ba1ba1b50449dp-5, 0x1.664f477a8973p-6,
    -0x1.226e1624814a2p-7, 0x1.d6cf273484653p-9, -0x1.7d689b2b9ec36p-10, 0x1.3365e2648327p-11,
    -0x1.df540c9ef2df2p-13, 0x1.438e178cb9f6bp-14, -0x1.0da18e62cc58fp-16,
};

// log((1 + s) / (1 - s)) = 2 s + s^3 P(s^2) for |s| <= 0.1716. Error 2^-59.5.
static const double log_terms_float64[] = {
    0x1.5555555555592p-1, 0x1.999999997ff55p-2, 0x1.24924941dca31p-2, 0x1.c71c52189e194p-3,
    0x1.74663c02518b3p-3, 0x1.39a2008883096p-3, 0x1.2f02cf6c98ca8p-3,
};

// atan(x) = x + x^3 P(x^2) for |x| <= 1/2. Error 2^-57.8.
static const double atan_terms_float64[] = {
    -0x1.5555555555516p-2, 0x1.9999999991141p-3, -0x1.249249215ddacp-3, 0x1.c71c7090e549ap-4,
    -0x1.745cf4cad6545p-4, 0x1.3b113dbaf82f9p-4, -0x1.10f31edb51dc9p-4, 0x1.dfe97438b8786p-5,
    -0x1.a39854fb8baafp-5, 0x1.56f5935d0977p-5, -0x1.c17f26c641d9bp-6, 0x1.4b83137e2b987p-7,
};

// asin(x) = x + x^3 P(x^2) for |x| <= 1/2. Error 2^-55.9.
static const double asin_terms_float64[] = {
    0x1.555555555539p-3, 0x1.333333336e809p-4, 0x1.6db6db427b668p-5, 0x1.f1c72c38683ccp-6,
    0x1.6e89f451f4db1p-6, 0x1.1c6be069887cfp-6, 0x1.c6fddd03e26a1p-7, 0x1.8ec23a144e4d1p-7,
    0x1.abd657179e68p-8, 0x1.3fefab2e396c2p-6, -0x1.09cb0bdcbcb73p-6, 0x1.056a91cff57efp-5,
};

// erf(x) = x + x P(x^2) for |x| <= 1. Error 2^-56.0.
static const double erf_terms_float64[] = {
    0x1.06eba8214db68p-3, -0x1.812746b0379a3p-2, 0x1.ce2f21a03ffb7p-4, -0x1.b82ce311cd1dbp-6,
    0x1.565bccf40c5bdp-8, -0x1.c02daf8dc0ff5p-11, 0x1.f9a2abaf6394ep-14, -0x1.f4c979b16f83fp-17,
    0x1.b978402ddc70fp-20, -0x1.5bdbc4bd07fb4p-23, 0x1.d600d3993730fp-27, -0x1.a8920bcbbc357p-31,
};

// erf(x) = 1 - P(x - 1)^4 for 1 <= x <= erf_limit. Error 2^-55.3.
static const double erf_tail_terms_float64[] = {
    0x1.427126547746ep-1, -0x1.a974fbfa9bee1p-2, 0x1.1ad5cbad808d8p-8, 0x1.a0e537acc79c9p-5,
    -0x1.082c9c6086094p-8, -0x1.43259daeed5e3p-8, 0x1.974466f6f83bfp-11, 0x1.367b2357806c6p-12,
    -0x1.33b42ca5a9c36p-14, -0x1.412ec8b6fb81dp-17, 0x1.f2e6bc2b05e1cp-19, 0x1.716e2ba681a77p-23,
    -0x1.1fad80d560db2p-24, -0x1.b8f87990fdc71p-25, 0x1.8b5bd7e38edbep-26, -0x1.67862f52ef7d5p-28,
    0x1.334a6d7281522p-30, -0x1.173cc1aa9f8edp-32, 0x1.9557ddb1b3567p-35, -0x1.8138804eafc2dp-38,
    0x1.a4f1a4571bbc5p-42, -0x1.93afaaf2e45f9p-47,
};

// erfc(x) (1 + 2 x) exp(x^2) = 1 + P((x - erfc_pivot) / (x + erfc_pivot)) for 1/2 <= x <=
// erfc_limit. Error 2^-56.9.
static const double erfc_terms_float64[] = {
    0x1.dd2c8b74febf6p-3, -0x1.1df1ad154a28ep-3, 0x1.f7f5df66fdddp-7, 0x1.16ecefcfa5351p-4,
    -0x1.9ddb23c3eb534p-4, 0x1.7fee004e12e23p-4, -0x1.0fb06dfe20816p-4, 0x1.3079edf671657p-5,
    -0x1.0962388a63d53p-6, 0x1.49c6728b8b174p-8, -0x1.8d4a9766e6164p-11, -0x1.a1df2a93693e9p-13,
    0x1.3be03abdbe1ccp-13, -0x1.9958514984851p-16, -0x1.788c54e61f15p-17, 0x1.7f1900983813p-18,
    0x1.3d5fa33dbf19p-22, -0x1.b9c0fc6052c0fp-21, 0x1.2dc4747bd2221p-24, 0x1.c7ec9c28d5159p-24,
    -0x1.ca93c44260899p-27, -0x1.70704c7008cfbp-27,
};

// sin(r) = r + r^3 P(r^2) for |r| <= pi / 4. Error 2^-57.9.
static const double sin_terms_float64[] = {
    -0x1.5555555555548p-3, 0x1.111111110f742p-7, -0x1.a01a019bedb02p-13, 0x1.71de355ae1fbap-19,
    -0x1.ae5e512e43f5bp-26, 0x1.5d8d46fb849acp-33,
};

// cos(r) = 1 - r^2 / 2 + r^4 P(r^2) for |r| <= pi / 4. Error 2^-63.9.
static const double cos_terms_float64[] = {
    0x1.555555555554bp-5, -0x1.6c16c16c15013p-10, 0x1.a01a019c8ed0dp-16, -0x1.27e4f7f141bb9p-22,
    0x1.1ee9db8ef75d2p-29, -0x1.8fa65f25af237p-37,
};

// log((1 + s) / (1 - s)) = 2 s + 2 s^3 / 3 + s^5 P(s^2) for |s| <= 0.1716. Error 2^-73.5.
static const double pow_log_terms_float64[] = {
    0x1.9999999999996p-2, 0x1.2492492492f51p-2, 0x1.c71c71c5968c3p-3, 0x1.745d18295a007p-3,
    0x1.3b1364c7e54eap-3, 0x1.11206f732925fp-3, 0x1.de3d637e7800bp-4, 0x1.eac63a7516f51p-4,
};
