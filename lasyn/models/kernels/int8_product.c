// The product in 8 bits. A line holds four inputs' weights for a panel's 16 columns.
//
// AVX2 multiplies bytes into 16-bit lanes, and widening each result would halve its speed. So a
// lane first sums its 32 products of a block of 64 inputs. That sum cannot overflow: it is at most
// the product of the two norms, which the scales keep within the limits in products.py. Inputs
// must be unsigned, so they are raised by 128, and a block's first line takes that off again.
#include "product.h"

// Gives the row's step, and sets `negative` if any input is.
static float quantise(const float *x, int64_t inputs, float norm, uint8_t *levels, int *negative) {
    Floats largest = all(0), longest = all(0), signs = all(0), finite = all(0);
    for (int64_t start = 0; start < inputs; start += BLOCK) {
        Floats squares = all(0);
        UNROLLED for (int at = 0; at < BLOCK; at += 8) {
            Floats v = load(x + start + at, inputs - start - at, 0);
            largest = _mm256_max_ps(largest, _mm256_andnot_ps(all(-0.0f), v));
            signs = _mm256_min_ps(signs, v);
            squares = _mm256_fmadd_ps(v, v, squares);
        }
        squares += _mm256_permute2f128_ps(squares, squares, 1);
        longest = _mm256_max_ps(longest, _mm256_hadd_ps(squares, squares));  // of each lane
        finite += squares * 0;
    }
    *negative |= max_of(-signs) > 0;
    float step = fmaxf(fmaxf(max_of(largest) / 127, sqrtf(max_of(longest)) / norm), 1e-14f);
    for (int64_t start = 0; start < parts(inputs, BLOCK) * BLOCK; start += 32) {
        Integers v[4];
        UNROLLED for (int64_t j = 0, at = start; j < 4; j++, at += 8)
            v[j] = _mm256_cvtps_epi32(load(x + at, inputs - at, 0) * (1 / step));
        Integers bytes =
            _mm256_packs_epi16(_mm256_packs_epi32(v[0], v[1]), _mm256_packs_epi32(v[2], v[3]));
        bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
        uint8_t *place = levels + start / BLOCK * TILE * BLOCK + start % BLOCK;
        _mm256_storeu_si256((Integers *)place, bytes ^ _mm256_set1_epi8(-RAISED));
    }
    return step + sum_of(finite);  // NaN for a row that is not finite, and so are its outputs
}

INLINE void write_scaled(const Product *p, const Quantised *q, int64_t row, int64_t column,
                         Integers sums) {
    Floats scales = _mm256_loadu_ps(p->scales + column) * q->steps[row];
    write_sums(p, q->top + row, column, _mm256_cvtepi32_ps(sums) * scales);
}

INLINE void tile(const int height, const Product *p, const Quantised *q, int64_t row,
                 int64_t column, const char *ahead, int64_t lines) {
    const int64_t blocks = q->blocks;
    const Integers *w = (const Integers *)(p->weights + column / PANEL * blocks * BLOCK_BYTES);
    const uint8_t *x = row_levels(q, row);
    // These stay in memory, since the lanes need every register.
    volatile Integers sums[TILE][2], ones = _mm256_set1_epi16(1);
    UNROLLED for (int i = 0; i < height; i++) sums[i][0] = sums[i][1] = _mm256_setzero_si256();
    for (int64_t block = 0; block < blocks; block++, x += TILE * BLOCK, w += 2 * (STEPS + 1)) {
        Integers lanes[TILE][2];
        ahead = fetch(ahead, lines);
        UNROLLED for (int i = 0; i < height; i++) lanes[i][0] = w[0], lanes[i][1] = w[1];
        UNROLLED for (int step = 0; step < STEPS; step++) {
            Integers low = w[2 * step + 2], high = w[2 * step + 3], input, pairs;
            // Given intrinsics, GCC reorders these sums and runs out of registers.
            UNROLLED for (int i = 0; i < height; i++)
                __asm__("vpbroadcastd %[x], %[input]\n"
                        "vpmaddubsw %[low], %[input], %[pairs]\n"
                        "vpaddw %[pairs], %[first], %[first]\n"
                        "vpmaddubsw %[high], %[input], %[input]\n"
                        "vpaddw %[input], %[second], %[second]"
                        : [first] "+x"(lanes[i][0]), [second] "+x"(lanes[i][1]),
                          [input] "=&x"(input), [pairs] "=&x"(pairs)
                        : [x] "m"(*(const uint8_t(*)[4])(x + i * BLOCK + 4 * step)),
                          [low] "x"(low), [high] "x"(high));
        }
        UNROLLED for (int i = 0; i < height; i++)
            UNROLLED for (int j = 0; j < 2; j++)
                sums[i][j] = _mm256_add_epi32(sums[i][j], _mm256_madd_epi16(lanes[i][j], ones));
    }
    UNROLLED for (int i = 0; i < height; i++)
        UNROLLED for (int j = 0; j < 2; j++)
            write_scaled(p, q, row + i, column + 8 * j, sums[i][j]);
}

