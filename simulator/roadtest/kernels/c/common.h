/* What every C kernel shares. The records and prototypes are in the generated *_layout.h files. */
#ifndef ROADTEST_COMMON_H
#define ROADTEST_COMMON_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A numpy array: n rows of `width` elements each (1 for a vector). */
#define ARRAY(name, type) typedef struct { type *at; int64_t n, width; } name

ARRAY(Int8Array, int8_t);
ARRAY(Uint8Array, uint8_t);
ARRAY(Int32Array, int32_t);
ARRAY(Int64Array, int64_t);
ARRAY(Uint64Array, uint64_t);
ARRAY(Float32Array, float);
ARRAY(Float64Array, double);

/* Four floats in a register. gcc and clang lower this type on any processor. */
typedef float Four __attribute__((vector_size(16)));

static inline Four load_four(const void *at) {
    Four four;
    memcpy(&four, at, sizeof four);
    return four;
}

/* As Python's min and max, which unlike fminf and fmaxf compile to one instruction. */
#define MIN(a, b) ((b) < (a) ? (b) : (a))
#define MAX(a, b) ((b) > (a) ? (b) : (a))

#endif
