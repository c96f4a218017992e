"""What one panel of a video shows: a stored episode, and its rows in the episodes table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from roadtest.driving.changed_scenes import changed_alike
from roadtest.driving.observed import Seen, observed
from roadtest.driving.playback import Playback
from roadtest.errors import RoadtestError
from roadtest.render.settings import View
from roadtest.results.breaks import Passed
from roadtest.results.reader import Episodes, playbacks

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Panel:
    playback: Playback
    rows: Mapping[int, Row]  # of each scored agent, by object index
    seen: Sequence[Seen] = ()  # one for each row of the ego's track; only the agent view needs them
    names_class: bool = True  # not where one video serves all the classes of a scene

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
    episodes: Episodes, policy: str, behaviour: str, table: pa.Table, chosen: Mapping[str, int], view: View
) -> Iterator[Panel]:
    """A panel for each scene and episode in `chosen`. `table` has the policy's rows in the class."""
    rows: dict[str, dict[int, Row]] = {scene: {} for scene in chosen}
    for row in table.filter(pc.is_in(table["scene"], pa.array(list(chosen), pa.string()))).to_pylist():
        if chosen[row["scene"]] == row["episode"]:
            rows[row["scene"]][row["agent"]] = row
    for scene, episode in chosen.items():
        if not rows[scene]:
            raise RoadtestError(f"{policy} has no scored episode {episode} of {scene} in {behaviour}.")
    for playback in playbacks(episodes, policy, behaviour, chosen):
        name, seen = playback.scene.name, []
        if view == "agent":
            with_its_roads = episodes.scene(behaviour, name, playback.rules.dialect.name)
            seen = list(observed(playback, changed_alike(with_its_roads, playback.scene), chosen[name]))
        yield Panel(playback, rows.pop(name), seen)
    if rows:
        raise RoadtestError(f"The rollout of {policy} in {min(rows)} is not stored; run the pipeline again.")


def broken_panel(passed: Passed, view: View) -> Panel:
    """The failure that `stress` found in a scene."""
    assert passed.find
    playback, seen = replace(passed.failure(), policy=passed.find.words), []
    if view == "agent":
        seen = list(observed(playback, passed.changed_scene(passed.rules.dialect.name), 0))
    row = passed.find.row | {"policy": passed.policy, "behaviour": passed.behaviour}
    return Panel(playback, {playback.ego: row}, seen)
