"""The files behind a user's own Python: its module, what that imports from the project, and its data."""

import ast
import importlib.machinery
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from roadtest.errors import SettingsError
from roadtest.files import user_path
from roadtest.hashing import FileHashes, digest
from roadtest.pipeline import watching

# A name in the code counts only with one of these, since the code may write other files, such as logs.
_DATA = (
    ".pt",
    ".pth",
    ".pt2",
    ".ckpt",
    ".npy",
    ".npz",
    ".pkl",
    ".safetensors",
    ".onnx",
    ".yaml",
    ".yml",
    ".json",
    ".toml",
    ".ini",
)
_INSTALLED = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
_ROADTEST = Path(__file__).parents[2]
_BY_ANY_NAME = {"globals", "locals", "vars", "eval", "exec", "modules", "__import__"}


def functions_digest(setting: str, targets: Mapping[str, str], hashes: FileHashes) -> str:
    """Of the functions that a setting names. A file that is plainly at fault is refused before any job."""
    for name, target in targets.items():
        if (where := target.rpartition(":")[0]).endswith(".py"):
            watching.notice(where)
            try:
                ast.parse(user_path(where).read_bytes(), where)
            except (OSError, SyntaxError, ValueError) as error:
                cause = getattr(error, "strerror", None) or error
                raise SettingsError(f"Setting {setting}.{name}: {where} cannot be read: {cause}.") from None
    return digest([(name, target, code_hashes(target, (), hashes)) for name, target in targets.items()])


def code_hashes(target: str, arguments: Any, hashes: FileHashes) -> tuple[str, ...]:
    """For `file.py:Name` or `package.module:Name`. Nothing is imported, and comments do not count."""
    where, _, name = target.rpartition(":")
    script = user_path(where)
    search = [str(script.absolute().parent)] * where.endswith(".py") + [*sys.path, str(Path.cwd())]
    waiting = [script] if where.endswith(".py") else list(_module_files(where, search))
    # Of the target's own file only what the target can reach counts, unless another file imports that too.
    data, trees, own = (
        set(_files_in(arguments)),
        dict[Path, str](),
        waiting[-1].absolute() if waiting else None,
    )
    while waiting:
        if (path := waiting.pop().absolute()) == own and path in trees:
            del trees[path]
            own = None
        if path in trees:
            continue
        watching.notice(str(path))
        trees[path] = "unreadable"
        with suppress(OSError, SyntaxError, ValueError):
            tree = ast.parse(path.read_bytes())
            if path == own:
                tree.body = _reachable(tree.body, name)
            trees[path] = digest(ast.dump(tree))
            waiting += [file for file in _imported(tree, path, search) if _is_the_users(file)]
            data.update(_named_data(tree, path))
    for path in data:
        watching.notice(str(path))
    return (*sorted(trees.values()), *hashes.of(sorted(data)))


def _reachable(statements: list[ast.stmt], target: str) -> list[ast.stmt]:
    """Without the functions and constants that nothing uses, so that a metric can share a policy's file."""
    used, kept = {target}, set[ast.stmt]()
    while more := [s for s in statements if s not in kept and _only_defines(s) in (None, *used)]:
        kept.update(more)
        for node in (node for statement in more for node in ast.walk(statement)):
            used.update(
                word for field in ("id", "attr", "value") if isinstance(word := getattr(node, field, 0), str)
            )
    return statements if used & _BY_ANY_NAME else [statement for statement in statements if statement in kept]


def _only_defines(statement: ast.stmt) -> str | None:
    """The name that a statement binds, if it does nothing else."""
    match statement:
        case ast.FunctionDef(name=name, decorator_list=[]) if not name.startswith("__"):
            return name
        case ast.Assign(targets=[ast.Name(id=name)], value=value):
            with suppress(ValueError, TypeError):
                ast.literal_eval(value)
                return name
    return None


def _is_the_users(file: Path) -> bool:
    return not any(file.is_relative_to(folder) for folder in (*_INSTALLED, _ROADTEST))


def _module_files(module: str, search: list[str]) -> Iterator[Path]:
    """The module's file, and those of its packages."""
    for part in module.split("."):
        if not (spec := importlib.machinery.PathFinder.find_spec(part, search)):
            return
        if spec.origin and spec.origin.endswith(".py"):
            yield Path(spec.origin)
        search = list(
            getattr(spec.submodule_search_locations, "_path", spec.submodule_search_locations) or ()
        )


def _imported(tree: ast.AST, path: Path, search: list[str]) -> Iterator[Path]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module_files(alias.name, search)
        elif isinstance(node, ast.ImportFrom):
            places = [str(path.parents[min(node.level, len(path.parents)) - 1])] if node.level else search
            for alias in node.names:
                yield from _module_files(".".join(filter(None, [node.module, alias.name])), places)
        elif isinstance(node, ast.Call) and ast.unparse(node.func).endswith("import_module") and node.args:
            yield from _module_files(str(getattr(node.args[0], "value", "")), search)


def _named_data(tree: ast.AST, path: Path) -> Iterator[Path]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.endswith(_DATA):
            yield from _files_in([node.value, str(path.parent / node.value)])


def _files_in(value: Any) -> Iterator[Path]:
    """The files that some settings name, however deeply, and those in the folders that they name."""
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _files_in(item)
    elif isinstance(value, str) and value:
        with suppress(OSError, ValueError):
            path = user_path(value)
            if path.is_file():
                yield path
            elif path.is_dir() and not Path.cwd().is_relative_to(path.resolve()):
                yield from (file for file in path.rglob("*") if file.name.endswith(_DATA) and file.is_file())
