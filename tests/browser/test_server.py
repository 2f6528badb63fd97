"""The server of `hasy-lake browse`: whom it answers, what it refuses, and the params that it suggests."""

import base64
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest
from ruamel.yaml import YAML

from hasy_lake.browser import questions
from hasy_lake.browser.server import MAX_REQUEST_BYTES
from hasy_lake.browser.session import Session
from hasy_lake.cli.options import open_lake
from hasy_lake.imaging.gray import open_image
from tests.support.flawed import MARKUP, MINE, SOURCES
from tests.support.running import Bench, environment, tree

pytestmark = pytest.mark.xdist_group("browser")

FIXES = {"path": "lists/fixes.csv", "credit": "Ann"}


def status_of(served, path, method="GET", **headers):
    """Send a path exactly as it is written, which a client library would tidy first."""
    address = urlsplit(served.server.address())
    connection = HTTPConnection(address.hostname, address.port)
    connection.request(method, path.replace("TOKEN", address.query), headers=headers)
    status = connection.getresponse().status
    connection.close()
    return status


def cards(served, sort="id", **chosen):
    order = np.frombuffer(base64.b64decode(served.ask("rows", filter=chosen, sort=sort)["order"]), "<i4")
    return served.ask("cards", positions=order.tolist())


def positions(served):
    return {card["id"]: card["position"] for card in cards(served)}


def test_the_command_prints_one_address_on_this_machine_and_stops_at_ctrl_c(served):
    command = ["hasy-lake", "browse", "mine", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=served.bench.folder, env=environment(), **pipes) as process:
        try:
            address = process.stdout.readline().split()[1]
            assert address.startswith("http://127.0.0.1:") and address.endswith("&dataset=mine")
            assert "<title>hasy-lake</title>" in served.client.get(address).text
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.stdout.read(), process.wait()) == ("", 0)


