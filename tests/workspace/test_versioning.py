"""What a workspace gives to Git and DVC, and the lakes that DVC cannot version."""

import shutil

import pytest
from ruamel.yaml import YAML

from hasy_lake.errors import LakeError
from hasy_lake.workspace.create import create
from tests.support.files import class_folders, put, zipped
from tests.support.running import Bench, own, shell
from tests.support.stages import dvc
from tests.support.web import Site, serving


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    create(folder := tmp_path_factory.mktemp("empty"))
    return folder


@pytest.fixture
def workspace(empty, tmp_path):
    return Bench(shutil.copytree(empty, tmp_path / "workspace"))


@pytest.fixture
def site():
    site = Site()
    site.files["a.zip"] = zipped(class_folders({"1": 2, "2": 2}))
    with serving(site.handler()) as address:
        site.sources = {"a": {"url": f"{address}/a.zip", "format": "images", "ink": "light"}}
        yield site


@pytest.mark.parametrize("lake", ["../outside", "/outside"])
def test_init_refuses_a_lake_outside_the_workspace_and_writes_nothing(tmp_path, lake):
    with pytest.raises(LakeError, match="outside its workspace"):
        create(tmp_path / "new", lake=lake)
    assert not list(tmp_path.iterdir())


def test_init_refuses_params_whose_lake_is_outside(tmp_path):
    Bench(tmp_path).configure({"a": own("a.zip")}, lake="../outside")
    with pytest.raises(LakeError, match="outside its workspace"):
        create(tmp_path)


def test_dvcs_first_stage_refuses_a_lake_that_was_moved_outside(workspace, monkeypatch):
    workspace.configure({"a": own("a.zip")}, lake="../outside")
    monkeypatch.setenv("DVC_ROOT", str(workspace.folder))
    assert "outside its workspace" in workspace.refusal("plan")
    assert not (workspace.folder.parent / "outside").exists()


def test_the_stage_of_one_dataset_records_its_own_sources_in_the_lock_file(workspace, spark):
    put(workspace.folder, {"a.zip": zipped(class_folders({"1": 2, "2": 2}))})
    datasets = {"all": {"sources": ["a"]}, "other": {"sources": ["b"]}}
    workspace.configure({"a": own("a.zip"), "b": own("a.zip")}, datasets, lake="lake").build("all")
    dvc(workspace.folder, "repro", "normalize@all")
    stages = YAML(typ="safe").load(workspace.folder / "dvc.lock")["stages"]
    assert set(stages) == {"plan", "fetch@a", "ingest@a", "normalize@all"}
    assert stages["ingest@a"]["outs"][0]["md5"]


def test_a_clone_refuses_a_download_that_has_changed(workspace, site, tmp_path):
    workspace.configure(site.sources, lake="lake").run("fetch")
    shell(workspace.folder, "git", "add", ".")
    shell(workspace.folder, "git", "checkout-index", "--all", f"--prefix={tmp_path}/clone/")
    assert [path.name for path in (tmp_path / "clone/lake").iterdir()] == ["pins"]
    site.files["a.zip"] = b"changed"
    assert "expected SHA-256" in Bench(tmp_path / "clone").refusal("fetch")


def test_a_workspace_that_ignores_its_pins_is_told_the_lines_that_mend_it(workspace, site):
    (ignore := workspace.folder / ".gitignore").write_text("/lake/\n")
    workspace.configure(site.sources, lake="lake").run("fetch")
    warning, *lines = workspace.run("plan").splitlines()
    assert "Git ignores" in warning
    ignore.write_text("\n".join(lines))
    assert workspace.run("plan") == "" and "lake/pins/" in shell(workspace.folder, "git", "status", "-uall")
