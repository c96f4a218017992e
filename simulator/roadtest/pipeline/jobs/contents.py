"""What is stored of a study, for the jobs that make public files of it."""

from collections.abc import Iterator
from functools import cached_property

from roadtest.driving.external.names import none_known
from roadtest.errors import SceneError
from roadtest.pipeline.jobs.external_policies import named_scenes
from roadtest.pipeline.sorting import class_members
from roadtest.pipeline.study import Source, Study
from roadtest.results.episodes import Catalogue, ClassList, PolicyKeys, StoredEpisodes
from roadtest.results.packs import Packs
from roadtest.results.store import Store


class Contents:
    def __init__(self, study: Study) -> None:
        """Raises SceneError if a folder has no readable scene."""
        self.study, self.store = study, Store.read(study.layout)
        self.packs = Packs.of(self.store, study.settings.repairs)
        self.members = class_members(study, self.store)
        folders = {f"class {behaviour.name}": behaviour.sources for behaviour in study.behaviours}
        for owner, sources in ({"classify": study.unsorted} if study.unsorted else folders).items():
            if all(self.packs.entries[source.key].unreadable for source in sources):
                folder = min((source.path.parent for source in sources), key=lambda path: len(path.parts))
                cause = self.why_unreadable(sources[0])
                raise SceneError(f"The folder {folder} of {owner} has no readable scene; {cause}")

    def why_unreadable(self, source: Source) -> str | None:
        cause = self.packs.entries[source.key].unreadable
        return cause and f"{source.listed.place}: {cause}".encode(errors="backslashreplace").decode()

    def map_numbers(self, behaviour: str) -> Iterator[int]:
        """For each of the class's scenes. PufferDrive expects no gaps, so an unreadable one takes no number.

        A JSON scene does all the same, since PufferDrive's converter numbers those by their place.
        """
        number = 0
        for source, _ in self.members[behaviour]:
            yield number
            number += not (self.packs.entries[source.key].unreadable and source.of_data_set)

    @cached_property
    def failures(self) -> dict[str, str]:
        """A policy that failed in one shard has no figures at all: the other shards would flatter it."""
        failures = {}
        for policy, drivers in self.study.drivers.items():
            if causes := [
                cause for driver in set(drivers.values()) if (cause := self.store.failure(driver.key))
            ]:
                failures[policy] = min(causes)
        for policy, named in self.named_scenes.items():
            if named and named.isdisjoint(self.known_scenes):
                failures.setdefault(policy, none_known(named, self.known_scenes))
        for policy, candidate in self.study.policies.items():
            if candidate.info.condition and candidate.info.plain in failures:
                failures[policy] = (
                    "Its plain policy failed, and conditions do not pass to an older checkpoint."
                )
        return failures

    @cached_property
    def known_scenes(self) -> set[str]:
        names = {source.name for source in self.study.sources.values()}
        return names.union(*(behaviour.left_out for behaviour in self.study.behaviours))

    @cached_property
    def named_scenes(self) -> dict[str, set[str]]:
        """For each policy of trajectories."""
        policies = self.study.policies.items()
        return {name: named_scenes(self.store, policy) for name, policy in policies if policy.trajectories}

    @cached_property
    def episodes(self) -> StoredEpisodes:
        study, classes, policies = self.study, {}, {}
        for behaviour, members in self.members.items():
            readable = classes[behaviour] = ClassList()
            for source, _ in members:
                if scene_hash := self.packs.entries[source.key].scene_hash:
                    readable.names.append(source.name)
                    readable.keys.append(source.key)
                    readable.hashes.append(scene_hash)
        for name, candidate in study.policies.items():
            if name not in self.failures:
                drivers = {behaviour: driver.key for behaviour, driver in study.drivers[name].items()}
                info = candidate.info
                policies[name] = PolicyKeys(drivers, info.run, info.checkpoint_step, info.condition)
        weights = [
            policy.info.sha256
            for policy in (*study.candidates, study.others)
            if policy and policy.info.sha256
        ]
        files = [file.key for policy in study.candidates for file in policy.trajectories]
        catalogue = Catalogue(
            classes, policies, study.scoring_key, study.settings.repairs, list(study.sources), weights, files
        )
        catalogue.searching, catalogue.repairs_external = study.searching_key, study.settings.repair_logs
        catalogue.judging = study.judging_key
        return StoredEpisodes(self.store, catalogue, self.packs)
