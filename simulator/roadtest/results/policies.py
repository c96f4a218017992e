"""What the tables say of each policy."""

from typing import Literal

import msgspec


class PolicyInfo(msgspec.Struct, frozen=True, kw_only=True):
    policy: str
    kind: Literal["baseline", "checkpoint", "custom", "trajectories"]
    run: str | None = None
    checkpoint_step: int | None = None
    agent_steps: int | None = None
    variant: str | None = None
    group: str | None = None
    dialect: str | None = None
    path: str | None = None
    sha256: str | None = None
    latest: bool = False
    best: bool = False  # of its run; known only once the tables are written
    task: str | None = None  # as `describe_task` words it
    protocol: str | None = None
    condition: str | None = None

    @property
    def plain(self) -> str:
        """The same policy without its condition."""
        return self.policy.removesuffix(f"@{self.condition}") if self.condition else self.policy

    def unlike(self, other: "PolicyInfo") -> str:
        """The parts of its task that `other` does not share."""
        theirs = (other.task or self.task or "").split(", ")
        return ", ".join(part for part in (self.task or "").split(", ") if part not in theirs)
