"""A push of more files than one commit should hold."""

import json

import pytest
from datasets import load_dataset
from hypothesis import given
from hypothesis import strategies as st

from hasy_lake.releases.commits import JOURNAL, Changes, plan
from tests.support.hub import HangUp, Refusal
from tests.support.running import tree

DOCUMENTS = ["README.md", "croissant.json", "manifest.json"]


@pytest.fixture(autouse=True)
def small_commits(request, monkeypatch):
    if "hub" in request.fixturenames:
        monkeypatch.setattr("hasy_lake.releases.commits.MOST_FILES", 5)
        monkeypatch.setattr("time.sleep", lambda seconds: None)


def ours(repo):
    return {path: data for path, data in repo.files().items() if path not in (".gitattributes", "notes.txt")}


def listed_shards(files):
    return {shard["path"] for shard in json.loads(files["manifest.json"])["shards"]}


def stop_at(hub, number):
    hub.before["commit"] = [*[lambda: None] * number, Refusal(403)]


@given(st.integers(0, 300), st.integers(0, 300))
def test_every_commit_has_under_100_files_and_the_documents_switch_between_additions_and_deletions(added, deleted):
    changes = Changes([f"new{n}" for n in range(added)], DOCUMENTS, [f"old{n}" for n in range(deleted)])
    commits = plan(changes, DOCUMENTS, has_version=True)
    assert all(len(commit.paths) < 100 for commit in commits) and (len(commits) == 1) == (len(changes.paths) < 100)
    assert sorted(path for commit in commits for path in commit.paths - {JOURNAL}) == sorted(changes.paths)
    [switch] = [number for number, commit in enumerate(commits) if commit.replace]
    assert not any(c.delete for c in commits[:switch]) and not any(c.add for c in commits[switch + 1 :])


@pytest.mark.parametrize("lost_replies", [False, True])
def test_every_commit_of_a_large_push_holds_a_whole_version(built, hub, lost_replies):
    built.run("push", "mnist-mix", "user/set", "--permitted-only")
    repo = hub.repos["user/set"]
    start = len(repo.commits)
    hub.after["commit"] = [HangUp()] * 20 if lost_replies else []
    built.run("push", "hasy", "user/set", "--tag", "v2")
    states = list(repo.commits.values())[start - 1 :]
    assert len(states) > 4 and ours(repo) == tree(built.published("hasy")) and repo.refs["v2"] == repo.refs["main"]
    for files in states:
        assert listed_shards(files) <= set(files)
        assert all(path.encode() in files["README.md"] for path in listed_shards(files))


def test_a_first_push_that_stops_cannot_be_loaded_and_goes_on_without_sending_anything_twice(built, hub):
    stop_at(hub, 2)
    built.refusal("push", "hasy", "user/set")
    with pytest.raises(FileNotFoundError):
        load_dataset("user/set")
    assert "not written by" not in built.run("push", "hasy", "user/set")
    assert ours(hub.repos["user/set"]) == tree(built.published("hasy"))
    assert hub.writes().count("upload") == len(hub.blobs)


@pytest.mark.parametrize("commits_made", [1, 2, 3])
def test_what_an_unfinished_push_left_is_deleted_by_the_next_and_a_users_file_is_not(built, hub, commits_made):
    built.run("push", "hasy", "user/set")
    repo = hub.repos["user/set"]
    repo.commit({"notes.txt": b"mine"})
    stop_at(hub, commits_made)
    built.refusal("push", "mnist-mix", "user/set", "--permitted-only")
    assert JOURNAL in repo.files() and "ok " in built.run("verify", "user/set")
    built.run("push", "hasy", "user/set")
    assert ours(repo) == tree(built.published("hasy")) and repo.files()["notes.txt"] == b"mine"


def test_someone_elses_commit_between_two_parts_stops_the_push(built, hub):
    repo = hub.create("user/set")
    hub.after["commit"] = [lambda: repo.commit({"README.md": b"theirs"})]
    assert "someone else committed" in built.refusal("push", "hasy", "user/set")
    assert repo.files()["README.md"] == b"theirs"
