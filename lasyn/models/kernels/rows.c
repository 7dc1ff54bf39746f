// Operations on each row of a matrix (rows, size), which torch would take in several passes.
#include "vectors.h"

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
