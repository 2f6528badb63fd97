"""A source is opened the same way for a preview and for a build."""

import json

from hasy_lake.pipeline.project import Project
from hasy_lake.pipeline.source_files import label_files
from tests.support.files import put
from tests.support.running import Bench


def test_the_writers_of_forms_are_not_taken_for_a_folder_of_label_files(tmp_path):
    grid = {"grid": {"rows": 2, "columns": 2}, "labels": {"by": "row", "cycle": ["a", "b"]}}
    Bench(tmp_path).configure({"forms": {"format": "sheets", "path": "scans", "writers": {"anna-*": "anna"}, **grid}})
    assert label_files(Project.load(tmp_path / "params.yaml").sources["forms"]) is None


def test_a_preview_of_detexify_rejects_the_samples_that_its_reviewers_list(tmp_path):
    strokes = [[{"x": 0, "y": 0}, {"x": 1, "y": 0.37}]]
    recordings = [{"id": f"sample:legacy-detexify-db:{n}", "symbolId": "latex:0", "strokes": strokes} for n in range(3)]
    files = {
        "symbols.json": json.dumps({"symbols": [{"id": "latex:0", "command": "c0"}]}),
        "samples/latex/a.jsonl": "\n".join(map(json.dumps, recordings)),
        "reviews/rejected-samples.json": json.dumps({"rejected": {recordings[1]["id"]: {}}}),
    }
    put(tmp_path / "copy", files)
    output = Bench(tmp_path).configure({"detexify": {"path": "copy"}}).run("preview", "detexify")
    assert "a.jsonl#1 is rejected: Detexify lists it as a bad sample" in output
