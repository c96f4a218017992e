"""What pyproject.toml cannot say: build the C kernels, and put the workflow into the wheel."""

import hashlib
import shutil
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_py import build_py

C_FOLDER = Path("simulator/roadtest/kernels/c")
WORKFLOW = ["workflow", "config", "profiles", "envs", "examples/checkpoints"]


class BuildWithWorkflow(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:
            return
        bundle = Path(self.build_lib, "roadtest", "bundle")
        shutil.rmtree(bundle, ignore_errors=True)
        for folder in WORKFLOW:
            shutil.copytree(folder, bundle / folder, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy("Snakefile", bundle)


sources = sorted(C_FOLDER.glob("*.[ch]"))
digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:15]

setup(
    cmdclass={"build_py": BuildWithWorkflow},
    ext_modules=[
        Extension(
            "roadtest.kernels.c.library",
            sources=[str(path) for path in sources if path.suffix == ".c"],
            depends=[str(path) for path in sources],
            define_macros=[("SOURCE_DIGEST", f"0x{digest}")],
            # The jerk model follows PufferDrive only if every product is rounded before it is added.
            extra_compile_args=["-std=c11", "-O3", "-ffp-contract=off", "-fno-math-errno"],
            libraries=["m"],
            optional=True,
        )
    ],
)
