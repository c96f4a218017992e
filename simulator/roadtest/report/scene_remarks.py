"""What a run says of its scenes: which were repaired, which are too short, and which are copies."""

from collections import defaultdict

from roadtest.analysis.names import counted, listed
from roadtest.results.reader import Reader
from roadtest.scenes.content import TOO_SHORT
from roadtest.scenes.repair import NOTES


def scene_remarks(results: Reader) -> tuple[list[str], list[str]]:
    """Lines for the record, and warnings."""
    table = results.table("scenes", ["scene", "scene_hash", "notes"]).to_pydict()
    names, notes = defaultdict(set), {}
    for name, content, note in zip(table["scene"], table["scene_hash"], table["notes"], strict=True):
        if content:
            names[content].add(name)
            notes[content] = note or ""
    short = sorted(min(names[content]) for content, note in notes.items() if TOO_SHORT in note)
    copies = sorted(sorted(equal) for equal in names.values() if len(equal) > 1)

    remarks, warnings = [], []
    if repairs := _repairs(list(notes.values())):
        remarks.append(f"Logs were repaired: {repairs} (see notes in {results.layout.table('scenes')}).")
    if short:
        warnings.append(
            f"{counted(len(short), 'log is', 'logs are')} too short to tell anything: {listed(short)}."
        )
    if copies:
        count = counted(sum(len(equal) - 1 for equal in copies), "scene is a copy", "scenes are copies")
        example = f"{copies[0][0]} has the same content as {listed(copies[0][1:])}"
        warnings.append(f"{count}, and equal content counts once: {example}.")
    return remarks, warnings


def _repairs(notes: list[str]) -> str:
    """Such as `gaps in 30 scenes, headings in 1 scene`."""
    starts = {repair: wording.partition("{}")[0] for repair, wording in NOTES.items()}
    counts = {repair: sum(start in note for note in notes) for repair, start in starts.items()}
    return ", ".join(f"{repair} in {counted(count, 'scene')}" for repair, count in counts.items() if count)
