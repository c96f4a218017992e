"""Write the C headers that mirror the kernel declarations: `python -m roadtest.kernels.c.headers`.

Each declaring module gets `<module>_layout.h`, with its constants, records, bundles and prototypes.
"""

import ast
import importlib
from pathlib import Path
from typing import Any

import numpy as np

from roadtest.kernels.declare import Array, argument_types

FOLDER = Path(__file__).parent
_PLUMBING = ("__init__", "__main__", "backend", "declare", "threads")
_SCALARS = {int: "int64_t", float: "double", type(None): "void"}


def headers() -> dict[Path, str]:
    declaring = [path for path in sorted(FOLDER.parent.glob("*.py")) if path.stem not in _PLUMBING]
    return {FOLDER / f"{path.stem}_layout.h": _header(path) for path in declaring}


def _header(source: Path) -> str:
    module = vars(importlib.import_module(f"roadtest.kernels.{source.stem}"))
    imports = [node for node in ast.parse(source.read_text()).body if isinstance(node, ast.ImportFrom)]
    imported = {alias.name for node in imports for alias in node.names}
    siblings = [str(node.module).removeprefix("roadtest.kernels.") for node in imports]
    siblings = [name for name in siblings if name != "declare" and (source.parent / f"{name}.py").exists()]
    visible = [*(vars(importlib.import_module(f"roadtest.kernels.{name}")) for name in siblings), module]
    named = [(name, v) for names in visible for name, v in names.items() if isinstance(v, np.dtype)]
    records = {dtype: name.title().replace("_", "") for name, dtype in named}

    def type_name(kind: Any) -> str:
        if isinstance(kind, Array):
            dtype = np.dtype(kind.dtype)
            return f"{records.get(dtype, dtype.name.title())}Array"
        return _SCALARS.get(kind) or f"const {kind.__name__} *"

    guard = f"ROADTEST_{source.stem.upper()}_LAYOUT_H"
    lines = [f"/* Generated from ../{source.name} by headers.py. Do not edit. */"]
    lines += [f"#ifndef {guard}", f"#define {guard}", '#include "common.h"']
    lines += [f'#include "{name}_layout.h"' for name in siblings]
    for name, value in module.items():
        if name in imported or name.startswith("_"):
            continue
        if isinstance(value, np.dtype):
            fields = "".join(f"    {_field(field, value[field])};\n" for field in value.names or ())
            struct = records[value]
            lines.append(f"typedef struct {{\n{fields}}} {struct};\nARRAY({struct}Array, {struct});")
            lines.append(f'_Static_assert(sizeof({struct}) == {value.itemsize}, "{struct}");')
        elif isinstance(value, int | float | np.float32):
            lines.append(f"#define {name} ({value!s}{'f' * isinstance(value, np.float32)})")
        elif isinstance(value, type) and issubclass(value, tuple):
            fields = "".join(f"    {type_name(v)} {field};\n" for field, v in argument_types(value).items())
            lines.append(f"typedef struct {{\n{fields}}} {name};")
        elif hasattr(value, "__wrapped__"):
            types = {argument: type_name(kind) for argument, kind in argument_types(value).items()}
            returned = types.pop("return")
            lines.append(f"{returned} rt_{name}({', '.join(f'{t} {a}' for a, t in types.items())});")
    return "\n".join([*lines, "#endif", ""])


def _field(name: str, dtype: np.dtype) -> str:
    base = {"float32": "float", "float64": "double"}.get(dtype.base.name, f"{dtype.base.name}_t")
    return f"{base} {name}{''.join(f'[{size}]' for size in dtype.shape)}"


if __name__ == "__main__":
    for path, text in headers().items():
        if not path.exists() or path.read_text() != text:
            path.write_text(text)
