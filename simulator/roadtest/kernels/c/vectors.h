/* A panel of sixteen floats in registers: with USE_AVX512, with USE_AVX2, or on any processor.
 * `dense` takes SPAN panels at a time. */
#ifndef ROADTEST_VECTORS_H
#define ROADTEST_VECTORS_H
#include "network_layout.h"

#define INLINE static inline __attribute__((always_inline)) TARGET

#if defined(USE_AVX512) || defined(USE_AVX2)
#include <immintrin.h>

#ifdef USE_AVX512
#define TARGET __attribute__((target("avx512f")))
#define SPAN 2
typedef __m512 Panel;

INLINE Panel load(const float *at) { return _mm512_loadu_ps(at); }
INLINE void store(float *at, Panel value) { _mm512_storeu_ps(at, value); }
INLINE Panel splat(float value) { return _mm512_set1_ps(value); }
INLINE Panel multiply_add(Panel a, Panel b, Panel c) { return _mm512_fmadd_ps(a, b, c); }
INLINE Panel maximum(Panel a, Panel b) { return _mm512_max_ps(a, b); }
INLINE __m256 halves_added(Panel value) {
    __m256 high = _mm256_castpd_ps(_mm512_extractf64x4_pd(_mm512_castps_pd(value), 1));
    return _mm256_add_ps(_mm512_castps512_ps256(value), high);
}
#else
#define TARGET __attribute__((target("avx2,fma")))
#define SPAN 1
typedef struct { __m256 low, high; } Panel;

INLINE Panel load(const float *at) { return (Panel){_mm256_loadu_ps(at), _mm256_loadu_ps(at + 8)}; }
INLINE void store(float *at, Panel value) { _mm256_storeu_ps(at, value.low), _mm256_storeu_ps(at + 8, value.high); }
INLINE Panel splat(float value) { return (Panel){_mm256_set1_ps(value), _mm256_set1_ps(value)}; }
INLINE Panel multiply_add(Panel a, Panel b, Panel c) {
    return (Panel){_mm256_fmadd_ps(a.low, b.low, c.low), _mm256_fmadd_ps(a.high, b.high, c.high)};
}
INLINE Panel maximum(Panel a, Panel b) { return (Panel){_mm256_max_ps(a.low, b.low), _mm256_max_ps(a.high, b.high)}; }
INLINE __m256 halves_added(Panel value) { return _mm256_add_ps(value.low, value.high); }
#endif

/* The sum of a panel, half upon half. */
INLINE float total(Panel value) {
    __m256 eight = halves_added(value);
    __m128 four = _mm_add_ps(_mm256_castps256_ps128(eight), _mm256_extractf128_ps(eight, 1));
    __m128 two = _mm_add_ps(four, _mm_movehl_ps(four, four));
    return _mm_cvtss_f32(_mm_add_ss(two, _mm_movehdup_ps(two)));
}

#else

#define TARGET
#define SPAN 1
typedef int32_t FourMasks __attribute__((vector_size(16)));
typedef struct { Four a, b, c, d; } Panel;

/* As in numba, a product is fused with its sum where the processor can. */
INLINE Four fused(Four x, Four y, Four z) {
#ifdef FP_FAST_FMAF
    return (Four){fmaf(x[0], y[0], z[0]), fmaf(x[1], y[1], z[1]), fmaf(x[2], y[2], z[2]), fmaf(x[3], y[3], z[3])};
#else
    return x * y + z;
#endif
}

INLINE Four larger(Four x, Four y) { return (Four)(((x > y) & (FourMasks)x) | (~(x > y) & (FourMasks)y)); }

INLINE Panel load(const float *at) {
    return (Panel){load_four(at), load_four(at + 4), load_four(at + 8), load_four(at + 12)};
}
INLINE void store(float *at, Panel value) { memcpy(at, &value, sizeof value); }
INLINE Panel splat(float value) {
    Four four = {value, value, value, value};
    return (Panel){four, four, four, four};
}
INLINE Panel multiply_add(Panel x, Panel y, Panel z) {
    return (Panel){fused(x.a, y.a, z.a), fused(x.b, y.b, z.b), fused(x.c, y.c, z.c), fused(x.d, y.d, z.d)};
}
INLINE Panel maximum(Panel x, Panel y) {
    return (Panel){larger(x.a, y.a), larger(x.b, y.b), larger(x.c, y.c), larger(x.d, y.d)};
}
INLINE float total(Panel value) {
    Four four = (value.a + value.c) + (value.b + value.d);
    return (four[0] + four[2]) + (four[1] + four[3]);
}

#endif
#endif
