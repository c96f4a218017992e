"""The config file, as users type it."""

import json
import sys

import msgspec
import pytest
import yaml

from pipeline.project import BIN, CHECKOUT, SMALL_VIDEOS, Project, one_class
from roadtest.errors import SettingsError
from roadtest.pipeline.settings import Settings, load_settings

ODD = "we{i}rd 'na\"me' $(touch pwned) é.v1"


def test_the_commented_config_shows_every_default():
    shown = yaml.safe_load((CHECKOUT / "config/config.yaml").read_text())
    assert load_settings(shown) == Settings()
    assert list(shown) == list(Settings.__struct_fields__)
    for section in ("select", "eval", "compare", "render", "report", "track"):
        assert set(shown[section]) == set(msgspec.to_builtins(getattr(Settings(), section)))


def test_numbers_and_switches_may_be_quoted():
    quoted = {"eval": {"episodes": "5"}, "render": {"maps": "5"}, "keep_history": "true"}
    plain = {"eval": {"episodes": 5}, "render": {"maps": 5}, "keep_history": True}
    assert load_settings(quoted) == load_settings(plain)


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"eval": {"episode": 2}}, "Unknown setting eval.episode. Did you mean eval.episodes?"),
        ({"episodes": 2}, "Unknown setting episodes. Did you mean eval.episodes?"),
        ({"classes": [{"name": "a", "scene": "x"}]}, "Did you mean classes[0].scenes?"),
        ({"env": {"control_mod": "x"}}, "Did you mean env.control_mode?"),
        ({"protocol": "puffer"}, "Did you mean pufferdrive?"),
        ({"baselines": ["logreplay"]}, "Did you mean log_replay?"),
        ({"rewards": {"colision": -1}}, "Did you mean rewards.collision?"),
        ({"eval": {"episodes": 0}}, "eval.episodes: expected int >= 1"),
        ({"classify": "x", "behaviours_ini": "y"}, "keep one of them"),
    ],
)
def test_a_mistake_is_named_with_its_cure(config, words):
    with pytest.raises(SettingsError) as refusal:
        load_settings(config)
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"baselins": []}, "Unknown setting baselins. Did you mean baselines?"),
        ({"env": {"collision_behavior": 1}}, "collision_behavior"),
    ],
)
def test_the_command_refuses_in_one_sentence(tmp_path, settings, words):
    assert words in one_class(tmp_path, scenes=1, **settings).attempt().refusal


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("eval:\n  seed: 1\n  seed: 2", "mine.yaml sets seed twice, in lines 2 and 3"),
        ("results: out\ncheckpoints: [*.pt]", "mine.yaml, line 2"),
        (None, "mine.yaml is not a file"),
    ],
)
def test_a_fault_in_the_file_itself_is_located(tmp_path, text, words):
    project = Project(tmp_path)
    if text:
        project.write("mine.yaml", text)
    assert words in project.roadtest("run", "--configfile", "mine.yaml").refusal


def test_snakemake_itself_runs_in_another_directory_with_a_config_saved_on_windows(tmp_path):
    project = one_class(tmp_path / "work", scenes=1)
    config = tmp_path / "mine.yaml"
    config.write_text(yaml.safe_dump(project.settings), encoding="utf-8-sig", newline="\r\n")
    arguments = ["--snakefile", CHECKOUT / "Snakefile", "--directory", project.folder, "--configfile", config]
    run = Project(tmp_path / "elsewhere").call(BIN / "snakemake", "tables", "--cores", 1, *arguments)
    assert run.status == 0, run.output
    assert "No checkpoint matches experiments/*/model_*.pt yet." in run.output
    assert project.policies() == ["log_replay"] and "Results are in" in run.output


def test_odd_names_stay_text_in_a_whole_run_without_numba(tmp_path):
    folder = ODD.replace("{i}", "")  # Snakemake takes braces in its own working directory for wildcards
    project = Project(tmp_path / folder, classes=[{"name": f"{ODD}/x", "scenes": f"data/{ODD}"}])
    project.set(render=SMALL_VIDEOS, eval={"backend": "auto"})
    scene = json.loads(project.scene("scene.json").read_text())
    project.write(f"data/{ODD}/{ODD}.JSON", "\ufeff" + json.dumps(scene, indent=1).replace("\n", "\r\n"))
    project.checkpoint(1, run=ODD)
    hiding = Project(tmp_path / "hiding").write("numba.py", "raise ImportError('numba is not here')").parent
    project.environment["PYTHONPATH"] = f"{hiding}:{project.environment.get('PYTHONPATH', '')}".rstrip(":")
    assert project.call(sys.executable, "-c", "import numba").status == 1
    run = project.roadtest("run")
    assert run.status == 0, run.output
    assert run.output.count("the C kernels are used") == 1

    row = project.episodes().iloc[-1]
    assert (row.policy, row.behaviour, row.scene) == (f"{ODD}/model_000001", f"{ODD}/x", ODD)
    assert len(project.videos()) == 1
    assert not list(tmp_path.rglob("pwned"))
    assert project.run("all").jobs == []
