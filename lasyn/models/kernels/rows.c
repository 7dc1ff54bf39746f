// Operations on each row of a matrix (rows, size), which torch would take in several passes.
#include "vectors.h"

#define EACH_ROW _Pragma("omp parallel for num_threads(threads)") for (int64_t r = 0; r < rows; r++)

// Layer normalisation. Without a bias it is T5's, which does not centre.
int normalise(const float *x, const float *gain, const float *bias, float *out, int64_t rows,
              int64_t size, float epsilon, int64_t threads) {
    EACH_ROW {
        const float *own = x + r * size;
        Floats total = all(0), squares = all(0);
        for (int64_t at = 0; bias && at < size; at += 8) total += load(own + at, size - at, 0);
        float mean = sum_of(total) / size;
        for (int64_t at = 0; at < size; at += 8) {
            Floats v = load(own + at, size - at, mean) - mean;
            squares = _mm256_fmadd_ps(v, v, squares);
        }
        float scale = 1 / sqrtf(sum_of(squares) / size + epsilon);
        for (int64_t at = 0; at < size; at += 8) {
            int64_t left = size - at;
            Floats v = (load(own + at, left, 0) - mean) * scale * load(gain + at, left, 0);
            if (bias) v += load(bias + at, left, 0);
            store(out + r * size + at, left, v);
        }
    }
    return DONE;
}

// x = 2^(x - shift) in place, where `shifts` gets each row's largest x.
int shifted_exp2(float *x, float *shifts, int64_t rows, int64_t size, int64_t threads) {
    EACH_ROW {
        shifts[r] = row_max(x + r * size, size);
        exponentiate(x + r * size, size, shifts[r], 1, x + r * size);
    }
    return DONE;
}

int log_sum_exp(const float *x, float *out, int64_t rows, int64_t size, int64_t threads) {
    EACH_ROW {
        float shift = row_max(x + r * size, size);
        out[r] = shift + logf(exponentiate(x + r * size, size, shift, LOG2_E, NULL));
    }
    return DONE;
}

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
