"""The `track:` settings."""

from typing import Annotated

import msgspec
from msgspec import Meta

Name = Annotated[str, Meta(min_length=1)]


class Track(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    wandb: bool = False
    project: Name = "roadtest"  # in Weights & Biases
    entity: Name | None = None  # the team or user there; None: the account's default
    tensorboard: bool = False  # event files go in <results>/tensorboard
    videos: Annotated[int, Meta(ge=0)] = 4  # of each policy in each class, failures first

    @property
    def enabled(self) -> bool:
        return self.wandb or self.tensorboard
