// Attention of single queries, each over keys of its own. H heads, whose width divides by eight.
#include "vectors.h"

typedef struct {
    const float *keys, *values;  // (places, H · width), with `stride` floats between places
    int64_t stride, heads;
} Memory;

// `places` and each head's row of `logits` have room for `count` rounded up to four.
INLINE void score(const int64_t width, const float *query, const Memory *m, const int64_t *places,
                  int64_t count, float *logits, int64_t room) {
    for (int64_t j = 0; j < count; j += 4)
        for (int64_t head = 0; head < m->heads; head++) {
            Floats dots[4] = {0};
            UNROLLED for (int64_t at = 0; at < width; at += 8)
                UNROLLED for (int i = 0; i < 4; i++) {
                    int64_t from = places[j + i] + head * width + at;
                    Floats own = _mm256_loadu_ps(query + head * width + at);
                    dots[i] = _mm256_fmadd_ps(own, _mm256_loadu_ps(m->keys + from), dots[i]);
                    if (at % 16 == 0) _mm_prefetch(m->values + from, _MM_HINT_T1);
                }
            Floats four =
                _mm256_hadd_ps(_mm256_hadd_ps(dots[0], dots[1]), _mm256_hadd_ps(dots[2], dots[3]));
            __m128 sums = _mm256_castps256_ps128(four) + _mm256_extractf128_ps(four, 1);
            _mm_storeu_ps(logits + head * room + j, sums * (1 / sqrtf(width)));
        }
}

INLINE void mix(const int vectors, const float *values, const int64_t *places, int64_t count,
                const float *weights, float scale, float *out) {
    Floats sums[8] = {0};
    for (int64_t j = 0; j < count; j++)
        UNROLLED for (int i = 0; i < vectors; i++) {
            Floats value = _mm256_loadu_ps(values + places[j] + 8 * i);
            sums[i] = _mm256_fmadd_ps(all(weights[j]), value, sums[i]);
        }
    UNROLLED for (int i = 0; i < vectors; i++) _mm256_storeu_ps(out + 8 * i, sums[i] * scale);
}

INLINE void attend_one(const int64_t width, const float *query, const Memory *m,
                       const int64_t *places, int64_t count, const float *bias, int64_t bias_stride,
                       float *logits, int64_t room, float *out) {
    score(width, query, m, places, count, logits, room);
    for (int64_t head = 0; head < m->heads; head++) {
        float *own = logits + head * room;
        for (int64_t j = 0; bias && j < count; j++)
            own[j] += bias[(head + 1) * bias_stride - count + j];
        float scale = 1 / exponentiate(own, count, row_max(own, count), LOG2_E, own);
        int64_t at = head * width, end = at + width;
        for (; at + 64 <= end; at += 64)
            mix(8, m->values + at, places, count, own, scale, out + at);
        for (; at + 32 <= end; at += 32)
            mix(4, m->values + at, places, count, own, scale, out + at);
        for (; at < end; at += 8)
            mix(1, m->values + at, places, count, own, scale, out + at);
    }
}

// Query r sees `counts[r]` keys: those from `firsts[r]` on, or those that `slots` lists from there.
// `bias` (H, bias_stride) adds to its logits, the last column to the last key's.
int attend(const float *queries, int64_t query_stride, const float *keys, const float *values,
           int64_t stride, const int64_t *firsts, const int64_t *counts, const int64_t *slots,
           const float *bias, int64_t bias_stride, float *out, int64_t rows, int64_t heads,
           int64_t width, int64_t threads) {
    Memory m = {keys, values, stride, heads};
    int64_t room = 0;
    for (int64_t r = 0; r < rows; r++) room = counts[r] + 4 > room ? counts[r] + 4 : room;
    room = parts(room, 16) * 16;  // so that no two threads write to one cache line
    int64_t each = room * (sizeof(int64_t) + heads * sizeof(float));
    char *scratch = malloc(threads * each + 1);
    if (!scratch) return NO_MEMORY;
#pragma omp parallel for num_threads(threads) schedule(dynamic, 8)
    for (int64_t r = 0; r < rows; r++) {
        int64_t *places = (int64_t *)(scratch + omp_get_thread_num() * each), count = counts[r];
        float *logits = (float *)(places + room), *own = out + r * heads * width;
        for (int64_t j = 0; j < parts(count, 4) * 4; j++) {
            int64_t at = firsts[r] + least(j, count - 1);
            places[j] = (slots ? slots[at] : at) * stride;
        }
        const float *query = queries + r * query_stride;
#define ATTEND(width) \
    attend_one(width, query, &m, places, count, bias, bias_stride, logits, room, own)
        if (width == 64) ATTEND(64);
        else if (width == 32) ATTEND(32);
        else ATTEND(width);
    }
    free(scratch);
    return DONE;
}
