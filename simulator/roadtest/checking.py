"""Turning plain values into typed settings, with errors that say what to fix."""

import difflib
import functools
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
from msgspec import inspect

from roadtest.errors import SettingsError

SHORT_WORD = 7  # a shorter one may have one wrong letter, and any other two
SHORTEST_PART = 3
LONGEST_LIST = 300  # characters

_type_info = functools.cache(inspect.type_info)


def checked(values: Any, kind: Any, where: str = "") -> Any:
    """`values` as `kind`, where '5' serves as 5. `where` is their own name among the settings."""
    _check_names(values, _type_info(kind), where)
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$")
        name = (where + path.rstrip("`")).lstrip(".")
        cause = re.sub(r"`|\| null", "", cause).replace(" ,", ",")
        raise SettingsError(f"Setting {name or 'file'}: {cause[0].lower()}{cause[1:]}.") from None


def nearest(word: Any, choices: Iterable[str]) -> str | None:
    """The choice that `word` misspells, or else the one that it is plainly short for."""
    typed, names = _plain(word), {_plain(choice): choice for choice in choices}
    # A ratio alone would not do: names with a long common start are all alike by it.
    for name in difflib.get_close_matches(typed, names, n=5):
        common = sum(block.size for block in difflib.SequenceMatcher(None, name, typed).get_matching_blocks())
        if max(len(name), len(typed)) - common <= (1 if len(typed) < SHORT_WORD else 2):
            return names[name]
    longer = sorted((name for name in names if typed in name), key=len)
    if longer and len(typed) >= SHORTEST_PART and all(longer[0] in name for name in longer):
        return names[longer[0]]
    return None


def hint(word: Any, choices: Iterable[str], prefix: str = "") -> str:
    """The sentence that follows "There is no …": a name that is near, or else what there is."""
    names = list(dict.fromkeys(choices))
    if meant := nearest(word, names):
        return f"Did you mean {prefix}{meant}?"
    return choose_from(sorted(names, key=lambda name: _plain(word) not in _plain(name)))


def choose_from(names: Sequence[str]) -> str:
    if not names:
        return "There are none."
    shown = [names[0]]
    for name in names[1:]:
        if len(", ".join([*shown, name])) > LONGEST_LIST:
            return f"Choose from {', '.join(shown)} and {len(names) - len(shown):,} more."
        shown.append(name)
    return f"Choose from {', '.join(shown)}."


def _plain(word: Any) -> str:
    return re.sub(r"[-\s]", "_", str(word).lower())


def _setting_hint(key: Any, fields: Mapping[str, inspect.Type], prefix: str) -> str:
    """A key that belongs in a section has often just lost its indentation."""
    for name, kind in fields.items():
        if isinstance(kind, inspect.StructType) and key in [field.encode_name for field in kind.fields]:
            return f"Did you mean {prefix}{name}.{key}?"
    return hint(key, fields, prefix)


def _check_names(value: Any, kind: inspect.Type, where: str) -> None:
    """msgspec finds unknown keys and words too, but cannot suggest the right ones."""
    if isinstance(kind, inspect.Metadata):
        _check_names(value, kind.type, where)
    elif isinstance(kind, inspect.UnionType):
        for member in kind.types:
            _check_names(value, member, where)
    elif isinstance(kind, inspect.StructType) and isinstance(value, Mapping):
        fields = {field.encode_name: field.type for field in kind.fields}
        prefix = f"{where}." if where else ""
        for key, item in value.items():
            if key not in fields:
                raise SettingsError(f"Unknown setting {prefix}{key}. {_setting_hint(key, fields, prefix)}")
            _check_names(item, fields[key], prefix + key)
    elif isinstance(kind, inspect.DictType) and isinstance(value, dict):
        for key, item in value.items():
            _check_names(item, kind.value_type, f"{where}.{key}")
    elif isinstance(kind, inspect.CollectionType) and isinstance(value, list | tuple):
        for index, item in enumerate(value):
            _check_names(item, kind.item_type, f"{where}[{index}]")
    elif isinstance(kind, inspect.LiteralType) and isinstance(value, str) and value not in kind.values:
        words = [str(word) for word in kind.values]
        guess = f"Did you mean {meant}? " if (meant := nearest(value, words)) else ""
        raise SettingsError(f"Setting {where} cannot be {value!r}. {guess}It takes {', '.join(words)}.")
