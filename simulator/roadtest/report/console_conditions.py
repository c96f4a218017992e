"""What the verdict says of conditions: a line for each variant."""

from collections.abc import Iterator

from rich.text import Text

from roadtest.analysis.comparisons import WORSE
from roadtest.analysis.conditions import Conditions, UnderCondition
from roadtest.analysis.names import counted, listed
from roadtest.results.reader import Reader

MOST_POLICIES = 3


def condition_lines(results: Reader) -> Iterator[Text]:
    conditions, by_name = Conditions(results), {info.policy: info for info in results.policies}
    # Runs' latest checkpoints first, then the newest of the rest.
    plain = sorted(
        conditions.variants,
        key=lambda name: (not by_name[name].latest, -(by_name[name].checkpoint_step or 0)),
    )
    for policy in plain[:MOST_POLICIES]:
        yield Text("")
        yield Text(f"{policy} under conditions:", "bold")
        yield from map(_line, conditions.of(policy))
    if plain[MOST_POLICIES:]:
        yield Text(f"Also driven under conditions: {listed(plain[MOST_POLICIES:])}.", "dim")
    for row in conditions.unscored:
        yield Text(f"{row['policy']} was not scored. {row['reason']}", "yellow")


def _line(outcome: UnderCondition) -> Text:
    name, left_out = outcome.variant.condition, f"cannot apply to {counted(outcome.inapplicable, 'scene')}"
    if not (row := outcome.success):
        return Text(f"  {name}: no scene was scored; {left_out}", "yellow")
    parts = [f"success {row['old_mean']:.2f} -> {row['new_mean']:.2f} on {counted(row['n'], 'scene')}"]
    avoidable = f" ({outcome.avoidable:,} avoidable)" if row["broken"] else ""
    parts.append(f"{row['broken']:,} broken{avoidable}, {row['fixed']:,} fixed")
    if outcome.inapplicable:
        parts.append(left_out)
    return Text(f"  {name}: {'; '.join(parts)}", "red" if row["verdict"] == WORSE else "")
