"""One video of 91 frames at 1280 × 720, from a stored trajectory. ffmpeg's time counts."""

from collections.abc import Iterator

from benchmarks.figures import Figure, least_seconds
from benchmarks.workloads import Workload
from benchmarks.yardsticks import y_seconds
from roadtest import Scene, load_policy
from roadtest.engine.rules import Rules
from roadtest.engine.settings import Env
from roadtest.driving.rows import Labels
from roadtest.driving.rows import episode_rows
from roadtest.driving.waves import Options
from roadtest.driving.loop import drive
from roadtest.results.rollout_files import rollout_writer
from roadtest.judging.thresholds import Thresholds
from roadtest.render.panel import load_panels
from roadtest.render.settings import Render
from roadtest.render.video import write_video


def measure(work: Workload) -> Iterator[Figure]:
    scene, results, settings = Scene.load(work.five[0]), work.folder / "filmed", Render()
    scene.save(map_path := results / "map.bin")
    # A goal that cannot be reached keeps the episode going for all 91 frames.
    labels, rules = Labels("policy", "class"), Rules(env=Env(goal_radius=1e-6))
    (wave,) = drive([scene], load_policy(work.checkpoint), rules, Options(), print)
    paths = (results / kind / "policy/class/0.parquet" for kind in ("rollouts", "traffic"))
    with rollout_writer(next(paths), next(paths), labels, rules) as store:
        store(wave.rollouts)
    rows = episode_rows(wave.rollouts, wave.verdicts, labels, rules, Thresholds(), {})

    def film() -> None:
        panels = load_panels(
            results, "policy", "class", {scene.name: map_path}, rows, {scene.name: 0}, settings
        )
        write_video(results / "video.mp4", list(panels), settings)

    seconds = least_seconds(film)
    measured = f"{seconds:.2f} s; {len(wave.rollouts.steps)} frames"
    yield Figure("One video", seconds / y_seconds(), "Y", 0.35, measured)
