"""Stepping into a run in this process, at each moment at which it changes what is on the disk."""

import contextlib
import os
import shutil
from unittest import mock


class Killed(BaseException):
    pass


@contextlib.contextmanager
def at_each_change(act):
    """Call `act` before a file or folder is made, renamed or removed, unless by `act` itself."""
    acting = False

    def preceded(change):
        def changed(*arguments, **options):
            nonlocal acting
            if not acting:
                acting = True
                act()
                acting = False
            return change(*arguments, **options)

        return changed

    names = ("mkdir", "rename", "replace", "link", "unlink", "rmdir")
    with mock.patch.multiple(os, **{name: preceded(getattr(os, name)) for name in names}):
        yield


@contextlib.contextmanager
def killed_at(moment, results):
    """Leave the folder as it is at that change, without the tidying that an exception would set off."""
    remains, moments = results.with_name("remains"), iter(range(moment))

    def kill():
        if next(moments, None) is None and results.exists():
            shutil.copytree(results, remains)
            raise Killed

    with contextlib.suppress(Killed), at_each_change(kill):
        yield
    if remains.exists():
        shutil.rmtree(results)
        remains.rename(results)
