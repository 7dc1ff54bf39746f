// The product in fp32. A line holds one input's weights for a panel's 16 columns.
#include "product.h"

enum { DEPTH = 512 };  // inputs in one pass. Between passes, the sums wait in `out`.

INLINE void tile(const int height, const Product *p, int64_t row, int64_t column, int64_t from,
                 int64_t to, const char *ahead, int64_t lines) {
    const int64_t inputs = p->inputs, left = p->columns - column;
    const float *x = p->x + row * inputs, *w = (const float *)p->weights + column * inputs;
    float *out = p->out + row * p->columns + column;
    Floats sums[TILE][2];
    UNROLLED for (int i = 0; i < height; i++)
        UNROLLED for (int j = 0; j < 2; j++)
            sums[i][j] = from ? load(out + i * p->columns + 8 * j, left - 8 * j, 0) : all(0);
    for (int64_t start = from; start < to; start += 32) {
        ahead = fetch(ahead, lines);
        for (int64_t k = start, stop = least(start + 32, to); k < stop; k++) {
            Floats low = _mm256_loadu_ps(w + k * PANEL), high = _mm256_loadu_ps(w + k * PANEL + 8);
            UNROLLED for (int i = 0; i < height; i++) {
                Floats input = all(x[i * inputs + k]);
                sums[i][0] = _mm256_fmadd_ps(input, low, sums[i][0]);
                sums[i][1] = _mm256_fmadd_ps(input, high, sums[i][1]);
            }
        }
    }
    UNROLLED for (int i = 0; i < height; i++)
        UNROLLED for (int j = 0; j < 2; j++) {
            if (to == inputs) write_sums(p, row + i, column + 8 * j, sums[i][j]);
            else store(out + i * p->columns + 8 * j, left - 8 * j, sums[i][j]);
        }
}

static void dense(const Product *p, Region r) {
    int64_t rows = r.bottom - r.top;
    int64_t block = parts(parts(rows, parts(rows, ROW_BLOCK)), TILE) * TILE;
    for (int64_t top = r.top; top < r.bottom; top += block) {
        int64_t bottom = least(top + block, r.bottom), lines = parts(32, parts(bottom - top, TILE));
        for (int64_t from = 0; from < p->inputs; from += DEPTH) {
            int64_t to = least(from + DEPTH, p->inputs), share = lines * parts(to - from, 32);
            for (int64_t column = r.left; column < r.right; column += PANEL) {
                const char *ahead = p->weights + ((column / PANEL + 1) * p->inputs + from) * LINE;
                for (int64_t row = top; row < bottom; row += TILE, ahead += share * LINE)
                    BY_HEIGHT(bottom - row, tile, p, row, column, from, to, ahead, lines);
            }
        }
    }
}

static int64_t list_terms(const float *x, int64_t inputs, Term *terms) {
    int64_t count = 0;
    for (int64_t start = 0; start < inputs; start += 64) {
        uint64_t set = 0;
        for (int64_t at = start; at < least(start + 64, inputs); at += 8) {
            Floats nonzero = _mm256_cmp_ps(load(x + at, inputs - at, 0), all(0), _CMP_NEQ_UQ);
            set |= (uint64_t)_mm256_movemask_ps(nonzero) << (at - start);
        }
        for (; set; set &= set - 1) {
            int64_t k = start + __builtin_ctzll(set);
            terms[count++] = (Term){k * LINE, .value = x[k]};
        }
    }
    return count;
}

static int sparse(const Product *p, Region r) {
    const int64_t panel = p->inputs * LINE;
    Term *terms = malloc(least(r.bottom - r.top, SPARSE_BLOCK) * p->inputs * sizeof(Term));
    if (!terms) return NO_MEMORY;
    for (int64_t top = r.top; top < r.bottom; top += SPARSE_BLOCK) {
        int64_t rows = least(SPARSE_BLOCK, r.bottom - top), ends[SPARSE_BLOCK], count = 0;
        for (int64_t i = 0; i < rows; i++)
            ends[i] = count += list_terms(p->x + (top + i) * p->inputs, p->inputs, terms + count);
        for (int64_t column = r.left; column < r.right; column += 2 * PANEL) {
            const char *w = p->weights + column / PANEL * panel;
            for (int64_t i = 0, at = 0; i < rows; i++) {
                Floats sums[4] = {0};
                for (; at < ends[i]; at++)
                    UNROLLED for (int j = 0; j < 4; j++) {
                        const char *line = w + j / 2 * panel + terms[at].offset;
                        Floats weights = _mm256_loadu_ps((const float *)line + j % 2 * 8);
                        sums[j] = _mm256_fmadd_ps(all(terms[at].value), weights, sums[j]);
                        if (j % 2) fetch(line + 2 * panel, 1);
                    }
                UNROLLED for (int j = 0; j < 4; j++)
                    write_sums(p, top + i, column + 8 * j, sums[j]);
            }
        }
    }
    free(terms);
    return DONE;
}

// After T5's ReLU, about one input in twenty is not zero. The first row speaks for the others.
static int region(const Product *p, Region r) {
    int64_t nonzero = 0, sample = least(p->inputs, DEPTH);
    for (int64_t k = 0; k < sample; k++) nonzero += p->x[r.top * p->inputs + k] != 0;
    if (5 * nonzero < sample) return sparse(p, r);
    // A single tile waits for memory, which delivers one panel at a time sooner than two.
    (p->wide && r.bottom - r.top > TILE ? wide_float_dense : dense)(p, r);
    return DONE;
}

int float_product(const float *x, const char *weights, const float *bias, const float *factors,
                  float *out, int64_t rows, int64_t inputs, int64_t columns, int64_t wide,
                  int64_t threads) {
    Product p = {x, weights, NULL, bias, factors, out, inputs, columns, .wide = wide};
    return in_regions(region, &p, rows, threads);
}
