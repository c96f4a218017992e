"""Scenes of every public dialect, and as users save them, in one run."""

import json
import shutil

from pipeline.project import Project
from roadtest.scenes.demo import demo_scene

TWIN = "tfrecord-00004-of-00150_74e892ddfe3b9b8"


def test_every_dialect_is_scored_or_listed_and_what_was_assumed_is_said(data, tmp_path):
    project = Project(tmp_path, classes=[{"name": "a", "scenes": "scenes"}])
    folder = shutil.copytree(data / "scenarios/dialects", tmp_path / "scenes", copy_function=shutil.copyfile)
    folder.chmod(0o755)
    shutil.copy(data / f"scenarios/womd/{TWIN}.json", folder)
    shutil.copy(next((data / "reference/bins").rglob("map_942.bin")), folder / "legacy.bin")

    scene = demo_scene("lane_change", 0)
    project.write("scenes/clean.json", json.dumps(scene))
    project.write("scenes/windows.JSON", "\ufeff" + json.dumps(scene, indent=1).replace("\n", "\r\n"))
    project.write("scenes/roadless.json", json.dumps({key: scene[key] for key in ("objects", "metadata")}))
    longer = [body | {"valid": body["valid"] * 2} for body in scene["objects"]]
    project.write("scenes/long.json", json.dumps(scene | {"objects": longer}))
    parked = [body | {"velocity": [], "heading": [3.0] * 91} for body in scene["objects"]]
    project.write("scenes/unclear.json", json.dumps({"objects": parked}))
    project.run()

    rows = project.episodes().set_index("scene")
    reasons = project.table("excluded").set_index("scene").reason
    notes = project.table("scenes").set_index("scene").notes
    assert sorted([*rows.index, *reasons.index]) == sorted(path.stem for path in folder.iterdir())
    assert reasons.drop("unclear").str.contains("no recording car|on its goal|log ends at the start").all()
    assert len(reasons) == 9
    assert "set `heading_unit`" in reasons["unclear"]
    assert (
        "182 frames" in notes["long"] and "degrees" in notes["nocturne-307"] and "legacy" in notes["legacy"]
    )
    assert rows.loc["roadless", "success"] and rows.offroad.isna()["roadless"]
    for one, other in [("windows", "clean"), ("long", "clean"), ("gpudrive-2024-degrees", TWIN)]:
        assert rows.loc[one].drop("scene_hash").equals(rows.loc[other].drop("scene_hash")), one
