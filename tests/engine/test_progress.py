"""The progress of a long step: its count of tasks on each engine, and what a terminal and a log show of it."""

import io
import logging
import re
import sys

from hasy_lake.cli import display
from hasy_lake.engine import embedded, progress
from tests.support.files import idx, noise, put
from tests.support.spreading import run_until_reported


def test_a_step_counts_its_tasks_on_the_embedded_engine(spark, tmp_path):
    # With one core, the waiting task may get the only worker first.
    text = "2 of 3" if embedded.CORES > 1 else " of 3"
    assert re.fullmatch(r"publish mine: \d of 3 tasks, \d+ s so far", run_until_reported(tmp_path, text, spark))


def test_a_step_counts_its_tasks_on_apache_spark(apache_spark, tmp_path):
    report = apache_spark(run_until_reported, tmp_path, "2 of 3")
    assert re.fullmatch(r"publish mine: 2 of 3 tasks, \d+ s so far", report)


def test_a_log_gets_the_progress_of_a_build_only_after_a_silence(bench, monkeypatch):
    put(bench.folder, {"a/images-idx3-ubyte": idx(noise(8)), "a/labels-idx1-ubyte": idx(noise(8)[:, 0, 0] % 2)})
    bench.configure({"a": {"path": "a", "format": "idx", "ink": "light"}})
    monkeypatch.setattr(progress, "INTERVAL", 0.005)
    monkeypatch.setattr(display, "QUIET_SECONDS", 0)
    assert re.search(r"^\.\.\. publish mine: .* s so far$", bench.build(), re.MULTILINE)
    monkeypatch.setattr(display, "QUIET_SECONDS", 3600)
    (bench.published() / "manifest.json").unlink()
    assert "so far" not in bench.build()


def test_a_terminal_shows_progress_on_one_line_that_a_finished_step_replaces(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    monkeypatch.setenv("TERM", "xterm")
    with display.terminal():
        for done in (1, 2):
            logging.getLogger("hasy_lake").debug(f"{done} of 3 tasks", extra={"is_progress": True})
        logging.getLogger("hasy_lake").info("finished")
    progress_line, _, rest = screen.getvalue().partition("\n")
    assert "2 of 3 tasks" in progress_line
    assert "\x1b[2K" in rest and rest.endswith("finished\n")  # The code erases a line.
