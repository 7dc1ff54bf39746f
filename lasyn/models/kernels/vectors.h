// What the kernels share: AVX2 vectors of eight floats. Sizes are int64_t, as ctypes passes them.
#pragma once

#include <immintrin.h>
#include <math.h>
#include <omp.h>
#include <stdint.h>
#include <stdlib.h>

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#define EACH_ROW _Pragma("omp parallel for num_threads(threads)") for (int64_t r = 0; r < rows; r++)
#define LOG2_E 1.44269504f

typedef __m256 Floats;
typedef __m256i Integers;
enum { DONE, NO_MEMORY };  // what every kernel returns

INLINE int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
INLINE int64_t parts(int64_t size, int64_t part) { return (size + part - 1) / part; }
INLINE Floats all(float x) { return _mm256_set1_ps(x); }

INLINE Integers first_lanes(int64_t count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

// Eight of the `left` floats at x. Lanes past the end are `fill`, and their memory is not read.
INLINE Floats load(const float *x, int64_t left, float fill) {
    if (left >= 8) return _mm256_loadu_ps(x);
    Integers real = first_lanes(left);
    return _mm256_blendv_ps(all(fill), _mm256_maskload_ps(x, real), (Floats)real);
}

INLINE void store(float *x, int64_t left, Floats v) {
    if (left >= 8) _mm256_storeu_ps(x, v);
    else if (left > 0) _mm256_maskstore_ps(x, first_lanes(left), v);
}

INLINE float sum_of(Floats v) {
    __m128 half = _mm256_castps256_ps128(v) + _mm256_extractf128_ps(v, 1);
    half += _mm_movehl_ps(half, half);
    return half[0] + half[1];
}

INLINE float max_of(Floats v) {
    __m128 half = _mm_max_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
    half = _mm_max_ps(half, _mm_movehl_ps(half, half));
    return half[0] > half[1] ? half[0] : half[1];
}

INLINE float row_max(const float *x, int64_t size) {
    Floats most = all(-INFINITY);
    for (int64_t at = 0; at < size; at += 8)
        most = _mm256_max_ps(load(x + at, size - at, -INFINITY), most);
    return max_of(most);
}

// 2^x for x <= 0, to a relative 2e-7. Zero where the result would be subnormal; NaN stays NaN.
INLINE Floats power_of_two(Floats x) {
    Floats whole = _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
    Floats rest = x - whole, series = all(1.54035304e-4f);  // ln(2)^n / n!
    const float terms[] = {1.33335581e-3f, 9.61812911e-3f, 5.55041087e-2f,
                           2.40226507e-1f, 6.93147181e-1f, 1};
    UNROLLED for (int n = 0; n < 6; n++) series = _mm256_fmadd_ps(series, rest, all(terms[n]));
    Integers exponent = _mm256_add_epi32(_mm256_cvtps_epi32(whole), _mm256_set1_epi32(127));
    Floats tiny = _mm256_cmp_ps(x, all(-125), _CMP_LT_OQ);
    return _mm256_andnot_ps(tiny, series * (Floats)_mm256_slli_epi32(exponent, 23));
}

// Σ 2^((x - shift) · rate). The terms go to `out`, unless that is NULL.
INLINE float exponentiate(const float *x, int64_t size, float shift, float rate, float *out) {
    Floats total = all(0);
    for (int64_t at = 0; at < size; at += 8) {
        Floats terms = power_of_two((load(x + at, size - at, -INFINITY) - shift) * rate);
        if (out) store(out + at, size - at, terms);
        total += terms;
    }
    return sum_of(total);
}
