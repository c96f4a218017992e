"""Mistakes in a YAML file that Snakemake's reader would pass over, or report without a line."""

from pathlib import Path

import yaml

from roadtest.errors import SettingsError


def check_config_file(path: Path) -> None:
    if not path.is_file():
        raise SettingsError(f"The config {path} is not a file.")
    if path.suffix.lower() == ".json":
        return
    try:
        root = yaml.compose(path.read_bytes(), yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise SettingsError(
            f"{path}, line {line}: {error.problem}. Indent with spaces, and quote text with * or a colon."
        ) from None
    except yaml.YAMLError:
        raise SettingsError(f"{path} is not text in UTF-8.") from None
    if not isinstance(root, yaml.MappingNode):
        raise SettingsError(f"{path} holds no settings.")
    _refuse_repeats(path, root, set())


def _refuse_repeats(path: Path, node: yaml.Node | None, seen: set[int]) -> None:
    """YAML readers keep the last of two equal keys. `seen` holds the nodes that an alias may lead back to."""
    if id(node) in seen:
        return
    seen.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _refuse_repeats(path, item, seen)
    elif isinstance(node, yaml.MappingNode):
        lines: dict[str, int] = {}
        for key, value in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if name in lines:
                raise SettingsError(f"{path} sets {name} twice, in lines {lines[name]} and {line}: keep one.")
            lines[name] = line
            _refuse_repeats(path, value, seen)
