"""Reading a `torch.export` file. Errors give the cause alone; callers add the file."""

import io
import logging
import re
import zipfile
from typing import Any

from roadtest.errors import PolicyError
from roadtest.policies.checkpoints import check_archive, safely_unpickled

_FOREIGN = "it is half-written, corrupt or no torch.export file"


def read_export(content: bytes) -> Any:
    """The ExportedProgram, unless it carries pickled or compiled code. Its graph is trusted, as it is run."""
    import torch

    check_archive(content)
    _refuse_pickled_code(zipfile.ZipFile(io.BytesIO(content)))
    logger = logging.getLogger("torch.export")  # it would log a traceback before raising
    was_disabled, logger.disabled = logger.disabled, True
    try:
        program = torch.export.load(io.BytesIO(content))
    except Exception as error:
        raise PolicyError(f"{_FOREIGN} of this torch version ({error!r:.200})") from error
    finally:
        logger.disabled = was_disabled
    program._example_inputs = None  # with them, `module()` would run the guards stored as Python text
    return program


def _refuse_pickled_code(archive: zipfile.ZipFile) -> None:
    """torch.export.load unpickles whatever it finds, so everything pickled is tried safely first."""
    if not any(re.search(r"models/.*\.json$|exported_program\.json$", name) for name in archive.namelist()):
        raise PolicyError(_FOREIGN)
    for name in archive.namelist():
        member = archive.read(name)
        is_object = name.endswith("_config.json") and re.search(rb'"use_pickle"\s*:\s*true', member)
        if is_object or re.search(r"aotinductor/|/(custom|opaque)_obj_", name):
            raise PolicyError("it holds compiled code or Python objects, which are never run")
        if member and re.search(r"\.pt$|(state_dict|constants)\.json$", name):
            safely_unpickled(member)
