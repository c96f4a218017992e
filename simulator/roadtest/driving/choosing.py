"""From a policy's decision to an action."""

import numpy as np

from roadtest.engine.streams import uniform
from roadtest.errors import PolicyError
from roadtest.policies.policy import Decision


def choose(decision: Decision, sample: bool, keys: np.ndarray, step: int) -> np.ndarray:
    """Greedy or sampled actions. Each agent draws from the stream of its own key."""
    for name in ("mean", "std", "actions", "value"):
        if (values := getattr(decision, name)) is not None and not np.isfinite(values).all():
            raise PolicyError(f"it yields NaN or infinity as its {name}")
    if decision.logits is not None:
        # Minus infinity is a fair way to forbid an action, so only the largest logit must be finite.
        largest = decision.logits.max(axis=1, keepdims=True)
        if not np.isfinite(largest).all():
            raise PolicyError("it yields NaN or infinity as its logits")
        if not sample:
            return decision.logits.argmax(axis=1)
        cumulative = np.exp(decision.logits - largest).cumsum(axis=1)
        return (cumulative >= uniform(keys, step)[:, None] * cumulative[:, -1:]).argmax(axis=1)
    if decision.mean is None:
        return decision.actions if decision.actions.ndim == 1 else np.clip(decision.actions, -1, 1)
    if not sample or decision.std is None:
        return np.clip(decision.mean, -1, 1)
    radius, angle = np.sqrt(-2 * np.log(uniform(keys, 2 * step))), 2 * np.pi * uniform(keys, 2 * step + 1)
    normal = np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1)  # Box and Muller
    return np.clip(decision.mean + decision.std * normal, -1, 1).astype(np.float32)
