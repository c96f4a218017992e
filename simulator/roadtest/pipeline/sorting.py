"""Which scenes are in which class, once they have been read and sorted."""

import msgspec

from roadtest.classes.table import OTHER
from roadtest.pipeline.study import Source, Study, stable_subset
from roadtest.results.records import load
from roadtest.results.store import Store, classes_piece


class Sorting(msgspec.Struct, array_like=True, gc=False):
    """What came of sorting one scene."""

    classes: dict[str, str]  # with their evidence as JSON
    faults: dict[str, str] = {}  # what went wrong with the user's own


Sorted = dict[int, Sorting]  # by the key of each readable scene
Members = dict[str, list[tuple[Source, str | None]]]  # each class's scenes in order, with their evidence

_OVERRIDDEN = msgspec.json.encode({"override": True}).decode()


def load_sorted(study: Study, store: Store) -> Sorted:
    name, sortings = classes_piece(study.sorting_key), Sorted()
    for shard in store.shards_with(name):
        sortings |= load(store.path(shard, name), Sorted)
    return sortings


def class_members(study: Study, store: Store) -> Members:
    if not study.unsorted:
        return {entry.name: [(source, None) for source in entry.sources] for entry in study.behaviours}
    sortings = load_sorted(study, store)
    members: Members = {behaviour.name: [] for behaviour in study.behaviours}
    into = study.settings.classify_into
    used = members.keys() if into is None else {*into, *study.settings.extra_classes}
    for source in study.unsorted:
        if source.key not in sortings:
            continue
        own = dict.fromkeys((study.overrides or {}).get(source.name, ()), _OVERRIDDEN)
        chosen = {name: why for name, why in sortings[source.key].classes.items() if name in used}
        for behaviour, evidence in (own or chosen or {OTHER: ""}).items():
            members[behaviour].append((source, evidence or None))
    for behaviour, scenes in members.items():
        kept = stable_subset([source.name for source, _ in scenes], study.settings.max_scenes)
        members[behaviour] = [scenes[index] for index in kept]
    return members


def scenes_in_classes(study: Study, store: Store) -> set[int]:
    return {source.key for scenes in class_members(study, store).values() for source, _ in scenes}
