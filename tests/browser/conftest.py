"""One lake and one server for the tests of `hasy-lake browse`."""

import csv
import shutil
from threading import Thread
from urllib.parse import urlencode

import httpx2
import pytest

from hasy_lake.browser.server import Server
from hasy_lake.browser.session import Session
from hasy_lake.cli.options import open_lake
from tests.support.flawed import MINE, SOURCES
from tests.support.models import linear_training
from tests.support.running import Bench

BARE = {"bare": {"from": "mine", "where": "id between 'a/200' and 'a/250'"}}
"""A dataset with no model, no map and no audit."""


class Served:
    """The lake with planted flaws, with a network beside its baseline, and the server that shows it."""

    def __init__(self, bench):
        self.bench = bench
        self.rows = bench.rows()
        self.corrections = bench.folder / "mine-corrections.csv"
        self.client = httpx2.Client(trust_env=False)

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
    served = Served(Bench(shutil.copytree(flawed.folder, tmp_path_factory.mktemp("browse") / "copy")))
    linear_training(served.bench, "mine", baseline="mine-knn-3", name="linear")
    served.bench.run("audit", "mine")
    served.configure().build("bare")
    served.start()
    yield served
    served.stop()


@pytest.fixture
def served(served_lake):
    """The served lake, with no decision made."""
    served_lake.corrections.unlink(missing_ok=True)
    return served_lake
