"""Which scenes are in which class, once they have been read and sorted."""

import msgspec

from roadtest.classes.table import OTHER
from roadtest.pipeline.study import Source, Study, stable_subset
from roadtest.results.records import load
from roadtest.results.store import Store, classes_piece

Sorted = dict[int, dict[str, str]]  # for each readable scene's key, its classes with their evidence as JSON
Members = dict[str, list[tuple[Source, str | None]]]  # each class's scenes in order, with their evidence

_OVERRIDDEN = msgspec.json.encode({"override": True}).decode()


def class_members(study: Study, store: Store) -> Members:
    if not study.unsorted:
        return {entry.name: [(source, None) for source in entry.sources] for entry in study.behaviours}
    name, classes_of = classes_piece(study.sorting_key), Sorted()
    for shard in store.shards_with(name):
        classes_of |= load(store.path(shard, name), Sorted)
    members: Members = {behaviour.name: [] for behaviour in study.behaviours}
    for source in study.unsorted:
        if source.key not in classes_of:
            continue
        own = dict.fromkeys((study.overrides or {}).get(source.name, ()), _OVERRIDDEN)
        for behaviour, evidence in (own or classes_of[source.key] or {OTHER: ""}).items():
            members[behaviour].append((source, evidence or None))
    for behaviour, scenes in members.items():
        kept = stable_subset([source.name for source, _ in scenes], study.settings.max_scenes)
        members[behaviour] = [scenes[index] for index in kept]
    return members


def scenes_in_classes(study: Study, store: Store) -> set[int]:
    return {source.key for scenes in class_members(study, store).values() for source, _ in scenes}
