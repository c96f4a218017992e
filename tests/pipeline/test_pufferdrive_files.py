"""PufferDrive's INI files, and the real scenes and checkpoints."""

import csv
import shutil

import pytest

from pipeline.project import Project, one_class
from roadtest.engine.dialects import COEFFICIENTS, DRIVE_3, Interface
from roadtest.engine.protocols import PROTOCOLS
from roadtest.errors import SettingsError
from roadtest.pipeline.settings.ini import read_behaviours, read_drive
from roadtest.scenes.demo import STREET_CLASSES

CONDITIONED = Interface(DRIVE_3, "jerk", "discrete", reward_conditioning=True)
PUBLISHED, CARLA = "checkpoints/pufferdrive_weights", "checkpoints/puffer_drive_weights_carla_town12"


def behaviours_ini(folder):
    """With the sections, keys and values of the file in PufferDrive's pull request."""
    keys = "human_replay_eval = True\nrender_eval = True\nepisode_length = 91"
    classes = [f'[eval_{name}]\nmap_dir = "{folder}/{name}"\n{keys}' for name in STREET_CLASSES]
    rewards = [f"{name} = {values[0]}" for name, values in COEFFICIENTS.items()]
    return "\n".join(["; driving behaviours", *classes, "[eval_driving_rewards]", *rewards])


