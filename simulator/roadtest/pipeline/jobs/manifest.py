"""Each class's maps and manifest.json, from the packs."""

from roadtest.engine.dialects import DRIVE_2
from roadtest.files import write_whole
from roadtest.hashing import digest
from roadtest.pipeline.jobs import Work
from roadtest.pipeline.jobs.contents import Contents
from roadtest.results.packs import Packs
from roadtest.scenes.folders import MANIFEST, manifest_text, map_name
from roadtest.scenes.formats import pufferdrive_map


def write_maps(work: Work) -> None:
    study = work.plan.study
    contents, dialects = Contents(study), {DRIVE_2, *(candidate.dialect for candidate in study.candidates)}
    folders = [(behaviour, dialect) for behaviour in study.behaviours for dialect in sorted(dialects)]
    as_logged = Packs.of(contents.store, repair_logs=False)  # a map is PufferDrive's, byte for byte
    with work.publishing() as publication:
        for behaviour, dialect in work.with_progress(folders):
            if all(source.is_map for source in behaviour.sources or study.unsorted):
                continue
            folder, manifest = work.layout.maps(behaviour.name, dialect), {}
            for number, (source, _) in enumerate(contents.members[behaviour.name]):
                if source.is_map or contents.why_unreadable(source):
                    continue
                path, key = folder / map_name(number), digest(source.key)
                if not publication.keeps(path, key):
                    write_whole(path, pufferdrive_map.encode(as_logged.scene(source.key, dialect), number))
                    publication.add(path, key)
                manifest[path.name] = source.path.name
            publication.remove_others(folder, "map_*.bin")
            write_whole(folder / MANIFEST, manifest_text(manifest))
            publication.add(folder / MANIFEST)
