"""One video of 91 frames at 1280 × 720, from a trajectory. ffmpeg's time counts."""

from collections.abc import Iterator

from benchmarks.figures import Figure, least_seconds
from benchmarks.workloads import Workload
from benchmarks.yardsticks import y_seconds
from roadtest import Scene, load_policy
from roadtest.driving.loop import run_episodes
from roadtest.driving.playback import playback_of
from roadtest.driving.rows import episode_rows, labelled
from roadtest.driving.waves import Options
from roadtest.engine.rules import Rules
from roadtest.engine.settings import Env
from roadtest.judging.thresholds import Thresholds
from roadtest.render.panel import Panel
from roadtest.render.settings import Render
from roadtest.render.video import write_video


def measure(work: Workload) -> Iterator[Figure]:
    # A goal that cannot be reached keeps the episode going for all 91 frames.
    scene, rules = Scene.load(work.five[0]).thinned(), Rules(env=Env(goal_radius=1e-6))
    (recording,) = run_episodes([scene], load_policy(work.checkpoint), rules, Options(), print)
    rollouts = recording.rollouts
    (row,) = labelled(episode_rows(rollouts, rules, Thresholds()), "policy", "class").to_pylist()

    def render() -> None:
        panel = Panel(playback_of(rollouts, rollouts.tracks, "policy", rules), {row["agent"]: row})
        write_video(work.folder / "video.mp4", [panel], Render())

    seconds = least_seconds(render)
    measured = f"{seconds:.2f} s; {len(rollouts.steps)} frames"
    yield Figure("One video", seconds / y_seconds(), "Y", 0.35, measured)
