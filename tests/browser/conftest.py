"""One lake, one server and one browser for the tests of `hasy-lake browse`."""

import csv
import os
import re
import shutil
from functools import cached_property
from threading import Thread
from urllib.parse import urlencode

import httpx2
import pytest
from playwright.sync_api import expect, sync_playwright

from hasy_lake.browser.server import Server
from hasy_lake.browser.session import Session
from hasy_lake.cli.options import open_lake
from tests.support.browsing import NARROW, WIDE
from tests.support.flawed import MINE, SOURCES
from tests.support.models import linear_training
from tests.support.running import Bench

BARE = {"bare": {"from": "mine", "where": "id between 'a/200' and 'a/250'"}}
"""A dataset with no model, no map and no audit."""
PATIENCE = 120_000
"""The milliseconds that a page is given for anything. It needs them only on a busy machine."""
LASTING_TOASTS = "const later = setTimeout; setTimeout = (run, delay) => (delay >= 4000 ? 0 : later(run, delay));"
"""A message leaves after four seconds, and a test on a busy machine may look for it only after that."""


class Served:
    """A lake with the dataset `mine`, and the server that shows it."""

    def __init__(self, bench):
        self.bench = bench
        self.corrections = bench.folder / "mine-corrections.csv"
        self.client = httpx2.Client(trust_env=False)

    @cached_property
    def rows(self):
        return self.bench.rows()

    def start(self):
        params = self.bench.folder / "params.yaml"
        self.server = Server(Session(open_lake(params, None), params))
        self.thread = Thread(target=self.server.run, daemon=True)
        self.thread.start()

    def stop(self):
        self.server.stop()
        self.thread.join()

    def configure(self, **datasets):
        return self.bench.configure(SOURCES, MINE | BARE | datasets)

    def address(self, dataset="mine", **view):
        return f"{self.server.address(dataset)}&{urlencode(view, doseq=True)}"

    def post(self, question, **fields):
        return self.client.post(self.server.address().replace("/?", f"/api/{question}?"), json=fields)

    def ask(self, question, status=200, dataset="mine", **fields):
        """Ask about the dataset's latest build, as the page does."""
        build = self.post("description", dataset=dataset).json()["build"]
        response = self.post(question, dataset=dataset, build=build, **fields)
        assert response.status_code == status, response.text
        return response.json()

    def decided(self):
        """The action and the suggestion of each id in the file of corrections."""
        lines = self.corrections.read_text().splitlines() if self.corrections.exists() else []
        return {row["id"]: f"{row['action']} {row['suggested']}".strip() for row in csv.DictReader(lines)}


@pytest.fixture(scope="session")
def served_lake(flawed, tmp_path_factory):
    """The lake with planted flaws, with a network beside its baseline."""
    served = Served(Bench(shutil.copytree(flawed.folder, tmp_path_factory.mktemp("browse") / "copy")))
    linear_training(served.bench, "mine", baseline="mine-knn-3", name="linear")
    served.bench.run("audit", "mine")
    served.configure().build("bare")
    served.start()
    yield served
    served.stop()


@pytest.fixture(scope="session")
def served_lines(flawed_lines, tmp_path_factory):
    served = Served(Bench(shutil.copytree(flawed_lines.folder, tmp_path_factory.mktemp("browse") / "copy")))
    served.start()
    yield served
    served.stop()


@pytest.fixture
def served(served_lake):
    """The served lake, with no decision made."""
    served_lake.corrections.unlink(missing_ok=True)
    return served_lake


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the tests of pages need Chromium")
    quiet = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server", "--disable-gpu"]
    only_here = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*quiet, only_here])


@pytest.fixture(scope="module")
def tabs(browser):
    """One tab for each width, since a new one costs more than a test does."""
    pages = {}
    for width in (WIDE, NARROW):
        screen = {"viewport": {"width": width, "height": 800}, "has_touch": width == NARROW}
        pages[width] = browser.new_context(**screen, reduced_motion="reduce").new_page()
        pages[width].set_default_timeout(PATIENCE)
        pages[width].add_init_script(LASTING_TOASTS)
    return pages


@pytest.fixture(params=[WIDE, NARROW])
def page(request, tabs, served):
    """A tab. The test fails if a script fails, a label becomes markup, the page is too wide or it asks another host."""
    page, faults = tabs[request.param], []
    own = (served.address().partition("?")[0], "data:")
    listeners = {
        "pageerror": lambda error: faults.append(error),
        # A refusal of bad input is logged too.
        "console": lambda line: line.type != "error" or re.search("of 4(09|22)", line.text) or faults.append(line.text),
        "request": lambda sent: sent.url.startswith(own) or faults.append(sent.url),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    yield page
    too_wide = page.evaluate(
        "[...document.querySelectorAll('html, body, .top, .controls, .sheet, .gallery, .panel-body, dialog')]"
        ".filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.className)"
    )
    markup = page.locator("b").count()
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    page.goto("about:blank")
    assert (faults, too_wide, markup) == ([], [], 0)
