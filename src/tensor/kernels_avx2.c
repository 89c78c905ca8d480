/* Whatever does not fill a vector is left to the portable code. */
#include "tensor/kernels.h"

#ifndef __x86_64__

bool kernels_use_avx2(struct kernels *kernels)
{
    (void)kernels;
    return false;
}

#else

#include "tensor/kernels_x86.h"

#include <cpuid.h>

/* Only for products of floats, which a double holds exactly. Elsewhere, fusing would change the rounding. */
#define AVX2_FMA __attribute__((target("avx2,f16c,fma")))

AVX2 static inline __m256d low_half(__m256 floats)
{
    return _mm256_cvtps_pd(_mm256_castps256_ps128(floats));
}

AVX2 static inline __m256d high_half(__m256 floats)
{
    return _mm256_cvtps_pd(_mm256_extractf128_ps(floats, 1));
}

AVX2 static inline void store_floats(double *values, __m256 floats)
{
    _mm256_storeu_pd(values, low_half(floats));
    _mm256_storeu_pd(values + 4, high_half(floats));
}

#define DECODE_CASE(id)                                                                                                \
    case id:                                                                                                           \
        for (; i + 8 <= count; i += 8)                                                                                 \
            store_floats(values + i, load_floats(id, elements, i));                                                    \
        break;

AVX2 static void decode(const struct dtype *type, const unsigned char *elements, size_t count, double *values)
{
    size_t i = 0;
    switch (type->id) {
        EACH_NARROW_TYPE(DECODE_CASE)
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

/* A comparison that holds gives -1, so masks are counted by subtracting them. */
AVX2 static inline size_t add_counts(__m256i counts)
{
    return (size_t)(counts[0] + counts[1] + counts[2] + counts[3]);
}

AVX2 static inline void sums_add(struct sums *sums, const double *a, const double *b)
{
    __m256d x = _mm256_loadu_pd(a), y = _mm256_loadu_pd(b);
    *sums = (struct sums){sums->ab + x * y, sums->aa + x * x, sums->bb + y * y};
}

AVX2 static struct products multiply(const double *a, const double *b, size_t count)
{
    struct sums low = {0}, high = {0};
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        sums_add(&low, a + i, b + i);
        sums_add(&high, a + i + 4, b + i + 4);
    }
    return sums_finish(low, high, a + i, b + i, count - i);
}

AVX2 static inline __m256d widen_range(__m256d largest, __m256d first, __m256d second)
{
    return _mm256_max_pd(largest, _mm256_max_pd(magnitude(first), magnitude(second)));
}

/* Inlined into a caller, this would come to use FMA. */
AVX2 __attribute__((noinline)) struct survey survey_any_avx2(struct block *block)
{
    for (size_t side = 0; side < 2; side++)
        decode(block->types[side], block->elements[side], block->count, block->values[side]);
    const double *a = block->values[0], *b = block->values[1], *first_row = block->first_row;
    __m256d error = {0}, spread = {0};
    __m256i differing = {0};
    size_t i = 0;
    for (; i + 4 <= block->count; i += 4) {
        error = _mm256_max_pd(error, error_at(a, b, i));
        spread = _mm256_max_pd(spread, error_at(a, first_row, i));
        differing -= (__m256i)_mm256_cmp_pd(error_at(a, b, i), (__m256d){0}, _CMP_GT_OQ);
    }
    struct survey all = {
        .error = largest_lane(error), .spread = largest_lane(spread), .differing = add_counts(differing)};
    all.products = multiply(a, b, block->count);
    survey_add_each(&all, block, i);
    return all;
}

AVX2_FMA static inline struct sums sums_add_floats(struct sums sums, __m256d x, __m256d y)
{
    return (struct sums){_mm256_fmadd_pd(x, y, sums.ab), _mm256_fmadd_pd(x, x, sums.aa),
                         _mm256_fmadd_pd(y, y, sums.bb)};
}

/* The same as survey_any_avx2, but in one loop, which keeps all the vector units busy. */
AVX2_FMA static INLINE struct survey survey_narrow(struct block *block, enum dtype_id a_type, enum dtype_id b_type)
{
    const unsigned char *a_elements = block->elements[0], *b_elements = block->elements[1];
    const double *first_row = block->first_row;
    double *a = block->values[0], *b = block->values[1];
    size_t whole = block->count / LANES * LANES;
    __m256i counts = {0};
    struct sums low = {0}, high = {0};
    __m256d error = {0}, spread = {0};
    for (size_t i = 0; i < whole; i += LANES) {
        __m256 x = load_floats(a_type, a_elements, i), y = load_floats(b_type, b_elements, i);
        store_floats(a + i, x);
        store_floats(b + i, y);
        low = sums_add_floats(low, low_half(x), low_half(y));
        high = sums_add_floats(high, high_half(x), high_half(y));
        error = widen_range(error, low_half(x) - low_half(y), high_half(x) - high_half(y));
        spread = widen_range(spread, low_half(x) - _mm256_loadu_pd(first_row + i),
                             high_half(x) - _mm256_loadu_pd(first_row + i + 4));
        counts = _mm256_sub_epi32(counts, _mm256_castps_si256(_mm256_cmp_ps(x, y, _CMP_NEQ_OQ)));
    }
    /* Each 64-bit lane holds two counts. */
    size_t pairs = add_counts(counts), differing = (pairs >> 32) + (uint32_t)pairs;
    return survey_finish(block, low, high, largest_lane(error), largest_lane(spread), differing);
}

AVX2_FMA static struct survey survey(struct block *block)
{
    switch (block->types[0]->id) {
        EACH_NARROW_TYPE(SURVEY_CASE)
    default:
        return survey_any_avx2(block);
    }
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

bool kernels_use_avx2(struct kernels *kernels)
{
    unsigned eax, ebx, ecx, edx;
    bool has_f16c = __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
    if (!has_f16c || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return false;
    *kernels = (struct kernels){decode, multiply, survey, count_beyond, count_beyond_steps};
    return true;
}

#endif
