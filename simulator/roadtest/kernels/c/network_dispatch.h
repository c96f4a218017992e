/* The network's kernels, for one instruction set. Defining ROADTEST_PLAIN_C leaves only the portable ones. */
#ifndef ROADTEST_NETWORK_DISPATCH_H
#define ROADTEST_NETWORK_DISPATCH_H
#include "network_layout.h"

typedef struct {
    void (*encode)(Float32Array, int64_t, int64_t, int64_t, int64_t, Float32Array, Float32Array, Float32Array,
                   int64_t);
    void (*dense)(Float32Array, Float32Array, Float32Array, int64_t);
    void (*lstm_gates)(Float32Array, Float32Array);
} NetworkKernels;

#if defined(__x86_64__) && defined(__GNUC__) && !defined(ROADTEST_PLAIN_C)
#define HAVE_AVX2
extern const NetworkKernels avx2_network;
#endif

#endif