def test_sigterm_ends_the_workers_that_make_an_index(served):
    """The command is started with a worker that is busy, as it has one for each core while it indexes by shape."""
    program = """
import os, sys, threading, time, joblib
from hasy_lake.cli.main import app
work = joblib.delayed(lambda: os.write(1, f"{os.getpid()}\\n".encode()) and time.sleep(3600))
threading.excepthook = lambda _: None
threading.Thread(target=joblib.Parallel(2), args=[[work()]], daemon=True).start()
sys.stdin.readline()
app(["browse", "--no-browser"])
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with psutil.Popen([sys.executable, "-c", program], cwd=served.bench.folder, env=environment(), **pipes) as process:
        worker = psutil.Process(int(process.stdout.readline()))
        try:
            print(file=process.stdin, flush=True)
            assert served.client.get(process.stdout.readline().split()[1], timeout=None).status_code == 200
            process.terminate()
            assert process.wait() == 0
            with suppress(psutil.NoSuchProcess):  # A worker that has ended may not have been reaped yet.
                assert worker.status() == psutil.STATUS_ZOMBIE
        finally:
            for each in (process, worker):
                with suppress(psutil.NoSuchProcess):
                    each.kill()


@pytest.mark.parametrize(
    ("datasets", "expected"),
    [
        ({}, "mine-corrections.csv"),
        ({"mine": {"corrections": FIXES}}, "lists/fixes.csv"),
        ({"fixed": {"from": "mine", "corrections": FIXES | {"apply": True}}}, "lists/fixes.csv"),
        ({"other": {"sources": ["a"], "corrections": FIXES}}, "mine-corrections.csv"),
        # A dataset that applies a file has other labels than the file speaks of.
        ({"mine": {"corrections": FIXES | {"apply": True}}}, "mine-corrections.csv"),
        ({"mine": {"corrections": FIXES | {"path": "mine-corrections.csv", "apply": True}}}, "mine-corrections-2.csv"),
    ],
)
def test_decisions_go_to_the_file_that_the_params_name_for_these_rows(served, tmp_path, datasets, expected):
    Bench(tmp_path).configure(SOURCES, datasets | {"mine": MINE["mine"] | datasets.get("mine", {})})
    lake, params = open_lake(served.bench.folder / "params.yaml", None), tmp_path / "params.yaml"
    session = Session(lake, params)
    about = {"dataset": "mine", "build": session.explorer("mine").dataset.build}
    questions.Decide(**about, changes=[(0, {"action": "drop"})]).answer(session)
    assert list(tmp_path.rglob("*.csv")) == [tmp_path / expected]
    assert questions.Appliers(**about).answer(session)["names"] == [name for name in datasets if name == "fixed"]
    assert Session(lake, params, tmp_path / "given").corrections_of("mine") == tmp_path / "given/mine-corrections.csv"


def test_an_unknown_dataset_and_a_taken_port_are_refused(served):
    assert "Use one of bare," in served.bench.refusal("browse", "mien", "--no-browser")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in served.bench.refusal("browse", "--port", taken.getsockname()[1], "--no-browser")


def test_a_request_needs_the_token_and_the_name_of_this_machine(served):
    assert status_of(served, "/?TOKEN") == status_of(served, "/?TOKEN", Host="localhost:9") == 200
    for path in ("/", "/?token=", "/?token=wrong", "/?token=%C3%A9", "/?TOKENx", "/api/changes"):
        assert status_of(served, path) == status_of(served, path, "POST") == 403, path
    for host in ("other.test", "127.0.0.1.other.test", "localhost:80@other.test", ""):
        assert status_of(served, "/?TOKEN", Host=host) == 403, host


def test_no_address_and_no_name_leads_to_a_file(served):
    for path in ("/params.yaml", "/../params.yaml", "/app/main.js", "/api/../params.yaml", "/lake/raw/a/manifest.json"):
        assert status_of(served, f"{path}?TOKEN") == 404, path
    assert "has no dataset" in served.post("description", dataset="../splits/mine").json()["cause"]
    assert "has no model" in served.ask("mistakes", 422, model="../models/linear")["cause"]
    assert "has no map" in served.ask("points", 422, map="../maps/mine-sum")["cause"]
    assert "has no row" in served.ask("stages", 422, id="../a/000.png")["cause"]


def test_bad_questions_get_a_cause(served):
    assert status_of(served, "/api/reading?TOKEN", "POST", **{"Content-Length": str(MAX_REQUEST_BYTES + 1)}) == 413
    assert "`sort` cannot be used" in served.ask("rows", 400, filter={}, sort="colour")["cause"]
    assert "no row at such a position" in served.ask("cards", 422, positions=[len(served.rows)])["cause"]
    assert "label_name" in served.ask("rows", 422, filter={"where": "lable = 1"}, sort="id")["fix"]
    for where in ("label", "label in (select 1)", "label = 1; drop table mine", "label ="):
        assert served.ask("rows", 422, filter={"where": where}, sort="id")["cause"]
    for sample in ({"photo": base64.b64encode(b"no image").decode()}, {"strokes": []}):
        assert "cannot be read" in served.ask("reading", 422, model="linear", **sample)["cause"]


def test_a_decision_about_an_earlier_build_is_not_written(served):
    response = served.post("decide", dataset="mine", build="earlier", changes=[[0, {"action": "drop"}]])
    assert response.status_code == 409 and not served.corrections.exists()


@pytest.mark.parametrize("is_published", [True, False])
def test_each_card_has_its_own_rows_image_and_label(served, is_published):
    served.configure(part={"from": "mine", "where": "label < 7"}).build("part")
    expected = {id: (row["name"], row["image"]) for id, row in served.bench.rows("part").items()}
    if not is_published:  # So it is with a dataset that fails its audit's limits.
        shutil.rmtree(served.bench.published("part"))
    described = served.post("description", dataset="part").json()
    shown = {
        card["id"]: (
            described["classes"][card["label"]]["name"],
            open_image(base64.b64decode(card["image"].partition(",")[2])).tobytes(),
        )
        for card in served.ask("cards", dataset="part", positions=list(range(described["rows"])))
    }
    assert shown == expected and described["is_published"] == is_published


@pytest.mark.parametrize("version", [1, 2])
def test_the_lake_of_an_earlier_release_is_shown_with_its_model_and_its_map(version, tmp_path):
    archive = Path(__file__).parents[1] / f"fixtures/workspace-v{version}.tar.xz"
    shutil.unpack_archive(archive, tmp_path, filter="data")
    session = Session(open_lake(tmp_path / "params.yaml", None), tmp_path / "params.yaml", tmp_path)
    build = questions.Description(dataset="shapes").answer(session)["build"]

    def ask(question, **fields):
        return questions.QUESTIONS[question](dataset="shapes", build=build, **fields).answer(session)

    assert ask("maps")["maps"] == [model["name"] for model in ask("models")] == ["shapes"]
    assert ask("rows", filter={}, sort="doubt")["order"] and ask("points", map="shapes")["x"]
    [card] = ask("cards", positions=[0])
    assert ask("row", id=card["id"])["image"] == card["image"] and ask("stages", id=card["id"])[0]["image"]


def test_each_finding_lists_the_flaw_that_was_planted(served):
    def having(finding):
        return {card["id"] for card in cards(served, facets={"finding": [finding]})}

    assert having("blank") == {"a/blank.png"}
    assert having("leaked") == {"a/001.png", "a/leak.png"}
    assert having("conflicting") == {"a/000.png", "a/conflict.png"}
    assert having("duplicate") == having("leaked") | having("conflicting") | {"a/005.png", "b/5/copy.png"}
    assert having("near-duplicate") >= {"a/002.png", "a/jpeg.png", "a/003.png", "a/shift.png"}
    assert "a/016.png" in having("doubted")
    assert "a/016.png" in [card["id"] for card in cards(served, "doubt")[:4]]


def test_decisions_outlast_the_server_and_leave_the_lake_as_it_is(served):
    before, place = tree(served.bench.folder / "lake"), positions(served)["a/016.png"]
    served.ask("decide", changes=[[place, {"action": "relabel", "label": "6"}]])
    assert "has no class" in served.ask("decide", 422, changes=[[0, {"action": "relabel", "label": "x"}]])["cause"]
    served.stop()
    served.start()
    assert served.ask("decisions")["listed"] == [[place, {"action": "relabel", "label": "6"}]]
    assert tree(served.bench.folder / "lake") == before


def test_the_params_of_each_kind_of_choice_build_those_rows(served):
    place = positions(served)
    changes = {"a/016.png": {"action": "relabel", "label": "6"}, "a/blank.png": {"action": "drop"}}
    served.ask("decide", changes=[[place[id], decision] for id, decision in changes.items()])
    given = {id: row["name"] for id, row in served.rows.items()}
    fixed = {id: name for id, name in given.items() if id != "a/blank.png"} | {"a/016.png": "6"}
    in_train = {id for id, row in served.rows.items() if row["split"] == "train"}
    picked = ["a/000.png", "a/016.png", "a/250.png"]
    choices = {
        "classes": (
            {"filter": {"facets": {"class": [MARKUP, "6", "4"], "split": ["train"]}}, "credit": "O'Ann: x"},
            {id: name for id, name in fixed.items() if name in (MARKUP, "6", "4") and id in in_train},
        ),
        # The condition is about the labels as they are shown, although a build corrects them first.
        "condition": (
            {"filter": {"where": "label_name = '3' or copies > 1"}, "credit": "Ann"},
            {card["id"]: fixed[card["id"]] for card in cards(served, where="label_name = '3' or copies > 1")},
        ),
        "selection": ({"filter": {}, "selection": [place[id] for id in picked]}, {id: given[id] for id in picked}),
    }
    answers = {name: served.ask("params", name=name, **fields) for name, (fields, _) in choices.items()}
    pasted = YAML(typ="safe").load("datasets:\n" + "\n".join(answer["line"] for answer in answers.values()))
    served.configure(**pasted["datasets"]).build(*choices)
    for name, (_, expected) in choices.items():
        assert {id: row["name"] for id, row in served.bench.rows(name).items()} == expected
        assert answers[name]["rows"] == len(expected)
