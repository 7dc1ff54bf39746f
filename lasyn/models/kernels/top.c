// The largest entries of each row of a matrix (rows, size).
#include "vectors.h"

enum { CHIEF = 4 };  // as in rows.py
#define ROOM 1.001f  // in a bound, for rounding

// Put a value at place `at` of a heap whose root is its least, and let it sink.
INLINE void sink(float *values, int64_t *columns, int64_t count, int64_t at, float value,
                 int64_t column) {
    for (int64_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && values[child + 1] < values[child];
        if (!(values[child] < value)) break;
        values[at] = values[child], columns[at] = columns[child];
    }
    values[at] = value, columns[at] = column;
}

// Each row's `count` largest values and their columns, in no order.
int top_k(const float *x, float *values, int64_t *columns, int64_t rows, int64_t size,
          int64_t count, int64_t threads) {
    EACH_ROW {
        const float *own = x + r * size;
        float *heap = values + r * count;
        int64_t *places = columns + r * count;
        for (int64_t at = count - 1; at >= 0; at--) sink(heap, places, count, at, own[at], at);
        for (int64_t at = count; at < size; at += 8) {
            Floats eight = load(own + at, size - at, -INFINITY);
            Floats above = _mm256_cmp_ps(eight, all(heap[0]), _CMP_GT_OQ);
            for (int set = _mm256_movemask_ps(above); set; set &= set - 1) {
                int64_t column = at + __builtin_ctz(set);
                if (own[column] > heap[0]) sink(heap, places, count, 0, own[column], column);
            }
        }
    }
    return DONE;
}

INLINE float dot(const float *x, const float *y, int64_t size) {
    Floats total = all(0);
    for (int64_t at = 0; at < size; at += 8)
        total = _mm256_fmadd_ps(load(x + at, size - at, 0), load(y + at, size - at, 0), total);
    return sum_of(total);
}

// `top_k` of the matrix x · factors · (left @ rightᵀ), where left is (rows, depth) and right is
// (size, depth). A row's `chief` terms (rows, CHIEF) are taken from `by_term`, which is rightᵀ. The
// others add at most caps[column] · limits[row], so few entries need be computed whole.
int top_products(const float *x, const float *factors, const float *left, const float *right,
                 const float *by_term, const int64_t *chief, const float *caps,
                 const float *limits, float *values, int64_t *columns, int64_t rows, int64_t size,
                 int64_t depth, int64_t count, int64_t threads) {
    EACH_ROW {
        const float *own = x + r * size, *mix = left + r * depth, *terms[CHIEF];
        Floats shares[CHIEF], limit = all(limits[r] * ROOM);
        UNROLLED for (int i = 0; i < CHIEF; i++) {
            terms[i] = by_term + chief[r * CHIEF + i] * size;
            shares[i] = all(mix[chief[r * CHIEF + i]] * ROOM);
        }
        float *heap = values + r * count;
        int64_t *places = columns + r * count;
#define ENTRY(column) (own[column] * dot(mix, right + (column) * depth, depth) * factors[column])
        for (int64_t at = count - 1; at >= 0; at--) sink(heap, places, count, at, ENTRY(at), at);
        for (int64_t at = count; at < size; at += 8) {
            Floats most = load(caps + at, size - at, 0) * limit;
            UNROLLED for (int i = 0; i < CHIEF; i++)
                most = _mm256_fmadd_ps(load(terms[i] + at, size - at, 0), shares[i], most);
            most = most * load(own + at, size - at, 0) * load(factors + at, size - at, 0);
            int set = _mm256_movemask_ps(_mm256_cmp_ps(most, all(heap[0]), _CMP_GT_OQ));
            for (set &= (1 << least(8, size - at)) - 1; set; set &= set - 1) {
                int64_t column = at + __builtin_ctz(set);
                float entry = ENTRY(column);
                if (entry > heap[0]) sink(heap, places, count, 0, entry, column);
            }
        }
    }
    return DONE;
}
