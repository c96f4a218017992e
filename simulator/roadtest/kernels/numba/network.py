"""PufferDrive's network: folded encoders, linear layers and the LSTM's gates."""

import math
from typing import Any

import numpy as np

from roadtest.kernels.network import PANEL, ROAD_KINDS
from roadtest.kernels.numba.jit import f32, inline, jit, stack
from roadtest.kernels.numba.vectors import (
    HAS_AVX512,
    load_panel,
    maximum,
    multiply_add,
    splat_panel,
    store,
    total,
)

Pair = tuple[Any, Any]  # of panels
TILE = 6  # rows, and
SPAN = 2 if HAS_AVX512 else 1  # panels, whose sums fill twelve registers
CHUNK = 128  # rows whose scales are kept at a time


@inline
def _exp(x: float) -> float:
    """Within 2e-7 of exp, in arithmetic that the compiler can vectorise. NaN stays NaN."""
    x = f32(-80) if x < f32(-80) else f32(80) if x > f32(80) else x
    shifted = x * f32(1.442695041) + f32(12582912)  # adding 1.5 * 2**23 rounds to a whole number
    power = shifted - f32(12582912)
    r = x - power * f32(0.693359375) + power * f32(2.12194440e-4)
    series = f32(1 / 6) + r * (f32(1 / 24) + r * (f32(1 / 120) + r * f32(1 / 720)))
    series = f32(1) + r * (f32(1) + r * (f32(0.5) + r * series))
    exponent = np.uint32((f32(shifted).view(np.uint32) + np.uint32(127)) << np.uint32(23))
    return series * exponent.view(np.float32)


@inline
def _sigmoid(x: float) -> float:
    return f32(1) / (f32(1) + _exp(-x))


@inline
def _tanh(x: float) -> float:
    return f32(2) * _sigmoid(x + x) - f32(1)


@inline
def _gelu(x: float) -> float:
    """The exact GELU, through formula 7.1.26 of Abramowitz and Stegun, whose error is under 1.5e-7."""
    t = f32(1) / (f32(1) + f32(0.3275911 / math.sqrt(2)) * abs(x))
    series = f32(1.421413741) + t * (f32(-1.453152027) + t * f32(1.061405429))
    tail = f32(0.5) * t * (f32(0.254829592) + t * (f32(-0.284496736) + t * series)) * _exp(f32(-0.5) * x * x)
    return x * (tail if x < 0 else f32(1) - tail)


@inline
def _project(block: np.ndarray, row: int, values: int, kind: int, matrix: np.ndarray, column: int) -> Any:
    """One panel of x @ matrix, for the row of `block` that starts at `row`."""
    width = matrix.shape[1]
    sums = load_panel(matrix, (values + kind) * width + column)
    for v in range(values):
        sums = multiply_add(
            splat_panel(block[np.uint64(row + v)]), load_panel(matrix, v * width + column), sums
        )
    return sums


@inline
def _pool(
    block: np.ndarray, values: int, has_kind: int, weights: np.ndarray, spread: np.ndarray, out: np.ndarray
) -> None:
    """Raise `out` to the encodings of up to CHUNK rows."""
    stride, zero = values + has_kind, splat_panel(f32(0))
    rows = len(block) // stride
    scales, kinds = stack(CHUNK, np.float32), stack(CHUNK, np.int32)
    for r in range(rows):
        kind = block[r * stride + values] if has_kind else f32(0)
        kinds[r] = int(kind) if 0 < kind < ROAD_KINDS else 0
        squares = zero
        for column in range(0, spread.shape[1], PANEL):
            part = _project(block, r * stride, values, kinds[r], spread, column)
            squares = multiply_add(part, part, squares)
        scales[r] = total(squares)
    for r in range(rows):
        scales[r] = f32(1) / math.sqrt(scales[r] + f32(1e-5))
    for column in range(0, weights.shape[1], PANEL):
        shift = load_panel(weights, (len(weights) - 1) * weights.shape[1] + column)
        best = load_panel(out, column)
        for r in range(rows):
            part = _project(block, r * stride, values, kinds[r], weights, column)
            best = maximum(best, multiply_add(splat_panel(scales[r]), part, shift))
        store(out, column, best)


