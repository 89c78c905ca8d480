/* Whatever does not fill a vector is left to the portable kernels. FMA is not used: it would round differently. */
#include "tensor/kernels.h"

#ifndef __x86_64__

const struct kernels *avx2_kernels(void)
{
    return NULL;
}

#else

#include <cpuid.h>
#include <immintrin.h>
#include <math.h>

#define AVX2 __attribute__((target("avx2,f16c")))

AVX2 static inline __m128i load_8(const unsigned char *bytes)
{
    return _mm_loadu_si64(bytes);
}

AVX2 static inline __m128i load_16(const unsigned char *bytes)
{
    return _mm_loadu_si128((const void *)bytes);
}

AVX2 static inline void store_floats(double *values, __m256 floats)
{
    _mm256_storeu_pd(values, _mm256_cvtps_pd(_mm256_castps256_ps128(floats)));
    _mm256_storeu_pd(values + 4, _mm256_cvtps_pd(_mm256_extractf128_ps(floats, 1)));
}

/* Moved into a float16, an e4m3 number is right but for its bias and its NaN. */
AVX2 static inline __m256 e4m3_floats(const unsigned char *bytes, short nan_mask, short nan_bits, float scale)
{
    __m128i words = _mm_cvtepi8_epi16(load_8(bytes));
    __m128i is_nan = _mm_cmpeq_epi16(_mm_and_si128(words, _mm_set1_epi16(nan_mask)), _mm_set1_epi16(nan_bits));
    __m128i halves = _mm_andnot_si128(_mm_set1_epi16(0x4000), _mm_slli_epi16(words, 7));
    return _mm256_mul_ps(_mm256_cvtph_ps(_mm_or_si128(halves, is_nan)), _mm256_set1_ps(scale));
}

AVX2 static inline __m256 e5m2_floats(const unsigned char *bytes)
{
    return _mm256_cvtph_ps(_mm_unpacklo_epi8(_mm_setzero_si128(), load_8(bytes)));
}

/* The top exponent is finite here, so such numbers go through float16 at half their size. */
AVX2 static inline __m256 e5m2fnuz_floats(const unsigned char *bytes)
{
    __m128i halves = _mm_unpacklo_epi8(_mm_setzero_si128(), load_8(bytes)), top = _mm_set1_epi16(0x7C00);
    __m128i is_nan = _mm_cmpeq_epi16(halves, _mm_set1_epi16(INT16_MIN));
    __m128i is_top = _mm_cmpeq_epi16(_mm_and_si128(halves, top), top);
    halves = _mm_or_si128(_mm_sub_epi16(halves, _mm_and_si128(is_top, _mm_set1_epi16(0x0400))), is_nan);
    __m256 scale =
        _mm256_blendv_ps(_mm256_set1_ps(0.5F), _mm256_set1_ps(1), _mm256_castsi256_ps(_mm256_cvtepi16_epi32(is_top)));
    return _mm256_mul_ps(_mm256_cvtph_ps(halves), scale);
}

#define DECODE_CASE(id, size, floats)                                                                                  \
    case id:                                                                                                           \
        for (const unsigned char *at = elements; i + 8 <= count; i += 8, at += 8 * (size_t)(size))                     \
            store_floats(values + i, floats);                                                                          \
        break

AVX2 static void decode(const struct dtype *type, const unsigned char *elements, size_t count, double *values)
{
    size_t i = 0;
    switch (type->id) {
        DECODE_CASE(DTYPE_F32, 4, _mm256_castsi256_ps(_mm256_loadu_si256((const void *)at)));
        DECODE_CASE(DTYPE_F16, 2, _mm256_cvtph_ps(load_16(at)));
        DECODE_CASE(DTYPE_BF16, 2, _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(load_16(at)), 16)));
        DECODE_CASE(DTYPE_E4M3FN, 1, e4m3_floats(at, 0x7F, 0x7F, 256));
        DECODE_CASE(DTYPE_E4M3FNUZ, 1, e4m3_floats(at, 0xFF, 0x80, 128));
        DECODE_CASE(DTYPE_E5M2, 1, e5m2_floats(at));
        DECODE_CASE(DTYPE_E5M2FNUZ, 1, e5m2fnuz_floats(at));
        DECODE_CASE(DTYPE_I16, 2, _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(load_16(at))));
        DECODE_CASE(DTYPE_U16, 2, _mm256_cvtepi32_ps(_mm256_cvtepu16_epi32(load_16(at))));
        DECODE_CASE(DTYPE_I8, 1, _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(load_8(at))));
        DECODE_CASE(DTYPE_U8, 1, _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(load_8(at))));
    default:
        break;
    }
    if (i < count)
        dtype_decode(type, elements + i * type->size, count - i, values + i);
}

AVX2 static inline __m256d magnitude(__m256d x)
{
    return _mm256_andnot_pd(_mm256_set1_pd(-0.0), x);
}

AVX2 static inline __m256d error_at(const double *a, const double *b, size_t i)
{
    return magnitude(_mm256_loadu_pd(a + i) - _mm256_loadu_pd(b + i));
}

AVX2 static inline double add_lanes(__m256d x)
{
    return (x[0] + x[2]) + (x[1] + x[3]);
}

