"""Running the product as a user does, in this process or in another."""

import json
import os
import re
import subprocess
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from datasets import load_dataset
from typer.testing import CliRunner

from hasy_lake.cli.main import app


@dataclass
class Bench:
    """A folder with a params.yaml, whose commands run in the shared Spark session."""

    folder: Path

    def configure(self, sources, datasets=None, **top):
        datasets = datasets or {"mine": {"sources": list(sources)}}
        (self.folder / "params.yaml").write_text(json.dumps({"sources": sources, "datasets": datasets, **top}))
        return self

    def run(self, *arguments, status=0):
        words = [*map(str, arguments), "--params", str(self.folder / "params.yaml")]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == status, result.output
        assert "Traceback" not in result.output
        return result.output

    def build(self, *arguments):
        return self.run("build", *arguments)

    def refusal(self, *arguments):
        return self.run(*(arguments or ["build"]), status=1)

    def stale(self):
        """Why each step that `status` does not call current is stale."""
        lines = (line.split(None, 2) for line in self.run("status").splitlines()[1:])
        return {f"{step} {name}": state for step, name, state in lines if state != "current"}

    def published(self, name="mine"):
        return self.folder / "lake" / "published" / name

    def load(self, name="mine", config=None, **options):
        return load_dataset(str(self.published(name)), config, **options)

    def rows(self, name="mine"):
        """Every row by id, with its split, its label's name and its pixels."""
        return {
            row["id"]: row | {"split": split, "name": rows.features["label"].names[row["label"]]} | _pixels(row)
            for split, rows in self.load(name).items()
            for row in rows
        }

    def manifest(self, table):
        return json.loads((self.folder / "lake" / table / "manifest.json").read_text())


def _pixels(row):
    return {"image": np.asarray(row["image"]).tobytes()}


def steps_run(output):
    return set(re.findall(r"^(\w+) +(\S+) +[\d.]+ s$", output, re.MULTILINE))


def own(path, **settings):
    return {"path": path, "format": "images", "ink": "light", **settings}


def tree(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def environment(**variables):
    own = {name: value for name, value in os.environ.items() if name != "SPARK_CONNECT_MODE_ENABLED"}
    return own | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"], **variables}


def shell(folder, *command, status=0, **variables):
    words = list(map(str, command))
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    result = subprocess.run(words, cwd=folder, env=environment(**variables), **output)
    assert result.returncode == status, result.stdout
    return result.stdout
