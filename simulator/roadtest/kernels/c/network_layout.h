/* Generated from ../network.py by headers.py. Do not edit. */
#ifndef ROADTEST_NETWORK_LAYOUT_H
#define ROADTEST_NETWORK_LAYOUT_H
#include "common.h"
#define PANEL (16)
#define ROAD_KINDS (7)
void rt_encode(Float32Array observations, int64_t start, int64_t rows, int64_t values, int64_t has_kind, Float32Array weights, Float32Array spread, Float32Array out, int64_t out_start);
void rt_dense(Float32Array inputs, Float32Array panels, Float32Array out, int64_t relu);
void rt_lstm_gates(Float32Array gates, Float32Array state);
#endif