AVX2 static inline double largest_lane(__m256d x)
{
    __m128d pair = _mm_max_pd(_mm256_castpd256_pd128(x), _mm256_extractf128_pd(x, 1));
    return pair[0] > pair[1] ? pair[0] : pair[1];
}

/* A comparison that holds gives -1, so masks are counted by subtracting them. */
AVX2 static inline size_t add_counts(__m256i counts)
{
    return (size_t)(counts[0] + counts[1] + counts[2] + counts[3]);
}

AVX2 static struct products multiply(const double *a, const double *b, size_t count)
{
    __m256d ab[2] = {0}, aa[2] = {0}, bb[2] = {0};
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
#pragma GCC unroll 2
        for (size_t half = 0; half < 2; half++) {
            __m256d x = _mm256_loadu_pd(a + i + 4 * half), y = _mm256_loadu_pd(b + i + 4 * half);
            ab[half] += x * y;
            aa[half] += x * x;
            bb[half] += y * y;
        }
    }
    struct products sums = {add_lanes(ab[0] + ab[1]), add_lanes(aa[0] + aa[1]), add_lanes(bb[0] + bb[1])};
    products_add_each(&sums, a + i, b + i, count - i);
    return sums;
}

AVX2 static struct distance measure(const double *a, const double *b, size_t count)
{
    __m256d largest = {0}, sum = {0};
    __m256i equal = {0};
    size_t i = 0;
    for (; i + 8 <= count; i += 8) {
        __m256d low = error_at(a, b, i), high = error_at(a, b, i + 4);
        largest = _mm256_max_pd(largest, _mm256_max_pd(low, high));
        sum += low + high;
        equal -= _mm256_cmpeq_epi64((__m256i)low, (__m256i){0}) + _mm256_cmpeq_epi64((__m256i)high, (__m256i){0});
    }
    struct distance all = {largest_lane(largest), i - add_counts(equal), isfinite(add_lanes(sum))};
    struct distance rest = portable_kernels.measure(a + i, b + i, count - i);
    return (struct distance){all.largest > rest.largest ? all.largest : rest.largest, all.differing + rest.differing,
                             all.is_finite && rest.is_finite};
}

AVX2 static double largest_distance(const double *a, const double *b, size_t count)
{
    __m256d largest = {0};
    size_t i = 0;
    for (; i + 8 <= count; i += 8)
        largest = _mm256_max_pd(largest, _mm256_max_pd(error_at(a, b, i), error_at(a, b, i + 4)));
    double most = largest_lane(largest), rest = portable_kernels.largest_distance(a + i, b + i, count - i);
    return most > rest ? most : rest;
}

AVX2 static size_t count_beyond(const double *a, const double *b, size_t count, double atol, double rtol)
{
    __m256i beyond = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        beyond -=
            (__m256i)_mm256_cmp_pd(error_at(a, b, i), atol + rtol * magnitude(_mm256_loadu_pd(b + i)), _CMP_GT_OQ);
    size_t total = add_counts(beyond);
    return total + portable_kernels.count_beyond(a + i, b + i, count - i, atol, rtol);
}

/* The signed place of the nearest float of a narrower type, whose least normal number has the biased exponent least. */
AVX2 static inline __m256d steps_from_zero(__m256d x, long long fraction_bits, long long least)
{
    const __m256d whole = _mm256_set1_pd(0x1p52); /* from here on, a double's last bit is worth 1 */
    __m256i exponent = _mm256_max_epi32(_mm256_srli_epi64((__m256i)magnitude(x), 52), _mm256_set1_epi64x(least));
    __m256d scale = (__m256d)_mm256_slli_epi64(2 * 1023 + fraction_bits - exponent, 52);
    __m256i below = _mm256_sll_epi64(exponent - least, _mm_cvtsi64_si128(fraction_bits));
    __m256d steps = (__m256d)((__m256i)(magnitude(x) * scale + whole) + below) - whole;
    return _mm256_or_pd(steps, _mm256_and_pd(x, _mm256_set1_pd(-0.0)));
}

AVX2 static size_t count_beyond_steps(const double *a, const double *b, size_t count, const struct dtype *type,
                                      double steps)
{
    __m256i beyond = {0};
    size_t i = 0;
    long long fraction_bits = type->fraction_bits, least = 1023 + 1 - type->bias;
    for (; dtype_is_float(type) && type->id != DTYPE_F64 && i + 4 <= count; i += 4) {
        __m256d apart = steps_from_zero(_mm256_loadu_pd(a + i), fraction_bits, least) -
                        steps_from_zero(_mm256_loadu_pd(b + i), fraction_bits, least);
        beyond -= (__m256i)_mm256_cmp_pd(magnitude(apart), _mm256_set1_pd(steps), _CMP_GT_OQ);
    }
    size_t total = add_counts(beyond);
    return total + portable_kernels.count_beyond_steps(a + i, b + i, count - i, type, steps);
}

const struct kernels *avx2_kernels(void)
{
    static const struct kernels kernels = {decode,           multiply,     measure,
                                           largest_distance, count_beyond, count_beyond_steps};
    unsigned eax, ebx, ecx, edx;
    bool has_f16c = __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
    return has_f16c && __builtin_cpu_supports("avx2") ? &kernels : NULL;
}

#endif
