"""What the verdict says of conditions: a line for each variant."""

from collections.abc import Iterator

import pyarrow.compute as pc
from rich.text import Text

from roadtest.analysis.comparisons import WORSE
from roadtest.analysis.names import counted, listed
from roadtest.analysis.settings import ALL
from roadtest.driving.changed_scenes import CANNOT_APPLY
from roadtest.results.policies import PolicyInfo
from roadtest.results.reader import Reader

MOST_POLICIES = 3


def condition_lines(results: Reader) -> Iterator[Text]:
    variants = [info for info in results.policies if info.condition]
    excluded = results.excluded(of_conditions=True)
    by_name = {info.policy: info for info in results.policies}
    # Runs' latest checkpoints first, then the newest of the rest.
    plain = list(dict.fromkeys(info.plain for info in variants))
    plain.sort(key=lambda name: (not by_name[name].latest, -(by_name[name].checkpoint_step or 0)))
    for policy in plain[:MOST_POLICIES]:
        yield Text("")
        yield Text(f"{policy} under conditions:", "bold")
        for info in variants:
            if info.plain == policy:
                own = [row for row in excluded if row["policy"] == info.policy]
                yield _outcome(results, info, own)
    if plain[MOST_POLICIES:]:
        yield Text(f"Also driven under conditions: {listed(plain[MOST_POLICIES:])}.", "dim")
    for row in excluded:
        if row["scene"] is None:
            yield Text(f"{row['policy']} was not scored. {row['reason']}", "yellow")


def _outcome(results: Reader, info: PolicyInfo, excluded: list[dict]) -> Text:
    wanted = {"new": info.policy, "against": "plain", "behaviour": ALL, "metric": "success"}
    rows = results.table("comparisons", filters=[(key, "=", value) for key, value in wanted.items()])
    inapplicable = results.by_scene_file(row for row in excluded if row["reason"].startswith(CANNOT_APPLY))
    left_out = f"cannot apply to {counted(len(inapplicable), 'scene')}"
    if not len(rows) or not (row := rows.to_pylist()[0])["n"]:
        return Text(f"  {info.condition}: no scene was scored; {left_out}", "yellow")
    parts = [f"success {row['old_mean']:.2f} -> {row['new_mean']:.2f} on {counted(row['n'], 'scene')}"]
    avoidable = f" ({_avoidable(results, info, row['broken_scenes']):,} avoidable)" if row["broken"] else ""
    parts.append(f"{row['broken']:,} broken{avoidable}, {row['fixed']:,} fixed")
    if inapplicable:
        parts.append(left_out)
    return Text(f"  {info.condition}: {'; '.join(parts)}", "red" if row["verdict"] == WORSE else "")


def _avoidable(results: Reader, info: PolicyInfo, broken: list[str]) -> int:
    """In how many of these scenes the careful driver came through where the policy failed."""
    rows = results.rows(info.policy, ["success", "avoidable"])
    scenes = set(rows["scene"].filter(pc.and_not(rows["avoidable"], rows["success"])).to_pylist())
    return sum(scene in scenes for scene in broken)
