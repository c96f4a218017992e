"""The `track:` settings."""

import os
from typing import Annotated

import msgspec
from msgspec import Meta

Name = Annotated[str, Meta(min_length=1)]


class Track(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    wandb: bool = False
    project: Name | None = None  # in Weights & Biases; None: WANDB_PROJECT, or else roadtest
    entity: Name | None = None  # the team or user there; None: the account's default
    tensorboard: bool = False  # event files go in <results>/tensorboard
    videos: Annotated[int, Meta(ge=0)] = 4  # of each policy in each class, failures first

    def __post_init__(self) -> None:
        # Here rather than by wandb, so that the planner notices another project.
        project = self.project or os.environ.get("WANDB_PROJECT") or "roadtest"
        msgspec.structs.force_setattr(self, "project", project)

    @property
    def enabled(self) -> bool:
        return self.wandb or self.tensorboard
