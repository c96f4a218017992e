/* network.h in plain C, and the choice between that and the wider builds. */
#include "network.h"

static const NetworkKernels *fastest(void) {
    static const NetworkKernels plain_network = {encode, dense, lstm_gates};
#if WIDEST >= 512
    if (__builtin_cpu_supports("avx512f")) return &avx512_network;
#endif
#if WIDEST >= 256
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return &avx2_network;
#endif
    return &plain_network;
}

void rt_encode(Float32Array observations, int64_t start, int64_t rows, int64_t values, int64_t has_kind,
               Float32Array weights, Float32Array spread, Float32Array out, int64_t out_start) {
    fastest()->encode(observations, start, rows, values, has_kind, weights, spread, out, out_start);
}

void rt_dense(Float32Array inputs, Float32Array panels, Float32Array out, int64_t relu) {
    fastest()->dense(inputs, panels, out, relu);
}

void rt_lstm_gates(Float32Array gates, Float32Array state) { fastest()->lstm_gates(gates, state); }
