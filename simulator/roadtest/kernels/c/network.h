/* PufferDrive's network: folded encoders, linear layers and the LSTM's gates.
 * It is compiled once for each instruction set, by network.c and network_avx*.c. */
#ifndef ROADTEST_NETWORK_H
#define ROADTEST_NETWORK_H
#include "network_dispatch.h"
#include "vectors.h"

#define TILE 6    /* rows whose sums, over SPAN panels, fill twelve registers */
#define CHUNK 128 /* rows whose scales are kept at a time */

typedef struct { Panel left, right; } Pair;

/* `condition ? a : b`, in a form that compilers vectorise although comparing floats may trap. */
INLINE float pick(bool condition, float a, float b) {
    union { float value; uint32_t bits; } first = {a}, second = {b};
    uint32_t mask = -(uint32_t)condition;
    first.bits = (first.bits & mask) | (second.bits & ~mask);
    return first.value;
}

/* Within 2e-7 of exp, in arithmetic that the compiler can vectorise. NaN stays NaN. */
INLINE float quick_exp(float x) {
    x = pick(fabsf(x) > 80, copysignf(80, x), x);
    /* Adding 1.5 * 2^23 rounds to a whole number. */
    union { float value; uint32_t bits; } shifted = {x * 1.442695041f + 12582912.0f};
    float power = shifted.value - 12582912.0f;
    float r = x - power * 0.693359375f + power * 2.12194440e-4f;
    float series = 1.0f / 6 + r * (1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720)));
    series = 1 + r * (1 + r * (0.5f + r * series));
    shifted.bits = (shifted.bits + 127) << 23;
    return series * shifted.value;
}

INLINE float sigmoid(float x) { return 1 / (1 + quick_exp(-x)); }

INLINE float quick_tanh(float x) { return 2 * sigmoid(x + x) - 1; }

/* The exact GELU, through formula 7.1.26 of Abramowitz and Stegun, whose error is under 1.5e-7. */
INLINE float gelu(float x) {
    float t = 1 / (1 + (float)(0.3275911 / 1.4142135623730951) * fabsf(x));
    float series = 1.421413741f + t * (-1.453152027f + t * 1.061405429f);
    float tail = 0.5f * t * (0.254829592f + t * (-0.284496736f + t * series)) * quick_exp(-0.5f * x * x);
    return x * pick(x < 0, tail, 1 - tail);
}

/* One panel of x @ matrix. */
INLINE Panel project(const float *x, int64_t values, int kind, Float32Array matrix, int64_t column) {
    Panel sums = load(matrix.at + (values + kind) * matrix.width + column);
    for (int64_t v = 0; v < values; v++)
        sums = multiply_add(splat(x[v]), load(matrix.at + v * matrix.width + column), sums);
    return sums;
}

/* Raise `out` to the encodings of up to CHUNK rows. */
INLINE void pool(const float *block, int64_t rows, int64_t values, int64_t has_kind, Float32Array weights,
                 Float32Array spread, float *out) {
    int64_t stride = values + has_kind;
    float scales[CHUNK];
    int kinds[CHUNK];
    for (int64_t r = 0; r < rows; r++) {
        float kind = has_kind ? block[r * stride + values] : 0;
        kinds[r] = 0 < kind && kind < ROAD_KINDS ? (int)kind : 0;
        Panel squares = splat(0);
        for (int64_t column = 0; column < spread.width; column += PANEL) {
            Panel part = project(block + r * stride, values, kinds[r], spread, column);
            squares = multiply_add(part, part, squares);
        }
        scales[r] = total(squares);
    }
    for (int64_t r = 0; r < rows; r++) scales[r] = 1 / sqrtf(scales[r] + 1e-5f);
    for (int64_t column = 0; column < weights.width; column += PANEL) {
        Panel shift = load(weights.at + (weights.n - 1) * weights.width + column);
        Panel best = load(out + column);
        for (int64_t r = 0; r < rows; r++) {
            Panel projected = project(block + r * stride, values, kinds[r], weights, column);
            best = maximum(best, multiply_add(splat(scales[r]), projected, shift));
        }
        store(out + column, best);
    }
}

