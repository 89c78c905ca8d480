/* What the AVX2 and AVX-512 kernels share. */
#pragma once

#include "tensor/kernels.h"

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,f16c")))
#define INLINE inline __attribute__((always_inline))

AVX2 static inline __m128i load_8(const unsigned char *bytes)
{
    return _mm_loadu_si64(bytes);
}

AVX2 static inline __m128i load_16(const unsigned char *bytes)
{
    return _mm_loadu_si128((const void *)bytes);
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

/* Eight elements. With a constant id, only one line of this is left. */
AVX2 static INLINE __m256 load_floats(enum dtype_id id, const unsigned char *elements, size_t i)
{
    switch (id) {
    case DTYPE_F16:
        return _mm256_cvtph_ps(load_16(elements + 2 * i));
    case DTYPE_BF16:
        return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(load_16(elements + 2 * i)), 16));
    case DTYPE_E4M3FN:
        return e4m3_floats(elements + i, 0x7F, 0x7F, 256);
    case DTYPE_E4M3FNUZ:
        return e4m3_floats(elements + i, 0xFF, 0x80, 128);
    case DTYPE_E5M2:
        return e5m2_floats(elements + i);
    case DTYPE_E5M2FNUZ:
        return e5m2fnuz_floats(elements + i);
    case DTYPE_I16:
        return _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(load_16(elements + 2 * i)));
    case DTYPE_U16:
        return _mm256_cvtepi32_ps(_mm256_cvtepu16_epi32(load_16(elements + 2 * i)));
    case DTYPE_I8:
        return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(load_8(elements + i)));
    case DTYPE_U8:
        return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(load_8(elements + i)));
    default:
        return _mm256_castsi256_ps(_mm256_loadu_si256((const void *)(elements + 4 * i)));
    }
}

/* The types that load_floats knows. */
// clang-format off
#define EACH_NARROW_TYPE(DO) \
    DO(DTYPE_F32) DO(DTYPE_F16) DO(DTYPE_BF16) DO(DTYPE_E4M3FN) DO(DTYPE_E4M3FNUZ) DO(DTYPE_E5M2) DO(DTYPE_E5M2FNUZ) \
    DO(DTYPE_I16) DO(DTYPE_U16) DO(DTYPE_I8) DO(DTYPE_U8)
// clang-format on

/* Calls survey_narrow(block, actual's type, expected's type) with constants, so that each pair gets a loop of its own.
 * The pairs are those in which expected is of actual's type, or f32, as a reference nearly always is. */
#define SURVEY_CASE(type)                                                                                              \
    case type:                                                                                                         \
        return block->types[1]->id == (type)      ? survey_narrow(block, type, type)                                   \
               : block->types[1]->id == DTYPE_F32 ? survey_narrow(block, type, DTYPE_F32)                              \
                                                  : survey_any_avx2(block);

AVX2 struct survey survey_any_avx2(struct block *block);

AVX2 static inline double add_lanes(__m256d x)
{
    return (x[0] + x[2]) + (x[1] + x[3]);
}

AVX2 static inline double largest_lane(__m256d x)
{
    __m128d pair = _mm_max_pd(_mm256_castpd256_pd128(x), _mm256_extractf128_pd(x, 1));
    return pair[0] > pair[1] ? pair[0] : pair[1];
}

/* Four of the lanes. */
struct sums {
    __m256d ab, aa, bb;
};

AVX2 static inline struct products sums_finish(struct sums low, struct sums high, const double *a, const double *b,
                                               size_t left)
{
    struct products sums = {add_lanes(low.ab + high.ab), add_lanes(low.aa + high.aa), add_lanes(low.bb + high.bb)};
    products_add_each(&sums, a, b, left);
    return sums;
}

/* Decodes and adds the elements that fill no vector. */
AVX2 static inline struct survey survey_finish(struct block *block, struct sums low, struct sums high, double error,
                                               double spread, size_t differing)
{
    size_t left = block->count % LANES, whole = block->count - left;
    for (size_t side = 0; left && side < 2; side++)
        dtype_decode(block->types[side], block->elements[side] + whole * block->types[side]->size, left,
                     block->values[side] + whole);
    struct survey all = {sums_finish(low, high, block->values[0] + whole, block->values[1] + whole, left), error,
                         spread, differing};
    survey_add_each(&all, block, whole);
    return all;
}