@pytest.fixture(scope="module")
def real(data, tmp_path_factory):
    """The real scenes, sorted by their labels, and the published checkpoints."""
    project = Project(tmp_path_factory.mktemp("real"), eval={"backend": "auto"})
    with (data / "scenarios/classes.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["file"].startswith("womd/")]
    for row in rows:
        (project.folder / row["class"]).mkdir(exist_ok=True)
        shutil.copy(data / "scenarios" / row["file"], project.folder / row["class"])
    project.set(
        classes=[{"name": name, "scenes": name} for name in sorted({row["class"] for row in rows})],
        checkpoints=[str(data / f"reference/{name}.pt") for name in (PUBLISHED, CARLA)],
        baselines=[],
    )
    return project


def test_the_real_scenes_with_the_published_checkpoints(real, data, tmp_path):
    real.run()
    assert real.episodes().groupby("policy").size().to_dict() == {PUBLISHED: 34, CARLA: 34}
    assert list(real.table("excluded").reason.str.contains("goal")) == [True, True]
    assert real.roadtest("compare", PUBLISHED, CARLA).status == 1
    assert real.roadtest("compare", CARLA, PUBLISHED).status == 0

    # A PufferDrive user's own files: ready maps, and the behaviours INI.
    theirs = Project(tmp_path, behaviours_ini="behaviours.ini", baselines=[], protocol="pufferdrive")
    shutil.copytree(real.results / "maps", tmp_path / "resources/drive/binaries")
    unsorted = '\n[eval_none]\nmap_dir = "resources/drive/binaries/none"\nhuman_replay_eval = True'
    theirs.write("behaviours.ini", behaviours_ini("resources/drive/binaries") + unsorted)
    conditioned = theirs.checkpoint(1, interface=CONDITIONED)
    theirs.set(checkpoints=[real.settings["checkpoints"][0], str(conditioned)], eval={"actions": "greedy"})
    theirs.run()
    episodes = theirs.episodes()
    published = episodes[episodes.policy == PUBLISHED]
    assert (len(published), published.goal_reached.sum(), published.collided.sum()) == (23, 23, 4)
    assert published.pd_score.mean() == 1.0
    assert set(episodes[episodes.policy == "run/model_000001"].behaviour) == {*STREET_CLASSES, "none"}


def test_reward_sets_run_side_by_side_on_their_own_maps(tmp_path):
    sets = {"cautious": {"collision": -3.0}, "assertive": {"collision": -0.1, "timestep": "-5e-05"}}
    project = one_class(
        tmp_path, reward_sets=sets, render={"maps": 1, "view": "agent", "width": 320, "height": 240}
    )
    project.checkpoint(1, "old")
    project.checkpoint(1, "new", interface=CONDITIONED)
    project.run("tables", "videos")
    variants = ["new/model_000001@assertive", "new/model_000001@cautious"]
    assert project.policies() == ["log_replay", *variants, "old/model_000001"]
    tasks = project.table("policies").set_index("policy").task
    assert "goal_radius 8.0" in tasks[variants[0]] and "goal_radius 2.0" in tasks["old/model_000001"]
    critics = [project.episodes().query("policy == @name").value_error.tolist() for name in variants]
    assert critics[0] != critics[1]
    assert (project.results / "maps-drive-3.0/a/map_000.bin").exists() and len(project.videos()) == 3

    project.set(reward_sets={"cautious": {"collision": -2.0}})
    assert project.run().count("evaluate") == {variants[1]: 2}


def test_settings_that_a_checkpoint_does_not_take_are_named(tmp_path):
    project = one_class(
        tmp_path, scenes=1, rewards={"collision": -1}, env={"goal_radius": 9, "episode_length": 50}
    )
    project.set(classes=[{"name": "a", "scenes": "data/a", "episode_length": 91}])
    project.checkpoint(1, interface=Interface(DRIVE_3, "jerk", "discrete", reward_conditioning=False))
    output = project.run(dry=True).output
    assert "Only the baselines read these env keys: goal_radius." in output
    assert "no coefficient but goal_radius: run/model_000001." in output
    assert "their own episode_length, and do not take env's: a." in output


DRIVE_INI = """
[base]
env_name = puffer_drive
[env]
num_agents = 1024
; a comment
goal_radius = 3.5
init_stepss = 3
goal_behavior = 0
dynamics_model = classic
control_mode = "control_vehicles"
[eval]
eval_interval = 1000
human_replay_control_mode = "control_sdc_only"
"""


def test_a_drive_ini_is_read_and_nothing_in_it_is_ignored_in_silence(project):
    project.write("drive.ini", "\ufeff" + DRIVE_INI.replace("\n", "\r\n"))
    said = []
    env, rewards = read_drive(project.folder / "drive.ini", PROTOCOLS["full"], said.append)
    assert not rewards
    assert env == {"goal_radius": 3.5, "control_mode": "control_sdc_only"}
    for unused in (
        "num_agents",
        "goal_behavior",
        "dynamics_model",
        "eval_interval",
        "[base]",
        "mean init_steps by",
    ):
        assert any(unused in line for line in said)

    before = project.episodes().query("policy == 'log_replay'").steps
    project.set(drive_ini="drive.ini")
    assert "superseded by the full protocol: goal_behavior" in project.run().output
    assert (project.episodes().query("policy == 'log_replay'").steps < before).any()


def test_the_behaviours_of_a_3_0_file_do_not_spoil_the_humans_score(tmp_path):
    project = one_class(tmp_path, scenes=1, protocol="pufferdrive", drive_ini="drive.ini")
    project.write("drive.ini", "[env]\ngoal_behavior = 1\nmax_goal_speed = 10")
    assert "only drive-3.0 policies take: goal_behavior" in project.run().output
    assert project.episodes().pd_score.item() == 1

    assert project.roadtest("export", "paper", "--format", "csv").status == 0
    shutil.copy(tmp_path / "paper/roadtest-settings.yaml", tmp_path / "roadtest.yaml")
    assert "evaluate" not in project.run().rules


def test_the_switches_of_a_behaviours_ini(tmp_path):
    path = tmp_path / "behaviours.ini"
    path.write_text(
        "[eval_a]\nmap_dir = maps/a\nhuman_replay_eval = True\nepisode_lenght = 50\n"
        "[eval_b]\nmap_dir = 'maps/b'\nrender_eval = True\n"
        "[eval_c]\nmap_dir = maps/c\n"
        "[eval_driving_rewards]\ntimestep = -5e-05\n"
    )
    said = []
    classes, rewards = read_behaviours(path, said.append)
    assert [(each.scenes, each.score, each.render) for each in classes] == [
        ("maps/a", True, False),
        ("maps/b", False, True),
    ]
    assert rewards == {"timestep": -5e-05}
    assert "Did you mean episode_length?" in said[0] and "[eval_c] is left out" in said[2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[eval_merge]\nmap_dir = x\nscenario_length = 201", "scenario_length marks PufferDrive's later"),
        ("[eval_a]\nhuman_replay_eval = True", "has no map_dir"),
        ("[eval_driving_rewards]\ncolision = -1", "Did you mean eval_driving_rewards.collision?"),
        ("[eval_a]\nmap_dir = x\nrender_eval = yes", "render_eval in [eval_a] must be True or False"),
        ("map_dir = x", "is not an INI file"),
    ],
)
def test_a_bad_behaviours_ini_is_refused_by_name(tmp_path, text, cause):
    (tmp_path / "bad.ini").write_text(text)
    with pytest.raises(SettingsError) as refusal:
        read_behaviours(tmp_path / "bad.ini", print)
    assert "bad.ini" in str(refusal.value) and cause in str(refusal.value)
