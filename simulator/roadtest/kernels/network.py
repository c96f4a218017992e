"""The kernels of PufferDrive's network.

Every output is summed in one fixed order, so an agent's numbers do not depend on its batch. A library's
matrix product makes no such promise.
"""

from roadtest.kernels.declare import FloatRows, kernel

PANEL = 16  # outputs are computed in panels of this many columns
ROAD_KINDS = 7


@kernel("network")
def encode(
    observations: FloatRows,
    start: int,
    rows: int,
    values: int,
    has_kind: int,
    weights: FloatRows,
    spread: FloatRows,
    out: FloatRows,
    out_start: int,
) -> None:
    """GELU of the maximum, over `rows` rows from column `start`, of one folded encoder.

    A row is `values` numbers, then its kind if `has_kind`. With x those numbers and a one-hot of the kind,
    the encoder is `x @ weights[:-1] / sqrt(|x @ spread|² + 1e-5) + weights[-1]`. Both are padded to panels.
    """


@kernel("network")
def dense(inputs: FloatRows, panels: FloatRows, out: FloatRows, relu: int) -> None:
    """A linear layer on the leading columns of `inputs`, written to the leading columns of `out`.

    Each row of `panels` is an (inputs + 1, PANEL) block of the transposed weights, the bias last.
    """


@kernel("network")
def lstm_gates(gates: FloatRows, state: FloatRows) -> None:
    """Update `state`, which is h then c, from gates in the order input, forget, candidate, output."""
