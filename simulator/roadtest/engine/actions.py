"""From a policy's actions to the two controls of a dynamics model."""

import itertools

import numpy as np

from roadtest.engine.dialects import Interface

# PufferDrive's rounded decimals, not exact thirds and sixths.
_ACCELERATIONS = [-4, -2.667, -1.333, 0, 1.333, 2.667, 4]
_STEERING = [-1, -0.833, -0.667, -0.5, -0.333, -0.167, 0, 0.167, 0.333, 0.5, 0.667, 0.833, 1]
CONTROLS = {
    "classic": np.array(list(itertools.product(_ACCELERATIONS, _STEERING)), np.float32),
    "jerk": np.array(list(itertools.product([-15, -4, 0, 4], [-4, 0, 4])), np.float32),
}


def controls(actions: np.ndarray, interface: Interface) -> np.ndarray:
    """(agents, 2): acceleration and steering angle, or two jerks. Raises ValueError on impossible actions."""
    if interface.action_type == "discrete":
        if actions.ndim != 1 or actions.dtype.kind not in "iu":
            raise ValueError(f"Discrete actions are one integer each, not {actions.dtype} {actions.shape}.")
        if len(actions) and not 0 <= actions.min() <= actions.max() < interface.action_count:
            raise ValueError(
                f"Actions lie in 0 to {interface.action_count - 1}, found {actions.min()} to {actions.max()}."
            )
        return CONTROLS[interface.dynamics_model].take(actions.astype(np.intp), axis=0)
    if actions.ndim != 2 or actions.shape[1] != 2:
        raise ValueError(f"Continuous actions have the shape (agents, 2), not {actions.shape}.")
    if np.isnan(actions).any():
        raise ValueError("An action is NaN.")
    pairs = np.clip(actions, -1, 1).astype(np.float32)
    if interface.dynamics_model == "classic":
        return pairs * np.array([4, 1], np.float32)
    return pairs * np.where((pairs < 0) & [True, False], np.float32(15), np.float32(4))
