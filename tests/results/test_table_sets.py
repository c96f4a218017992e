"""A reader always sees one whole set of tables."""

import errno
import resource
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from roadtest.errors import RoadtestError
from roadtest.results import tables
from roadtest.results.layout import TABLES, Layout
from roadtest.results.reader import Reader

SCHEMA = pa.schema({"number": pa.int64()})


@pytest.fixture(params=["exchange", "two renames"])
def layout(request, tmp_path, monkeypatch):
    if request.param == "two renames":
        monkeypatch.setattr(tables, "_exchange", lambda *_: False)
    return Layout(tmp_path)


def publish(layout, number, names=TABLES, rows=1):
    with tables.new_tables(layout, {"key": number}) as table_set:
        for name in names:
            table_set.write(name, SCHEMA, [pa.table([number + np.arange(rows)], SCHEMA)])


def numbers(reader):
    return {reader.table(name)["number"][0].as_py() for name in TABLES}


@contextmanager
def files_limited_to(size):
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_reader_in_another_thread_always_sees_one_whole_set(layout):
    finished, seen = threading.Event(), []

    def read():
        while not finished.is_set():
            (number,) = numbers(Reader(layout.results))
            seen.append(number)

    publish(layout, 0)
    with ThreadPoolExecutor(1) as pool:
        reading, number = pool.submit(read), 0
        try:
            while len(set(seen)) < 30 and not reading.done():
                publish(layout, number := number + 1)
        finally:
            finished.set()
        reading.result()
    assert seen == sorted(seen)


def test_a_reader_sees_one_whole_set_after_every_rename(layout, monkeypatch):
    publish(layout, 1)
    rename, seen = Path.rename, []

    def rename_and_read(path, target):
        rename(path, target)
        seen.append(numbers(Reader(layout.results)))

    monkeypatch.setattr(Path, "rename", rename_and_read)
    publish(layout, 2)
    assert seen[-1] == {2} and all(one in ({1}, {2}) for one in seen)


@pytest.mark.parametrize("opened", [0, 3, 7])
def test_a_set_that_is_published_while_a_reader_opens_its_files_is_not_mixed_in(layout, monkeypatch, opened):
    publish(layout, 1)
    open_file, calls = pa.OSFile, iter(range(100))

    def publish_and_open(path):
        if next(calls) == opened:
            publish(layout, 2)
        return open_file(path)

    monkeypatch.setattr(pa, "OSFile", publish_and_open)
    assert numbers(Reader(layout.results)) == {2}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can exchange two folders")
def test_linux_exchanges_two_folders_in_one_step(tmp_path):
    for name in "ab":
        (tmp_path / name / name).mkdir(parents=True)
    assert tables._exchange(tmp_path / "a", tmp_path / "b")
    assert (tmp_path / "a/b").exists() and (tmp_path / "b/a").exists()


def test_a_failed_write_keeps_the_last_good_set_and_names_its_file(layout):
    publish(layout, 1)
    with pytest.raises(OSError, match=r"tables/episodes\.parquet") as failure, files_limited_to(2**20):
        publish(layout, 2, ["episodes"], rows=2**19)
    assert failure.value.errno == errno.EFBIG
    assert numbers(Reader(layout.results)) == {1} and not layout.next_tables.exists()
    publish(layout, 3)
    assert numbers(Reader(layout.results)) == {3}


def test_a_stop_between_the_two_renames_keeps_the_last_good_set(tmp_path, monkeypatch):
    layout, rename = Layout(tmp_path), Path.rename
    publish(layout, 1)

    def stop_at_the_new_set(path, target):
        if path == layout.next_tables:
            raise KeyboardInterrupt
        rename(path, target)

    with monkeypatch.context() as stopping, pytest.raises(KeyboardInterrupt):
        stopping.setattr(tables, "_exchange", lambda *_: False)
        stopping.setattr(Path, "rename", stop_at_the_new_set)
        publish(layout, 2)
    assert numbers(Reader(tmp_path)) == {1}
    publish(layout, 1, ["summary"])
    assert numbers(Reader(tmp_path)) == {1} and layout.table("episodes").exists()


def test_deleted_tables_do_not_come_back(layout):
    for number in (1, 2):
        publish(layout, number)
    layout.tables.rename(layout.results / "moved away")
    publish(layout, 3, ["policies"])
    assert list(layout.tables.iterdir()) == [layout.table("policies")]


def test_other_files_stay_and_a_table_that_fell_behind_is_refused(layout):
    publish(layout, 1)
    (layout.tables / "notes.txt").write_text("mine")
    publish(layout, 2, ["policies"])
    assert (layout.tables / "notes.txt").read_text() == "mine"
    with pytest.raises(RoadtestError, match=r"episodes\.parquet is behind the other tables"):
        Reader(layout.results).table("episodes")
