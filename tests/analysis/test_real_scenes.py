import csv
from collections import defaultdict

import pyarrow as pa

from analysis.made_up import make_results
from roadtest import evaluate
from roadtest.analysis.gate import gate
from roadtest.analysis.settings import PolicyInfo

PUBLISHED, CARLA = "pufferdrive_weights", "puffer_drive_weights_carla_town12"


def test_the_gate_fails_the_step_to_the_carla_checkpoint_and_passes_the_reverse(data, tmp_path):
    classes = defaultdict(list)
    for label in csv.DictReader((data / "scenarios/classes.csv").read_text().splitlines()):
        if label["file"].startswith("womd/"):
            classes[label["class"]].append(data / "scenarios" / label["file"])

    def shard(name, behaviour):
        rows = evaluate(classes[behaviour], data / f"reference/checkpoints/{name}.pt", behaviour=behaviour)
        return pa.Table.from_pandas(rows.drop(columns="policy").assign(scene_hash=rows["scene"]))

    policies = {
        PolicyInfo(policy=name, kind="checkpoint"): [shard(name, behaviour) for behaviour in classes]
        for name in (PUBLISHED, CARLA)
    }
    make_results(tmp_path, policies, list(classes))
    step = gate(tmp_path, PUBLISHED, CARLA)
    assert step.regressed
    assert max(step.rows["n"].to_pylist()) == 34
    assert not gate(tmp_path, CARLA, PUBLISHED).regressed
