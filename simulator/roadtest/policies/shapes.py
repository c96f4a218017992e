"""Telling from a checkpoint's shapes which network it is, or why it is none that we run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from roadtest.engine.dialects import INTERFACES, Interface
from roadtest.errors import PolicyError

Shapes = dict[str, tuple[int, ...]]

SUPPORTED = "roadtest runs PufferDrive 2.0 checkpoints and those of its 3.0 branch as of April 2026"
LATER = f"{SUPPORTED}. Save the poses from its own evaluation, and list the files under `trajectories:`"
_LATER_SIGNS = {
    "PufferDrive's GIGAFLOW-style network": (
        "actor_backbone",
        "critic_backbone",
        "actor_head",
        "critic_head",
    ),
    "PufferDrive's later simulator": (
        "lane_encoder",
        "boundary_encoder",
        "traffic_control_encoder",
        "context_encoder",
        "conditioning_encoder",
    ),
}
_NOVEMBER_2025_VALUES = 595_925


class UnknownNetwork(PolicyError):
    """Its tensors are sound, but fit no dialect. The code that trained it could run it."""


class ForkedNetwork(UnknownNetwork):
    """It is PufferDrive's, with changes."""


@dataclass(frozen=True)
class Architecture:
    interface: Interface
    width: int = 64
    hidden: int = 256
    recurrent: bool = True

    def shapes(self) -> Shapes:
        """Every tensor, in the order of a flat export."""
        width, hidden, row = self.width, self.hidden, self.interface.row_size
        layers: Shapes = {}
        for name, size in (("ego", self.interface.ego_size), ("road", row + 6), ("partner", row)):
            layers |= {
                f"{name}_encoder.{k}": s for k, s in enumerate([(width, size), (width,), (width, width)])
            }
        layers |= {"shared_embedding.1": (hidden, 3 * width)}
        layers |= {"actor": (self.interface.outputs, hidden), "value_fn": (1, hidden)}
        shapes: Shapes = {}
        for name, shape in layers.items():
            shapes |= {f"policy.{name}.weight": shape, f"policy.{name}.bias": shape[:1]}
        if self.recurrent:
            shapes |= dict.fromkeys(["lstm.weight_ih_l0", "lstm.weight_hh_l0"], (4 * hidden, hidden))
            shapes |= dict.fromkeys(["lstm.bias_ih_l0", "lstm.bias_hh_l0"], (4 * hidden,))
        return shapes

    @property
    def values(self) -> int:
        return sum(math.prod(shape) for shape in self.shapes().values())


def plain_key(key: str) -> str:
    """A key without the prefixes of wrappers, and with the one that a policy without an LSTM lacks."""
    key = ".".join(part for part in key.split(".") if part not in ("module", "_orig_mod"))
    return key if key.startswith(("policy.", "lstm.", "cell.")) else f"policy.{key}"


def architecture_of(shapes: Mapping[str, tuple[int, ...]]) -> Architecture:
    """From plain keys and their shapes. Errors give the cause alone; callers add the file."""
    for origin, signs in _LATER_SIGNS.items():
        for sign in signs:
            if any(sign in key for key in shapes):
                raise PolicyError(f"its key {sign} marks {origin}; {LATER}")
    if any("past_actions_encoder" in key for key in shapes):
        raise ForkedNetwork(
            f"its key past_actions_encoder marks an experiment branch of PufferDrive; {SUPPORTED}"
        )
    needed = ("ego_encoder.0", "road_encoder.0", "partner_encoder.0", "actor")
    found = [shapes.get(f"policy.{name}.weight", ()) for name in needed]
    for name, shape in zip(needed, found, strict=True):
        if len(shape) != 2 or 0 in shape:
            raise UnknownNetwork(
                f"it is not a PufferDrive policy, as it has no policy.{name}.weight; {SUPPORTED}"
            )
    (width, ego), (_, road), (_, partner), (outputs, hidden) = found
    if partner == 9:
        raise PolicyError(f"its partner width of 9 marks PufferDrive 3.0 after 13 April 2026; {LATER}")
    for interface in INTERFACES:
        if (interface.ego_size, interface.row_size, interface.outputs) == (ego, partner, outputs):
            architecture = Architecture(
                interface, width, hidden, any(key.startswith("lstm.") for key in shapes)
            )
            _check_shapes(shapes, architecture.shapes())
            return architecture
    raise ForkedNetwork(
        f"its input widths (ego {ego}, road {road}, partner {partner}) and {outputs} outputs mark an unknown "
        f"branch of PufferDrive; {SUPPORTED}"
    )


def _check_shapes(shapes: Mapping[str, tuple[int, ...]], expected: Shapes) -> None:
    for key, shape in expected.items():
        if shapes.get(key) != shape:
            raise ForkedNetwork(f"{key} should have the shape {shape}, but is {shapes.get(key, 'missing')}")
    for key in shapes:
        if key not in expected and not (key.startswith("cell.") and "lstm.weight_ih_l0" in expected):
            raise ForkedNetwork(f"its key {key} belongs to no network that we know; {SUPPORTED}")


def flat_architecture(size_bytes: int) -> Architecture:
    """A flat export is known only by its length, at PufferDrive's sizes or other powers of 2."""
    if size_bytes == 4 * _NOVEMBER_2025_VALUES:
        raise PolicyError(
            f"its {_NOVEMBER_2025_VALUES:,} values mark PufferDrive of November 2025; {SUPPORTED}"
        )
    others = [(2**width, 2**hidden) for width in range(3, 9) for hidden in range(4, 11)]
    for sizes in ([(64, 256)], others):
        candidates = [Architecture(interface, *size) for size in sizes for interface in INTERFACES]
        fitting = [candidate for candidate in candidates if 4 * candidate.values == size_bytes]
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            raise PolicyError("its length fits several networks; use the .pt file, which has shapes")
    raise PolicyError(
        f"its {size_bytes:,} bytes fit no flat export: it is half-written or foreign; {SUPPORTED}"
    )
