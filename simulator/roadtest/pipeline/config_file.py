"""Reading a config file, without the mistakes that Snakemake's reader would make or pass over."""

import json
from pathlib import Path
from typing import Any

import yaml
from msgspec import inspect

from roadtest.errors import SettingsError

_TEXT, _NULL = "tag:yaml.org,2002:str", "tag:yaml.org,2002:null"


def read_config(path: Path, kind: Any = Any) -> dict[str, Any]:
    """Where `kind` has text, a value is kept as it is spelled: YAML would make 202401 of 2024_01."""
    if not path.is_file():
        raise SettingsError(f"The config {path} is not a file.")
    try:
        text = path.read_text("utf-8-sig")
        values = (
            json.loads(text) if path.suffix.lower() == ".json" and text.strip() else _load(path, text, kind)
        )
    except (UnicodeDecodeError, yaml.reader.ReaderError):
        raise SettingsError(f"{path} is not text in UTF-8. Save it in that encoding.") from None
    except json.JSONDecodeError as error:
        raise SettingsError(f"{path}, line {error.lineno}: {error.msg}.") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise SettingsError(
            f"{path}, line {line}: {error.problem}. Indent with spaces, and quote text with * or a colon."
        ) from None
    except SettingsError:
        raise
    except ValueError as error:  # a date that does not exist
        raise SettingsError(f"{path}: {error}. Quote what is meant as text.") from None
    if not isinstance(values, dict | None):
        raise SettingsError(f"{path} must hold settings, each as `name: value`.")
    return values or {}


def _load(path: Path, text: str, kind: Any) -> Any:
    loader = yaml.FullLoader(text)  # as Snakemake does
    if (root := loader.get_single_node()) is None:
        return None
    _refuse_repeats(path, root, set())
    _keep_text(loader, root, inspect.type_info(kind))
    return loader.construct_document(root)


def _keep_text(loader: yaml.FullLoader, node: yaml.Node, kind: inspect.Type) -> None:
    if isinstance(kind, inspect.UnionType):
        for member in kind.types:
            _keep_text(loader, node, member)
    elif isinstance(kind, inspect.StrType) and isinstance(node, yaml.ScalarNode) and node.tag != _NULL:
        node.tag = _TEXT
    elif isinstance(kind, inspect.CollectionType) and isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _keep_text(loader, item, kind.item_type)
    elif isinstance(kind, inspect.DictType) and isinstance(node, yaml.MappingNode):
        loader.flatten_mapping(node)  # resolves <<
        for key, value in node.value:
            _keep_text(loader, key, kind.key_type)
            _keep_text(loader, value, kind.value_type)
    elif isinstance(kind, inspect.StructType) and isinstance(node, yaml.MappingNode):
        loader.flatten_mapping(node)
        fields = {field.encode_name: field.type for field in kind.fields}
        for key, value in node.value:
            _keep_text(loader, value, fields.get(str(key.value), inspect.AnyType()))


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
