"""A source is opened the same way for a preview and for a build."""

from hasy_lake.pipeline.project import Project
from hasy_lake.pipeline.source_files import label_files
from tests.support.running import Bench


def test_the_writers_of_forms_are_not_taken_for_a_folder_of_label_files(tmp_path):
    grid = {"grid": {"rows": 2, "columns": 2}, "labels": {"by": "row", "cycle": ["a", "b"]}}
    Bench(tmp_path).configure({"forms": {"format": "sheets", "path": "scans", "writers": {"anna-*": "anna"}, **grid}})
    assert label_files(Project.load(tmp_path / "params.yaml").sources["forms"]) is None
