"""Reading scene files into a pack, and sorting scenes into classes."""

from pathlib import Path

import msgspec

from roadtest.analysis.names import counted
from roadtest.classes.table import classify
from roadtest.errors import SceneChanged, SceneError
from roadtest.pipeline.jobs import Work, log
from roadtest.pipeline.jobs.extras import ExtraClasses
from roadtest.pipeline.sorting import Sorted, Sorting, scenes_in_classes
from roadtest.pipeline.study import Study
from roadtest.results.packs import Entry, Packs, pack_writer
from roadtest.results.records import save
from roadtest.results.store import Store, classes_piece, finish_shard
from roadtest.scenes.scene import Scene


def convert(work: Work) -> None:
    study, classes, extras = work.plan.study, Sorted(), ExtraClasses(work.plan.study.settings)
    with pack_writer(work.output) as pack:
        for key in work.with_progress(work.job.scenes):
            source = study.sources[key]
            try:
                scene = Scene.load(
                    source.path,
                    name=source.name,
                    sha256=source.sha256,
                    heading_unit=study.settings.heading_unit,
                )
            except SceneError as error:
                cause = str(error).removeprefix(f"{source.path}: ").encode(errors="backslashreplace").decode()
                pack.entries[key] = Entry(source.name, cause, passing=isinstance(error, SceneChanged))
                continue
            scene = pack.add(key, scene, study.settings.repairs)
            if study.unsorted:
                classes[key] = _sorting(scene, study, extras)
    entries = {study.sources[key].path: entry for key, entry in pack.entries.items()}
    _report("could not be read", {path: entry.unreadable for path, entry in entries.items()})
    _report("had a note", {path: "; ".join(entry.notes) for path, entry in entries.items()})
    if study.unsorted:
        save(work.output / classes_piece(study.sorting_key), classes)
    finish_shard(work.layout, work.output, [key for key, entry in pack.entries.items() if not entry.passing])


def sort_again(work: Work) -> None:
    study = work.plan.study
    packs, extras = Packs(work.inputs, study.settings.repairs), ExtraClasses(study.settings)
    readable = [key for key in work.job.scenes if not packs.entries[key].unreadable]
    classes = {key: _sorting(packs.scene(key), study, extras) for key in work.with_progress(readable)}
    save(work.output / classes_piece(study.sorting_key), classes)
    finish_shard(work.layout, work.output, work.job.scenes)


def gather_classes(work: Work) -> None:
    """With `max_scenes`, only the scenes that some class keeps are driven."""
    finish_shard(
        work.layout, work.output, sorted(scenes_in_classes(work.plan.study, Store.read(work.layout)))
    )


def _sorting(scene: Scene, study: Study, extras: ExtraClasses) -> Sorting:
    """Into all the built-in classes, so that another `classify_into` sorts nothing again."""
    built_in = classify(scene, study.settings.class_rules, repair_logs=False)  # the pack has seen to that
    own, faults = extras.of(scene)
    evidence = built_in | {name: {"function": study.settings.extra_classes[name]} for name in own}
    return Sorting({name: msgspec.json.encode(why).decode() for name, why in evidence.items()}, faults)


def _report(what: str, causes: dict[Path, str | None]) -> None:
    lines = [f"{path}: {cause}" for path, cause in causes.items() if cause]
    for line in lines:
        log.info(line)
    if lines:
        log.warning("%s %s. The first is %s", counted(len(lines), "scene"), what, lines[0])
