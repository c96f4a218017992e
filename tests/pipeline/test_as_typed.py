"""Settings files as people type and save them, in folders that hold other things too."""

import pytest

from pipeline.project import CHECKOUT, Project, one_class
from pipeline.test_pufferdrive_files import CONDITIONED
from roadtest.cli.snakemake_process import completed
from roadtest.engine.dialects import COEFFICIENTS
from roadtest.pipeline.config_file import read_config
from roadtest.pipeline.plan import Plan
from roadtest.pipeline.settings import Settings, load_settings
from roadtest.pipeline.settings.ini import read_behaviours
from roadtest.results.layout import Layout
from roadtest.results.records import load

LIKE_NUMBERS = ["2024", "2024_01", "1.10", "007", "1e3", "no", "2024-01-05", "12:30"]


@pytest.mark.parametrize("name", LIKE_NUMBERS)
def test_names_and_paths_in_the_config_stay_as_they_are_spelled(tmp_path, name):
    text = "classes: [{name: X, scenes: X}]\ncheckpoints: [X]\ngroups: {X: [X]}\ncompare: {reference: X}"
    (path := tmp_path / "roadtest.yaml").write_text(text.replace("X", name) + "\nmax_scenes: 1_000\nothers:")
    settings = load_settings(read_config(path, Settings))
    assert (settings.classes[0].name, settings.classes[0].scenes, settings.compare.reference) == (name,) * 3
    assert (settings.checkpoints, settings.groups) == ((name,), {name: (name,)})
    assert (settings.max_scenes, settings.others) == (1000, None)


def test_the_command_takes_an_empty_config_and_numeric_names_beside_a_foreign_profile(tmp_path):
    project = Project(tmp_path)
    project.scene("2024_01/a.json")
    project.write("roadtest.yaml", "# nothing yet\n")
    project.write("more.yaml", "results: 1.10\nclasses: [{name: 2024, scenes: 2024_01}]\nmax_scenes: 5")
    project.write("profiles/default/config.yaml", "executor: of-another-workflow")
    files = ["--configfile", "roadtest.yaml", "--configfile", "more.yaml", "roadtest.yaml"]
    run = project.roadtest("run", "maps", *files, "--config", "max_scenes=3", "eval={backend: c}")
    assert run.status == 0 and "at most 3 of each" in run.output, run.output
    assert (tmp_path / "1.10/maps/2024/manifest.json").exists()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_a_config_in_another_encoding_is_named(tmp_path, encoding):
    project = Project(tmp_path)
    project.write("roadtest.yaml", "classify: scenes  # café\n".encode(encoding))
    assert project.roadtest("run").refusal == "roadtest.yaml is not text in UTF-8. Save it in that encoding."


def test_only_a_profile_displaces_our_profile_of_the_same_name(tmp_path, monkeypatch):
    project = Project(tmp_path)
    monkeypatch.chdir(tmp_path)
    project.write("slurm/train.sbatch", "")
    assert completed(["--profile", "slurm"])[1] == str(CHECKOUT / "profiles/slurm")
    project.write("slurm/config.yaml", "executor: slurm")
    assert completed(["--profile", "slurm"])[1] == "slurm"


@pytest.mark.parametrize(
    "settings",
    [
        {"checkpoints": "~nouser/x.pt"},
        {"checkpoints": [{"path": "experiments/run", "normalization": "~nouser/x"}]},
        {"classes": [{"name": "a", "scenes": "~nouser/x"}]},
        {"policies": [{"name": "mine", "class": "~nouser/x.py:Mine"}]},
        {"classes": None, "classify": "data/a", "class_overrides": "~nouser/x"},
        *({"classes": None, name: "~nouser/x"} for name in ("classify", "behaviours_ini")),
        *({name: "~nouser/x"} for name in ("results", "drive_ini", "others")),
    ],
)
def test_the_home_of_an_unknown_user_is_named(project, settings):
    project.set(**settings)
    assert "~nouser is neither a user's home nor a folder" in project.attempt().refusal


def test_commands_name_an_unknown_user_or_class(finished):
    assert "no policy ~nouser/x.pt" in finished.roadtest("compare", "~nouser/x.pt", "latest").refusal
    assert "a0 is in a" in finished.roadtest("render", "a0", "--policy", "latest", "--class", "c").refusal


@pytest.mark.parametrize("comment", ["", " ; a note", "  # a note; and more"])
def test_a_map_dir_is_text_up_to_a_comment(tmp_path, comment):
    folders = {name: name for name in [*LIKE_NUMBERS, "True", "None", "1,2", "a;b", "a#b"]}
    folders |= {'"a ;b"': "a ;b", "'a #b'": "a #b"}
    sections = [
        f"[eval_{k}]{comment}\nmap_dir = {text}{comment}\nhuman_replay_eval = True{comment}"
        for k, text in enumerate(folders)
    ]
    (path := tmp_path / "behaviours.ini").write_text("\n".join(sections))
    assert [entry.scenes for entry in read_behaviours(path, pytest.fail)[0]] == list(folders.values())


def test_coefficients_that_training_fixed_reach_the_policy(tmp_path):
    project = one_class(tmp_path, scenes=1)
    project.set(
        classes=None, behaviours_ini="behaviours.ini", drive_ini="drive.ini", rewards={"comfort": -0.05}
    )
    project.checkpoint(1, interface=CONDITIONED)
    pinned = "[eval_driving_rewards]\ncollision = -3.0"
    project.write("behaviours.ini", f"[eval_a]\nmap_dir = data/a\nhuman_replay_eval = True\n{pinned}")
    keys = "goal_radius = 4.0 ; metres\nreward_vehicle_collision = -0.7; each step\nreward_lane_align = 0.2"
    project.write("drive.ini", f"[env]\nreward_randomization = 0 ; off\n{keys}")
    output = project.run().output
    assert "get the coefficients of training" in output and "these env keys" not in output
    candidate = load(Layout(project.results).plan, Plan).study.policies["run/model_000001"]
    assert candidate.rewards == dict.fromkeys(COEFFICIENTS, 0) | {
        **dict.fromkeys(["lane_center", "vel_align", "throttle", "steer", "acc"], 1),
        **{"goal_radius": 4, "collision": -0.7, "offroad": -0.5, "lane_align": 0.2, "comfort": -0.05},
    }
    project.write("drive.ini", f"[env]\nreward_randomization = 1\n{keys}")
    assert project.run().count("evaluate") == {"run/model_000001": 1}
