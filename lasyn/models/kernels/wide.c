// The dense products with AVX-512 and VNNI. A vector holds a whole line, and a tile two panels.
// Their results are those of the AVX2 ones, to the bit.
#include "product.h"

#pragma GCC target("avx512f,avx512vnni")

// The lanes of the panel at `column` that lie inside `out`.
INLINE __mmask16 real_columns(const Product *p, int64_t column) {
    int64_t left = least(p->columns - column, PANEL);
    return left > 0 ? (1 << left) - 1 : 0;
}

INLINE void write_panel(const Product *p, int64_t row, int64_t column, __m512 sums) {
    int64_t at = row * p->columns + column;
    __mmask16 real = real_columns(p, column);
    sums += _mm512_loadu_ps(p->bias + column);
    if (p->factors) sums *= _mm512_maskz_loadu_ps(real, p->factors + at);
    _mm512_mask_storeu_ps(p->out + at, real, sums);
}

INLINE void float_tile(const int height, const Product *p, int64_t row, int64_t column,
                       const char *ahead, int64_t lines) {
    const int64_t inputs = p->inputs, panel = inputs * PANEL;
    const float *x = p->x + row * inputs, *w = (const float *)p->weights + column * inputs;
    __m512 sums[TILE][2];
    UNROLLED for (int i = 0; i < height; i++) sums[i][0] = sums[i][1] = _mm512_setzero_ps();
    for (int64_t start = 0; start < inputs; start += 32) {
        ahead = fetch(ahead, lines);
        for (int64_t k = start, stop = least(start + 32, inputs); k < stop; k++) {
            __m512 first = _mm512_loadu_ps(w + k * PANEL);
            __m512 second = _mm512_loadu_ps(w + panel + k * PANEL);
            UNROLLED for (int i = 0; i < height; i++) {
                __m512 input = _mm512_set1_ps(x[i * inputs + k]);
                sums[i][0] = _mm512_fmadd_ps(input, first, sums[i][0]);
                sums[i][1] = _mm512_fmadd_ps(input, second, sums[i][1]);
            }
        }
    }
    UNROLLED for (int i = 0; i < height; i++)
        UNROLLED for (int j = 0; j < 2; j++)
            write_panel(p, row + i, column + PANEL * j, sums[i][j]);
}

void wide_float_dense(const Product *p, Region r) {
    int64_t rows = r.bottom - r.top;
    int64_t block = parts(parts(rows, parts(rows, ROW_BLOCK)), TILE) * TILE;
    for (int64_t top = r.top; top < r.bottom; top += block) {
        int64_t bottom = least(top + block, r.bottom), lines = parts(64, parts(bottom - top, TILE));
        int64_t share = lines * parts(p->inputs, 32) * LINE;
        for (int64_t column = r.left; column < r.right; column += 2 * PANEL) {
            const char *ahead = p->weights + (column / PANEL + 2) * p->inputs * LINE;
            for (int64_t row = top; row < bottom; row += TILE, ahead += share)
                BY_HEIGHT(bottom - row, float_tile, p, row, column, ahead, lines);
        }
    }
}

INLINE void int8_tile(const int height, const Product *p, const Quantised *q, int64_t row,
                      int64_t column, const char *ahead, int64_t lines) {
    const int64_t panel = q->blocks * BLOCK_BYTES;
    const char *w = p->weights + column / PANEL * panel, *end = w + panel;
    const int32_t *x = (const int32_t *)row_levels(q, row);
    __m512i sums[TILE][2];
    UNROLLED for (int j = 0; j < 2; j++) {
        __m512i lowered = _mm512_loadu_si512(p->lowered + column + PANEL * j);
        UNROLLED for (int i = 0; i < height; i++) sums[i][j] = lowered;
    }
    for (; w < end; w += BLOCK_BYTES, x += TILE * STEPS) {
        ahead = fetch(ahead, lines);
        UNROLLED for (int step = 0; step < STEPS; step++) {
            __m512i first = _mm512_loadu_si512(w + (step + 1) * LINE);
            __m512i second = _mm512_loadu_si512(w + panel + (step + 1) * LINE), input;
            // Given intrinsics, GCC copies each sum at every step.
            UNROLLED for (int i = 0; i < height; i++)
                __asm__("vpbroadcastd %[x], %[input]\n"
                        "vpdpbusd %[first], %[input], %[left]\n"
                        "vpdpbusd %[second], %[input], %[right]"
                        : [left] "+v"(sums[i][0]), [right] "+v"(sums[i][1]), [input] "=&v"(input)
                        : [x] "m"(x[i * STEPS + step]), [first] "v"(first), [second] "v"(second));
        }
    }
    UNROLLED for (int i = 0; i < height; i++)
        UNROLLED for (int j = 0; j < 2; j++) {
            int64_t at = column + PANEL * j;
            __m512 scales = _mm512_loadu_ps(p->scales + at) * q->steps[row + i];
            write_panel(p, q->top + row + i, at, _mm512_cvtepi32_ps(sums[i][j]) * scales);
        }
}

void wide_int8_dense(const Product *p, const Quantised *q, int64_t rows, Region r) {
    int64_t lines = parts(2 * (STEPS + 1), parts(rows, TILE));
    for (int64_t column = r.left; column < r.right; column += 2 * PANEL) {
        const char *ahead = p->weights + (column / PANEL + 2) * q->blocks * BLOCK_BYTES;
        for (int64_t row = 0; row < rows; row += TILE, ahead += lines * q->blocks * LINE)
            BY_HEIGHT(rows - row, int8_tile, p, q, row, column, ahead, lines);
    }
}