__attribute__((noinline))  // or its caller's constants would take the lanes' registers
static void dense(const Product *p, const Quantised *q, int64_t rows, Region r) {
    int64_t lines = parts(STEPS + 1, parts(rows, TILE));
    for (int64_t column = r.left; column < r.right; column += PANEL) {
        const char *ahead = p->weights + (column / PANEL + 1) * q->blocks * BLOCK_BYTES;
        for (int64_t row = 0; row < rows; row += TILE, ahead += lines * q->blocks * LINE)
            BY_HEIGHT(rows - row, tile, p, q, row, column, ahead, lines);
    }
}

static int64_t list_terms(const uint8_t *levels, int64_t blocks, Term *terms) {
    const int32_t *fours = (const int32_t *)levels, zero = (int32_t)0x80808080;
    int64_t count = 0;
    for (int64_t block = 0; block < blocks; block++, fours += TILE * STEPS)
        UNROLLED for (int step = 0; step < STEPS; step++) {
            int32_t four = fours[step] ^ zero;
            terms[count] = (Term){block * BLOCK_BYTES + (step + 1) * LINE, .levels = four};
            count += four != 0;
        }
    return count;
}

// For inputs that are mostly zero and never negative, as after a ReLU. They need no raising.
static void sparse(const Product *p, const Quantised *q, int64_t rows, Region r, Term *terms) {
    int64_t panel = q->blocks * BLOCK_BYTES, ends[SPARSE_BLOCK], count = 0;
    const Integers ones = _mm256_set1_epi16(1);
    for (int64_t i = 0; i < rows; i++)
        ends[i] = count += list_terms(row_levels(q, i), q->blocks, terms + count);
    for (int64_t column = r.left; column < r.right; column += 2 * PANEL) {
        const char *w = p->weights + column / PANEL * panel, *ahead = w + 2 * panel;
        for (int64_t i = 0, at = 0; i < rows; i++) {
            Integers sums[4] = {0};
            ahead = fetch(ahead, parts(2 * panel / LINE, rows));
            for (; at < ends[i]; at++)
                UNROLLED for (int j = 0; j < 4; j++) {
                    const Integers *line = (const Integers *)(w + j / 2 * panel + terms[at].offset);
                    Integers input = _mm256_set1_epi32(terms[at].levels);
                    Integers pairs = _mm256_maddubs_epi16(input, line[j % 2]);
                    sums[j] = _mm256_add_epi32(sums[j], _mm256_madd_epi16(pairs, ones));
                }
            UNROLLED for (int j = 0; j < 4; j++) write_scaled(p, q, i, column + 8 * j, sums[j]);
        }
    }
}

static int region(const Product *p, Region r) {
    int64_t blocks = parts(p->inputs, BLOCK), most = least(r.bottom - r.top, SPARSE_BLOCK);
    float steps[SPARSE_BLOCK];
    Term *terms = malloc((most + TILE) * blocks * (STEPS * sizeof(Term) + BLOCK));
    if (!terms) return NO_MEMORY;
    Quantised q = {(uint8_t *)(terms + most * blocks * STEPS), steps, r.top, blocks};
    for (; q.top < r.bottom; q.top += most) {
        int64_t rows = least(most, r.bottom - q.top);
        int negative = 0;
        for (int64_t i = 0; i < rows; i++)
            steps[i] = quantise(p->x + (q.top + i) * p->inputs, p->inputs, p->input_norm,
                                row_levels(&q, i), &negative);
        if (!negative && (p->wide ? 4 : 2) * list_terms(q.levels, blocks, terms) < blocks * STEPS)
            sparse(p, &q, rows, r, terms);
        else (p->wide ? wide_int8_dense : dense)(p, &q, rows, r);
    }
    free(terms);
    return DONE;
}

int int8_product(const float *x, const char *weights, const float *scales, const float *bias,
                 const int32_t *lowered, float *out, int64_t rows, int64_t inputs, int64_t columns,
                 float input_norm, int64_t wide, int64_t threads) {
    Product p = {x, weights, scales, bias, NULL, out, inputs, columns, input_norm, lowered, wide};
    return in_regions(region, &p, rows, threads);
}
