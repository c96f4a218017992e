/* The network's kernels, for one instruction set. */
#ifndef ROADTEST_NETWORK_DISPATCH_H
#define ROADTEST_NETWORK_DISPATCH_H
#include "network_layout.h"

typedef struct {
    void (*encode)(Float32Array, int64_t, int64_t, int64_t, int64_t, Float32Array, Float32Array, Float32Array,
                   int64_t);
    void (*dense)(Float32Array, Float32Array, Float32Array, int64_t);
    void (*lstm_gates)(Float32Array, Float32Array);
} NetworkKernels;

/* The widest registers that may be used, in bits. -DWIDEST=0 leaves only portable C. */
#ifndef WIDEST
#if defined(__x86_64__) && defined(__GNUC__)
#define WIDEST 512
#else
#define WIDEST 0
#endif
#endif

extern const NetworkKernels avx2_network, avx512_network;

#endif
