"""From a failure in a changed scene to a find: a whole scene in which `careful` succeeds and it fails."""

from dataclasses import dataclass, replace

import msgspec

from roadtest.policies.baselines import Baseline
from roadtest.scenes.formats import pufferdrive_map
from roadtest.scenes.repair import repaired
from roadtest.scenes.scene import Scene
from roadtest.stress import plausible
from roadtest.stress.changes import Change
from roadtest.stress.trials import Tester, Trial

IN_VIEW_FRAMES = 10  # one who comes into view must be there this long before the failure


Failures = dict[Change, Trial]


@dataclass(frozen=True)
class Examiner:
    tester: Tester
    plain: Trial
    repairs: bool  # whether a scene is repaired when it is read

    def confirmed(self, failures: Failures) -> Failures:
        """For the changes that count, the policy's failure in the scene as it will be saved."""
        careful = self._careful
        # The careful driver still has the human's timing here, so it owes nothing to knowing of the change.
        pilot = replace(careful, rules=msgspec.structs.replace(careful.rules, traffic="reactive"))
        scenes = {
            change: plausible.without_goal(failure.scene)
            for change, failure in failures.items()
            if self.plain.starts_on_edge or not failure.starts_on_edge
        }
        scenes = {
            change: scene
            for change, trial in pilot.drive(scenes).items()
            if trial.unharmed and (scene := self._made_whole(change, failures[change].scene, trial))
        }
        scenes = {
            change: trial.scene
            for change, trial in careful.drive(scenes).items()
            if trial.unharmed and trial.passed
        }
        return {
            change: trial for change, trial in self.tester.drive(scenes).items() if _is_fault(change, trial)
        }

    def holds_as_map(self, scene: Scene) -> bool:
        """Whether a find survives what a map loses of a long log, or of one far from the origin."""
        if not pufferdrive_map.losses(scene):
            return True
        file = pufferdrive_map.encode(plausible.for_map(scene, self.tester.rules.values.goal_radius), 0)
        saved = Scene.of(pufferdrive_map.decode(file), scene.name)
        scenes = {0: repaired(saved) if self.repairs else saved}
        own, careful = self.tester.drive(scenes).get(0), self._careful.drive(scenes).get(0)
        return bool(own and own.fault_frame is not None and careful and careful.unharmed and careful.passed)

    @property
    def _careful(self) -> Tester:
        return replace(self.tester, policy=Baseline("careful"))

    def _made_whole(self, change: Change, changed: Scene, careful: Trial) -> Scene | None:
        """The careful driver's trajectory becomes the ego's log, and so for those who braked behind it."""
        scene = plausible.with_paths(changed, careful.paths)
        scene = plausible.with_goal_in_reach(scene, self.tester.rules.values.goal_radius)
        if change.agent != scene.sdc:  # or self-play would put a policy at its wheel
            scene = plausible.with_bodies(scene, change.agent, expert=1)
        if self.repairs:
            scene = replace(repaired(scene), notes=scene.notes)
        moved = {change.agent, *careful.paths} - {scene.sdc}
        return None if plausible.new_overlaps(self.plain.scene, scene, moved) else scene


def _is_fault(change: Change, trial: Trial) -> bool:
    if trial.fault_frame is None:
        return False
    appears = trial.scene.objects.present[change.agent].argmax()
    return not (appears > trial.steps["step"][0] and 0 <= trial.fault_frame - appears < IN_VIEW_FRAMES)