@jit
def encode(
    observations: np.ndarray,
    start: int,
    rows: int,
    values: int,
    has_kind: int,
    weights: np.ndarray,
    spread: np.ndarray,
    out: np.ndarray,
    out_start: int,
) -> None:
    stride = values + has_kind
    for n in range(len(observations)):
        block = observations[n, start : start + rows * stride]
        pooled = out[n, out_start : out_start + weights.shape[1]]
        filled = len(block)
        while filled > 0 and block[filled - 1] == 0:
            filled -= 1
        end = min((filled + stride - 1) // stride + 1, rows) * stride  # padding rows are alike: one will do
        for k in range(len(pooled)):
            pooled[k] = -np.inf
        for first in range(0, end, CHUNK * stride):
            chunk = block[first : min(first + CHUNK * stride, end)]
            if values == 6:  # drive-2.0's roads, most of the work: a constant keeps the weights in registers
                _pool(chunk, 6, has_kind, weights, spread, pooled)
            else:
                _pool(chunk, values, has_kind, weights, spread, pooled)
        for k in range(len(pooled)):
            pooled[k] = _gelu(pooled[k])


@inline
def _add_scaled(sums: Pair, scale: float, weights: Pair) -> Pair:
    scales = splat_panel(scale)
    return multiply_add(scales, weights[0], sums[0]), multiply_add(scales, weights[1], sums[1])


@jit
def dense(inputs: np.ndarray, panels: np.ndarray, out: np.ndarray, relu: int) -> None:
    count, depth, last = len(inputs), panels.shape[1] // PANEL - 1, len(inputs) - 1
    floor = splat_panel(f32(0) if relu else f32(-np.inf))
    for p in range(0, len(panels), SPAN):
        # A short tile repeats its last panel or row. With a SPAN of 1, the right one is dead code.
        q = min(p + 1, len(panels) - 1) if SPAN == 2 else p
        left, right = panels[p], panels[q]
        for n in range(0, count, TILE):
            rows = n, min(n + 1, last), min(n + 2, last), min(n + 3, last), min(n + 4, last), min(n + 5, last)
            x0, x1, x2 = inputs[rows[0]], inputs[rows[1]], inputs[rows[2]]
            x3, x4, x5 = inputs[rows[3]], inputs[rows[4]], inputs[rows[5]]
            s0 = s1 = s2 = s3 = s4 = s5 = load_panel(left, depth * PANEL), load_panel(right, depth * PANEL)
            for k in range(depth):
                w = load_panel(left, k * PANEL), load_panel(right, k * PANEL)
                s0, s1, s2 = _add_scaled(s0, x0[k], w), _add_scaled(s1, x1[k], w), _add_scaled(s2, x2[k], w)
                s3, s4, s5 = _add_scaled(s3, x3[k], w), _add_scaled(s4, x4[k], w), _add_scaled(s5, x5[k], w)
            lefts, rights = (
                (s0[0], s1[0], s2[0], s3[0], s4[0], s5[0]),
                (s0[1], s1[1], s2[1], s3[1], s4[1], s5[1]),
            )
            for k in range(TILE):
                store(out, rows[k] * out.shape[1] + p * PANEL, maximum(floor, lefts[k]))
                if SPAN == 2:
                    store(out, rows[k] * out.shape[1] + q * PANEL, maximum(floor, rights[k]))


@jit
def lstm_gates(gates: np.ndarray, state: np.ndarray) -> None:
    size = state.shape[1] // 2
    for n in range(len(state)):
        h, c, row = state[n, :size], state[n, size:], gates[n]
        enter, forget, candidate, leave = row[:size], row[size:], row[2 * size :], row[3 * size :]
        for k in range(size):
            c[k] = _sigmoid(forget[k]) * c[k] + _sigmoid(enter[k]) * _tanh(candidate[k])
        for k in range(size):
            h[k] = _sigmoid(leave[k]) * _tanh(c[k])
