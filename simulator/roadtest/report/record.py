"""The report's last section: what was left out, what was assumed, and how the results were made."""

from collections import Counter
from typing import Any

import pyarrow.compute as pc
import yaml

from roadtest.report.data_files import DataFiles, columns_of
from roadtest.results.reader import Reader
from roadtest.results.schemas import EXCLUDED, table_of

MOST_NOTES = 200


def record(results: Reader, metadata: dict[str, Any], files: DataFiles) -> dict[str, Any]:
    excluded = table_of(EXCLUDED, results.excluded())
    # A scene that cannot be driven is excluded once for each policy; the page lists it once.
    listed = (
        excluded.group_by(["behaviour", "scene", "reason"], use_threads=False)
        .aggregate([("policy", "count_distinct"), ("policy", "min")])
        .rename_columns({"policy_count_distinct": "policies", "policy_min": "policy"})
        .sort_by([("behaviour", "ascending"), ("scene", "ascending")])
    )
    # Whole policies come first.
    listed = listed.take(pc.sort_indices(listed["scene"].is_valid()))
    whole_policies = excluded.filter(excluded["scene"].is_null())["policy"].drop_null().unique()
    return {
        "excluded": files.add(columns_of(listed)) if len(listed) else None,
        "excluded_scenes": len(results.by_scene_file(listed.to_pylist())),
        "excluded_policies": whole_policies.to_pylist(),
        "notes": _notes(results),
        "settings": yaml.safe_dump(metadata.get("settings", {}), sort_keys=False, allow_unicode=True),
        "versions": list(metadata.get("versions", {}).items()),
    }


def _notes(results: Reader) -> list[tuple[str, int, str]]:
    """The commonest notes, each with how many scenes have it and the name of one."""
    scenes = results.table("scenes", ["scene", "notes"])
    without_counts = pc.replace_substring_regex(scenes["notes"], r" \(\d+\)", "")
    names, notes = scenes["scene"].to_pylist(), pc.split_pattern(without_counts, "; ").to_pylist()
    noted = dict.fromkeys((note, name) for name, own in zip(names, notes, strict=True) for note in own or ())
    examples = dict(reversed(noted.keys()))
    counts = Counter(note for note, _ in noted)
    return [(note, count, examples[note]) for note, count in counts.most_common(MOST_NOTES)]
