"""pyarrow imports pandas whenever it can, which takes longer than a small job. This hides pandas from it."""

import sys
from importlib.abc import MetaPathFinder


class _Refusal(MetaPathFinder):
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("This job does without pandas.", name=name)


_REFUSAL = _Refusal()


def hide_pandas() -> None:
    sys.meta_path.insert(0, _REFUSAL)


def allow_pandas() -> None:
    """Before running other people's code."""
    sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not _REFUSAL]
