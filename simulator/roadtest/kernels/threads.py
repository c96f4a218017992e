"""Running a kernel on several cores. Kernels release the GIL, so plain threads serve both backends."""

import functools
import itertools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

FEWEST_PER_THREAD = 8  # below this, waking a thread costs more than it saves


def in_parallel(work: Callable[[slice], None], count: int, threads: int) -> None:
    """Call `work` on slices that together cover range(count)."""
    parts = min(threads, count // FEWEST_PER_THREAD)
    if parts <= 1:
        work(slice(0, count))
        return
    first, *others = itertools.starmap(
        slice, itertools.pairwise(count * k // parts for k in range(parts + 1))
    )
    pending = [_pool(threads - 1, os.getpid()).submit(work, part) for part in others]
    work(first)
    for future in pending:
        future.result()


@functools.cache
def _pool(workers: int, _process: int) -> ThreadPoolExecutor:
    """One pool per process: a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(workers)
