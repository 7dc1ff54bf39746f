// What the two matrix products share: out = (x Wᵀ + bias) · factors.
//
// W is packed in panels of 16 columns of `out`, and a panel is a run of 64-byte lines. Each output
// is summed in the same order by every path, so a row's result does not depend on its batch.
#pragma once

#include "vectors.h"

enum {
    PANEL = 16,
    LINE = 64,
    TILE = 6,         // rows whose sums with one panel fill twelve of the sixteen registers
    ROW_BLOCK = 96,   // rows that stay in the L2 cache while the panels stream past
    SPARSE_BLOCK = 384,
};

typedef struct {
    const float *x;          // (rows, inputs)
    const char *weights;
    const float *scales;     // of 8-bit weights, for each column
    const float *bias;       // both are padded to whole pairs of panels
    const float *factors;    // (rows, columns), or NULL
    float *out;              // (rows, columns)
    int64_t inputs, columns;
    float input_norm;        // in 8 bits: the most that a lane's inputs may have, in levels
    const int32_t *lowered;  // in 8 bits: what takes the inputs' raise off each column's sum
    int64_t wide;            // whether to use wide.c
} Product;

// One thread's rows, and its columns in whole pairs of panels.
typedef struct { int64_t top, bottom, left, right; } Region;

// Rows of x in 8 bits, in blocks of 64 inputs.
enum { BLOCK = 64, STEPS = BLOCK / 4, BLOCK_BYTES = (STEPS + 1) * LINE, RAISED = 128 };

typedef struct {
    uint8_t *levels;  // (tiles, blocks, TILE, BLOCK), so that a tile reads them in order
    float *steps;     // (rows,) what one level is worth
    int64_t top, blocks;
} Quantised;

INLINE uint8_t *row_levels(const Quantised *q, int64_t row) {
    return q->levels + (row / TILE * q->blocks * TILE + row % TILE) * BLOCK;
}

// An input that is not zero, and where the line of its weights lies in a panel.
typedef struct { int32_t offset; union { float value; int32_t levels; }; } Term;

void wide_float_dense(const Product *p, Region r);
void wide_int8_dense(const Product *p, const Quantised *q, int64_t rows, Region r);

INLINE void write_sums(const Product *p, int64_t row, int64_t column, Floats sums) {
    int64_t at = row * p->columns + column, left = p->columns - column;
    sums += _mm256_loadu_ps(p->bias + column);
    if (p->factors) sums *= load(p->factors + at, left, 0);
    store(p->out + at, left, sums);
}

// Weights come from main memory, so the next ones are fetched a few at a time during the work.
INLINE const char *fetch(const char *ahead, int64_t lines) {
    for (; lines > 0; lines--, ahead += LINE) _mm_prefetch(ahead, _MM_HINT_T1);
    return ahead;
}

INLINE int in_regions(int (*work)(const Product *, Region), const Product *p, int64_t rows,
                      int64_t threads) {
    int64_t pairs = parts(p->columns, 2 * PANEL);
    int status = DONE;
#pragma omp parallel num_threads(threads) reduction(max : status)
    {
        int64_t own = omp_get_thread_num(), count = omp_get_num_threads();
        Region r = {0, rows, 0, pairs};
        if (pairs >= 4 * count || rows < TILE * count)
            r.left = pairs * own / count, r.right = pairs * (own + 1) / count;
        else r.top = rows * own / count, r.bottom = rows * (own + 1) / count;
        r.left *= 2 * PANEL, r.right = least(r.right * 2 * PANEL, p->columns);
        if (r.top < r.bottom && r.left < r.right) status = work(p, r);
    }
    return status;
}

// Calls `tile` with its first argument as a constant, so that its sums stay in registers.
#define BY_HEIGHT(height, tile, ...)              \
    switch (height) {                             \
        case 1: tile(1, __VA_ARGS__); break;      \
        case 2: tile(2, __VA_ARGS__); break;      \
        case 3: tile(3, __VA_ARGS__); break;      \
        case 4: tile(4, __VA_ARGS__); break;      \
        case 5: tile(5, __VA_ARGS__); break;      \
        default: tile(TILE, __VA_ARGS__);         \
    }
