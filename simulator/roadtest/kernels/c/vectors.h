/* Eight floats in a register: with AVX2 and FMA where USE_AVX2 is defined, and otherwise in plain C. */
#ifndef ROADTEST_VECTORS_H
#define ROADTEST_VECTORS_H
#include "common.h"

#define LANES 8

#ifdef USE_AVX2
#include <immintrin.h>

#define TARGET __attribute__((target("avx2,fma")))
#define INLINE static inline __attribute__((always_inline)) TARGET
typedef __m256 Vector;

INLINE Vector load(const float *at) { return _mm256_loadu_ps(at); }
INLINE void store(float *at, Vector value) { _mm256_storeu_ps(at, value); }
INLINE Vector splat(float value) { return _mm256_set1_ps(value); }
INLINE Vector multiply_add(Vector a, Vector b, Vector c) { return _mm256_fmadd_ps(a, b, c); }
INLINE Vector maximum(Vector a, Vector b) { return _mm256_max_ps(a, b); }

#else

#define TARGET
#define INLINE static inline
typedef struct { float lane[LANES]; } Vector;

#define EACH_LANE(expression) \
    Vector result;            \
    for (int k = 0; k < LANES; k++) result.lane[k] = (expression); \
    return result

INLINE Vector load(const float *at) { EACH_LANE(at[k]); }
INLINE void store(float *at, Vector value) { memcpy(at, value.lane, sizeof value); }
INLINE Vector splat(float value) { EACH_LANE(value); }
INLINE Vector multiply_add(Vector a, Vector b, Vector c) { EACH_LANE(a.lane[k] * b.lane[k] + c.lane[k]); }
INLINE Vector maximum(Vector a, Vector b) { EACH_LANE(a.lane[k] > b.lane[k] ? a.lane[k] : b.lane[k]); }

#endif

INLINE float total(Vector value) {
    float v[LANES];
    store(v, value);
    return ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
}

#endif
