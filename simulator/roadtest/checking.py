"""Turning plain values into typed settings, with errors that say what to mend."""

import difflib
import functools
import re
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
from msgspec import inspect

from roadtest.errors import SettingsError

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


def nearest(word: Any, choices: Iterable[str]) -> str:
    return difflib.get_close_matches(str(word), list(choices), n=1, cutoff=0)[0]


def _meant(key: Any, fields: Mapping[str, inspect.Type]) -> str:
    """A key that belongs in a section has often just lost its indentation."""
    for name, kind in fields.items():
        if isinstance(kind, inspect.StructType) and key in [field.encode_name for field in kind.fields]:
            return f"{name}.{key}"
    return nearest(key, fields)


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
                raise SettingsError(
                    f"Unknown setting {prefix}{key}. Did you mean {prefix}{_meant(key, fields)}?"
                )
            _check_names(item, fields[key], prefix + key)
    elif isinstance(kind, inspect.DictType) and isinstance(value, dict):
        for key, item in value.items():
            _check_names(item, kind.value_type, f"{where}.{key}")
    elif isinstance(kind, inspect.CollectionType) and isinstance(value, list | tuple):
        for index, item in enumerate(value):
            _check_names(item, kind.item_type, f"{where}[{index}]")
    elif isinstance(kind, inspect.LiteralType) and isinstance(value, str) and value not in kind.values:
        words = [str(word) for word in kind.values]
        raise SettingsError(
            f"Setting {where} cannot be {value!r}. Did you mean {nearest(value, words)}? "
            f"It takes {', '.join(words)}."
        )
