"""What one panel of a video shows: a stored episode, and its rows in the episodes table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from roadtest.driving.observed import Seen, observed
from roadtest.driving.playback import Playback
from roadtest.errors import RoadtestError
from roadtest.evaluation.stored import load_playbacks
from roadtest.render.settings import Render

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Panel:
    playback: Playback
    rows: Mapping[int, Row]  # of each scored agent, by object index
    seen: Sequence[Seen] = ()  # one for each row of the ego's track; only the agent view needs them

    @property
    def scene_name(self) -> str:
        return self.playback.scene.name

    @property
    def row(self) -> Row:
        return self.rows[self.playback.ego]

    def index(self, frame: int) -> int:
        """Where a log frame is in the playback's arrays. An episode that has ended stays at its end."""
        frames = self.playback.frames
        return int(min(max(frame, frames[0]), frames[-1]) - frames[0])

    def ego_step(self, frame: int) -> int:
        """The last row of the ego's track at or before a log frame."""
        return max(int(self.playback.tracks[self.playback.ego]["step"].searchsorted(frame, "right")) - 1, 0)


def load_panels(
    results: Path,
    policy: str,
    behaviour: str,
    maps: Mapping[str, Path],
    episodes: pa.Table,
    chosen: Mapping[str, int],
    settings: Render,
) -> Iterator[Panel]:
    """A panel for each scene and episode in `chosen`, in the order in which they are stored."""
    rows: dict[str, dict[int, Row]] = {scene: {} for scene in chosen}
    keys = zip(
        *(episodes[name].to_pylist() for name in ("policy", "behaviour", "scene", "episode")), strict=True
    )
    for index, (*owner, scene, episode) in enumerate(keys):
        if chosen.get(scene) == episode and owner == [policy, behaviour]:
            row = episodes.slice(index, 1).to_pylist()[0]
            rows[scene][row["agent"]] = row
    for scene, episode in chosen.items():
        if not rows[scene] or scene not in maps:
            raise RoadtestError(f"{policy} has no scored episode {episode} of {scene} in {behaviour}.")
    for playback in load_playbacks(results, policy, behaviour, {name: maps[name] for name in chosen}, chosen):
        if playback.scene.name in rows:
            seen = list(observed(results, behaviour, playback)) if settings.view == "agent" else []
            yield Panel(playback, rows.pop(playback.scene.name), seen)
    if rows:
        raise RoadtestError(
            f"{results / 'rollouts'} lacks the drive of {policy} in {min(rows)}; run the pipeline again."
        )
