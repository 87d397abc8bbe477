/* Written by coefficients.py. Polynomials have their highest term first. */
#ifndef TK_SIMD_MATH_COEFFICIENTS_H
#define TK_SIMD_MATH_COEFFICIENTS_H

#if TK_REAL_BYTES == 4
static const float ln2_parts[] = {0x1.62e4p-1F, 0x1.7f7d1cp-20F};
static const float half_pi_parts[] = {0x1.921fb6p+0F, -0x1.777a5cp-25F, -0x1.ee59dap-50F};
static const float quarter_pi_parts[] = {0x1.921fbp-1F, 0x1.5110b4p-23F};
static const float two_thirds_parts[] = {0x1.555556p-1F, -0x1.555556p-26F};
static const float exp_terms[] = {0x1.6d15f8p-10F, 0x1.12105cp-7F, 0x1.555516p-5F, 0x1.5554d8p-3F,
                                  0x1.p-1F};
static const float log_terms[] = {0x1.2eebdap-2F, 0x1.997c1p-2F, 0x1.55555cp-1F};
static const float fine_log_terms[] = {0x1.87a09cp-3F, 0x1.c6c086p-3F, 0x1.24928ep-2F,
                                       0x1.99999ap-2F};
static const float sin_terms[] = {0x1.6db8acp-19F, -0x1.a01396p-13F, 0x1.11110ep-7F,
                                  -0x1.555556p-3F};
static const float cos_terms[] = {0x1.9bd314p-16F, -0x1.6c12c8p-10F, 0x1.555554p-5F};
static const float tanh_terms[] = {0x1.2c645ep-9F,  -0x1.116328p-7F, 0x1.64a868p-6F,
                                   -0x1.ba08b4p-5F, 0x1.1110e8p-3F,  -0x1.555556p-2F};
static const float atan_terms[] = {0x1.5a2b0ep-5F,  -0x1.51538ap-4F, 0x1.c2d782p-4F,
                                   -0x1.247348p-3F, 0x1.9998f2p-3F,  -0x1.555556p-2F};
#else
static const double ln2_parts[] = {0x1.62e42fefa38p-1, 0x1.ef35793c7673p-45};
static const double half_pi_parts[] = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54,
                                       -0x1.f1976b7ed8fbcp-110};
static const double quarter_pi_parts[] = {0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55};
static const double two_thirds_parts[] = {0x1.5555555555555p-1, 0x1.5555555555555p-55};
static const double exp_terms[] = {0x1.1f75a3caadff5p-29,
                                   0x1.af5282aacdb2ep-26,
                                   0x1.27e4da1e12fb1p-22,
                                   0x1.71ddfff6573d6p-19,
                                   0x1.a01a01a74077ap-16,
                                   0x1.a01a01ac9de9ep-13,
                                   0x1.6c16c16c16214p-10,
                                   0x1.111111110ff8bp-7,
                                   0x1.5555555555556p-5,
                                   0x1.5555555555557p-3,
                                   0x1.p-1};
static const double log_terms[] = {0x1.2b6776a1bf0b9p-3, 0x1.39fd25d62ab23p-3, 0x1.7462be245eae3p-3,
                                   0x1.c71c62c42db89p-3, 0x1.2492492e0b70cp-2, 0x1.99999999951f5p-2,
                                   0x1.5555555555558p-1};
static const double fine_log_terms[] = {
    0x1.e0499f72e39b9p-4, 0x1.df7a2eafecf14p-4, 0x1.1118d458653bcp-3, 0x1.3b1395976d2fp-3,
    0x1.745d177b22bcfp-3, 0x1.c71c71c6ea01fp-3, 0x1.2492492492524p-2, 0x1.999999999999ap-2};
static const double sin_terms[] = {
    -0x1.ab13654fd392ap-41, 0x1.61217781a8ccdp-33, -0x1.ae6454093c147p-26, 0x1.71de3a545b148p-19,
    -0x1.a01a01a01990ap-13, 0x1.111111111111p-7,   -0x1.5555555555555p-3};
static const double cos_terms[] = {-0x1.907999e6897e2p-37, 0x1.1eeb634b132cdp-29,
                                   -0x1.27e4fa1272706p-22, 0x1.a01a019f4a826p-16,
                                   -0x1.6c16c16c16955p-10, 0x1.5555555555555p-5};
static const double tanh_terms[] = {
    0x1.b2db5e7bcc919p-18, -0x1.05a480ded4603p-15, 0x1.843b2fbaf5a4dp-14, -0x1.f240ed439921ep-13,
    0x1.3526b6d281e18p-11, -0x1.7d9f6a1406a56p-10, 0x1.d6d39a9164633p-9,  -0x1.226e34723e97bp-7,
    0x1.664f487e00f92p-6,  -0x1.ba1ba1ba0ef6p-5,   0x1.11111111110a7p-3,  -0x1.5555555555555p-2};
static const double atan_terms[] = {
    -0x1.2dfbaab9786efp-7, 0x1.99b4e0c058248p-6, -0x1.37d750492dd9bp-5, 0x1.7b20b751c966ap-5,
    -0x1.ad44da04adea3p-5, 0x1.e1a7b2562efc5p-5, -0x1.110ea50256abfp-4, 0x1.3b138e6372dcap-4,
    -0x1.745d16026efd7p-4, 0x1.c71c71c01b24cp-4, -0x1.2492492488296p-3, 0x1.99999999998e1p-3,
    -0x1.5555555555555p-2};
#endif

static const double two_over_pi_parts[] = {0x1.45f307p-1,   -0x1.1b1bbe8p-28,  -0x1.6b01ec8p-55,
                                           0x1.5f47d5p-82,  -0x1.6447e48p-109, -0x1.3ad4cd8p-137,
                                           -0x1.de37dfp-167};

#endif