static TARGET void encode(Float32Array observations, int64_t start, int64_t rows, int64_t values,
                          int64_t has_kind, Float32Array weights, Float32Array spread, Float32Array out,
                          int64_t out_start) {
    int64_t stride = values + has_kind;
    for (int64_t n = 0; n < observations.n; n++) {
        const float *block = observations.at + n * observations.width + start;
        float *pooled = out.at + n * out.width + out_start;
        int64_t filled = rows * stride;
        while (filled > 0 && block[filled - 1] == 0) filled--;
        int64_t end = MIN((filled + stride - 1) / stride + 1, rows); /* padding rows are alike: one will do */
        for (int64_t k = 0; k < weights.width; k++) pooled[k] = -INFINITY;
        for (int64_t first = 0; first < end; first += CHUNK) {
            int64_t count = MIN(end - first, CHUNK);
            if (values == 6) /* drive-2.0's roads, most of the work: a constant keeps the weights in registers */
                pool(block + first * stride, count, 6, has_kind, weights, spread, pooled);
            else
                pool(block + first * stride, count, values, has_kind, weights, spread, pooled);
        }
        for (int64_t k = 0; k < weights.width; k++) pooled[k] = gelu(pooled[k]);
    }
}

INLINE Pair add_scaled(Pair sums, float scale, Pair weights) {
    Panel scales = splat(scale);
    return (Pair){multiply_add(scales, weights.left, sums.left), multiply_add(scales, weights.right, sums.right)};
}

INLINE void store_pair(float *row, int64_t p, int64_t q, Panel floor, Pair sums) {
    store(row + p * PANEL, maximum(floor, sums.left));
    if (SPAN == 2) store(row + q * PANEL, maximum(floor, sums.right));
}

static TARGET void dense(Float32Array inputs, Float32Array panels, Float32Array out, int64_t relu) {
    int64_t depth = panels.width / PANEL - 1;
    Panel floor = splat(relu ? 0 : -INFINITY);
    for (int64_t p = 0; p < panels.n; p += SPAN) {
        /* A short tile repeats its last panel or row. With a SPAN of 1, the right one is dead code. */
        int64_t q = MIN(p + SPAN - 1, panels.n - 1);
        const float *left = panels.at + p * panels.width, *right = panels.at + q * panels.width;
        for (int64_t n = 0; n < inputs.n; n += TILE) {
            const float *x[TILE];
            float *y[TILE];
            for (int k = 0; k < TILE; k++) {
                int64_t row = MIN(n + k, inputs.n - 1);
                x[k] = inputs.at + row * inputs.width, y[k] = out.at + row * out.width;
            }
            Pair s0 = {load(left + depth * PANEL), load(right + depth * PANEL)};
            Pair s1 = s0, s2 = s0, s3 = s0, s4 = s0, s5 = s0;
            for (int64_t k = 0; k < depth; k++) {
                Pair w = {load(left + k * PANEL), load(right + k * PANEL)};
                s0 = add_scaled(s0, x[0][k], w), s1 = add_scaled(s1, x[1][k], w);
                s2 = add_scaled(s2, x[2][k], w), s3 = add_scaled(s3, x[3][k], w);
                s4 = add_scaled(s4, x[4][k], w), s5 = add_scaled(s5, x[5][k], w);
            }
            store_pair(y[0], p, q, floor, s0), store_pair(y[1], p, q, floor, s1);
            store_pair(y[2], p, q, floor, s2), store_pair(y[3], p, q, floor, s3);
            store_pair(y[4], p, q, floor, s4), store_pair(y[5], p, q, floor, s5);
        }
    }
}

static TARGET void lstm_gates(Float32Array gates, Float32Array state) {
    int64_t size = state.width / 2;
    for (int64_t n = 0; n < state.n; n++) {
        float *h = state.at + n * state.width, *c = h + size;
        const float *enter = gates.at + n * gates.width, *forget = enter + size;
        const float *candidate = forget + size, *leave = candidate + size;
        for (int64_t k = 0; k < size; k++)
            c[k] = sigmoid(forget[k]) * c[k] + sigmoid(enter[k]) * quick_tanh(candidate[k]);
        for (int64_t k = 0; k < size; k++) h[k] = sigmoid(leave[k]) * quick_tanh(c[k]);
    }
}

#endif
