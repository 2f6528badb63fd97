"""The embedded engine on a machine that kills its workers, runs out of temporary space, or has a proxy."""

import errno
import os
import signal
import socket
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pytest
from pyspark.errors import PySparkException

from hasy_lake.archives import members, rar
from hasy_lake.engine import tasks, workers
from hasy_lake.engine.session import Engine
from hasy_lake.engine.spill import Spill
from hasy_lake.errors import LakeError
from hasy_lake.lake.paths import Lake
from hasy_lake.storage import Location
from tests.support.files import rarred
from tests.support.running import shell

NUMBERS = pa.schema([("n", pa.int64())])
needs_full_device = pytest.mark.skipif(not Path("/dev/full").exists(), reason="the system has no /dev/full")


def test_the_task_of_a_killed_worker_is_run_again_and_gives_each_row_once(spark, tmp_path):
    def produce(number):
        with (tmp_path / str(number)).open("a") as attempts:
            is_first_attempt = attempts.tell() == 0
            attempts.write("x")
        yield pa.table({"n": [number]})
        if number == 2 and is_first_attempt:
            os.kill(os.getpid(), signal.SIGKILL)
        yield pa.table({"n": [number + 10]})

    rows = tasks.spread(spark, range(4), produce, NUMBERS).collect()
    assert sorted(row.n for row in rows) == [0, 1, 2, 3, 10, 11, 12, 13]
    assert [(tmp_path / str(number)).read_text() for number in range(4)] == ["x", "x", "xx", "x"]


def test_a_task_that_kills_every_worker_is_given_up_and_the_engine_goes_on(spark, monkeypatch):
    monkeypatch.setattr(workers, "ATTEMPTS", 2)
    with pytest.raises(LakeError, match=r"(?s)killed in each of 2 attempts.*memory"):
        tasks.arrays(spark, [0], lambda _: os.kill(os.getpid(), signal.SIGKILL))
    assert tasks.arrays(spark, [1, 2, 3], lambda number: number * 2) == [2, 4, 6]


def file_on_a_full_disk(**options):
    return Path("/dev/full").open("w+b")


def names_the_temporary_folder():
    return pytest.raises(LakeError, check=lambda error: "TMPDIR" in error.fix and error.file == tempfile.gettempdir())


@needs_full_device
def test_a_spool_without_space_names_tmpdir_and_the_engine_goes_on(spark, monkeypatch):
    with monkeypatch.context() as patch, names_the_temporary_folder():
        patch.setattr(tempfile, "TemporaryFile", file_on_a_full_disk)
        tasks.arrays(spark, [0], lambda _: list(range(200_000)))
    assert tasks.arrays(spark, [1, 2, 3], lambda number: number * 2) == [2, 4, 6]


def test_rows_that_a_spill_has_made_once_are_not_made_again(tmp_path):
    numbers = iter(range(9))
    spill = Spill(NUMBERS, (), tmp_path)
    made = [spill.once(name, lambda: pa.table({"n": [next(numbers)]})) for name in "aba"]
    assert [rows["n"][0].as_py() for rows in made] == [0, 1, 0]


@needs_full_device
def test_a_spill_without_space_names_tmpdir(tmp_path, monkeypatch):
    new_stream = pa.ipc.new_stream
    monkeypatch.setattr(pa.ipc, "new_stream", lambda path, schema: new_stream("/dev/full", schema))
    with names_the_temporary_folder():
        list(Spill(NUMBERS, ("n",), tmp_path).put([pa.table({"n": [1]})]))


@needs_full_device
def test_an_upload_without_space_names_tmpdir(s3, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", file_on_a_full_disk)
    with names_the_temporary_folder():
        Location.parse(s3.uri("a")).write(b"new")


@needs_full_device
def test_unpacking_without_space_names_tmpdir_and_does_not_call_the_archive_damaged(tmp_path, monkeypatch):
    (tmp_path / "a.rar").write_bytes(rarred({"large": bytes(2 << 20)}))
    monkeypatch.setattr(tempfile, "TemporaryFile", file_on_a_full_disk)
    with names_the_temporary_folder(), members.reading("a.rar"):
        list(rar.members(str(tmp_path / "a.rar"), lambda size, name: None))


def test_an_engine_without_space_of_its_own_names_tmpdir(spark, tmp_path):
    with names_the_temporary_folder(), Engine(Lake(Location(str(tmp_path)))).explaining():
        raise PySparkException("IO error: No space left on device (os error 28)")


def test_a_lake_without_space_names_its_file(tmp_path):
    with pytest.raises(OSError) as raised, Location(str(tmp_path / "shard")).create():
        raise OSError(errno.ENOSPC, "No space left on device")
    assert LakeError.from_system(raised.value).file == str(tmp_path / "shard")


def test_the_engine_passes_by_a_proxy_and_leaves_it_set_for_downloads(tmp_path):
    code = "import os; from hasy_lake.engine.embedded import session; "
    code += "print(session().range(3).count(), os.environ['https_proxy'], repr(os.environ['no_proxy']))"
    with socket.socket() as closed:  # It does not listen, so it refuses every connection.
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        output = shell(tmp_path, sys.executable, "-c", code, https_proxy=proxy, no_proxy="")
    assert output == f"3 {proxy} ''\n"
