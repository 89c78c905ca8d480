/* With AVX2, most of the time goes into widening floats to doubles. Here that takes half the instructions. */
#include "tensor/kernels.h"

#ifndef __x86_64__

void kernels_add_avx512(struct kernels *kernels)
{
    (void)kernels;
}

#else

#include "tensor/kernels_x86.h"

#define AVX512 __attribute__((target("avx2,f16c,fma,avx512f,avx512dq")))

enum { LARGER_MAGNITUDE = 0xB };

/* Products of floats are exact in a double, so fusing changes no bit. */
AVX512 static INLINE struct survey survey_narrow(struct block *block, enum dtype_id a_type, enum dtype_id b_type)
{
    const unsigned char *a_elements = block->elements[0], *b_elements = block->elements[1];
    const double *first_row = block->first_row;
    size_t whole = block->count / LANES * LANES;
    __m512d ab = {0}, aa = {0}, bb = {0}, error = {0}, spread = {0};
    __m512i differing = {0};
    for (size_t i = 0; i < whole; i += LANES) {
        __m512d x = _mm512_cvtps_pd(load_floats(a_type, a_elements, i)),
                y = _mm512_cvtps_pd(load_floats(b_type, b_elements, i));
        _mm512_storeu_pd(block->values[0] + i, x);
        _mm512_storeu_pd(block->values[1] + i, y);
        ab = _mm512_fmadd_pd(x, y, ab);
        aa = _mm512_fmadd_pd(x, x, aa);
        bb = _mm512_fmadd_pd(y, y, bb);
        error = _mm512_range_pd(error, x - y, LARGER_MAGNITUDE);
        spread = _mm512_range_pd(spread, x - _mm512_loadu_pd(first_row + i), LARGER_MAGNITUDE);
        differing =
            _mm512_mask_add_epi64(differing, _mm512_cmp_pd_mask(x, y, _CMP_NEQ_OQ), differing, _mm512_set1_epi64(1));
    }
    struct sums low = {_mm512_castpd512_pd256(ab), _mm512_castpd512_pd256(aa), _mm512_castpd512_pd256(bb)};
    struct sums high = {_mm512_extractf64x4_pd(ab, 1), _mm512_extractf64x4_pd(aa, 1), _mm512_extractf64x4_pd(bb, 1)};
    return survey_finish(block, low, high, _mm512_reduce_max_pd(error), _mm512_reduce_max_pd(spread),
                         (size_t)_mm512_reduce_add_epi64(differing));
}

AVX512 static struct survey survey(struct block *block)
{
    switch (block->types[0]->id) {
        EACH_NARROW_TYPE(SURVEY_CASE)
    default:
        return survey_any_avx2(block);
    }
}

void kernels_add_avx512(struct kernels *kernels)
{
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"))
        kernels->survey = survey;
}

#endif
