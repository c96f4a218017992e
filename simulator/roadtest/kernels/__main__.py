"""Compile every kernel now, so that no run has to: `python -m roadtest.kernels`."""

import importlib
from pathlib import Path

from roadtest.kernels import backend_name
from roadtest.kernels.declare import BINDERS

for source in Path(__file__).parent.glob("[a-z]*.py"):
    importlib.import_module(f"roadtest.kernels.{source.stem}")
for bind in BINDERS:
    bind(backend_name())
print(f"{len(BINDERS)} kernels are ready, on the {backend_name()} backend.")
