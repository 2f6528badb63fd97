import json

import pytest
from datasets import load_dataset

from hasy_lake.catalog.resolve import resolve_source
from hasy_lake.params import SourceParams
from tests.support.files import HASY_SYMBOLS
from tests.support.hub import READ_TOKEN, TOKEN, HangUp, Refusal
from tests.support.lakes import DATASETS, SOURCES
from tests.support.running import tree

ATTRIBUTES = {".gitattributes": b"*.parquet filter=lfs\n"}
LIMITED = Refusal(429, headers={"RateLimit": '"api";r=0;t=7'})


def unaddressed(files):
    """Leave out the two files into which a push writes the address of a dataset that has none."""
    return {path: None if path in ("croissant.json", "manifest.json") else data for path, data in files.items()}


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("time.sleep", taken.append)
    return taken


def test_a_push_is_one_commit_of_the_published_folder_and_a_repeat_sends_nothing(built, hub):
    output = built.run("push", "hasy", "user/hasy", "--tag", "v1")
    repo = hub.repos["user/hasy"]
    assert repo.files("v1") == tree(built.published("hasy")) | ATTRIBUTES and len(repo.commits) == 2
    data = load_dataset("user/hasy", "fold-3", revision="v1")
    assert data["test"].features["label"].names == list(HASY_SYMBOLS.values())
    streamed = load_dataset("user/hasy", "fold-3", revision="v1", split="test", streaming=True)
    assert [row["id"] for row in streamed] == list(data["test"]["id"]) == [f"hasy/v2-{n:05d}" for n in range(10, 15)]

    hub.requests.clear()
    assert "Nothing changed" in built.run("push", "hasy", "user/hasy", "--tag", "v1") and hub.writes() == []
    assert TOKEN not in output and not any(TOKEN.encode() in data for data in tree(built.folder).values())


def test_a_second_version_leaves_no_stale_shard_and_keeps_what_is_not_ours(built, hub):
    theirs = {"data/extra/notes-0123456789abcdef.parquet": b"theirs", ".gitignore": b"*.parquet"}
    hub.create("user/set").commit(theirs | {"README.md": b"---\nlicense: mit\n---\n"})
    assert "README.md was not written by hasy-lake" in built.run("push", "hasy", "user/set", "--tag", "v1")
    assert "not written by" not in built.run("push", "wide", "user/set", "--tag", "v2")
    assert (
        unaddressed(hub.repos["user/set"].files()) == unaddressed(tree(built.published("wide"))) | theirs | ATTRIBUTES
    )
    assert load_dataset("user/set", revision="v1").num_rows == {"train": 45, "test": 5}
    assert load_dataset("user/set", revision="v2").num_rows == {"train": 300}
    assert "ok " in built.run("verify", "user/set@v1")


def test_a_tag_on_another_version_stops_the_push_before_it_sends(built, hub):
    built.run("push", "hasy", "user/set", "--tag", "v1")
    hub.requests.clear()
    assert "never moved" in built.refusal("push", "wide", "user/set", "--tag", "v1") and hub.writes() == []


def test_a_dry_run_needs_no_token_and_sends_nothing(built, hub, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    assert "add     README.md" in built.run("push", "wide", "user/wide", "--dry-run") and hub.writes() == []
    assert "hf auth login" in built.refusal("push", "wide", "user/wide")


def test_private_makes_a_private_repository_and_refuses_a_public_one(built, hub):
    built.run("push", "wide", "user/new", "--private")
    hub.create("user/open")
    assert hub.repos["user/new"].private and "is public" in built.refusal("push", "wide", "user/open", "--private")


@pytest.mark.parametrize(("token", "shown"), [(READ_TOKEN, "no right"), ("hf_revoked", "did not accept the token")])
@pytest.mark.parametrize("exists", [False, True])
def test_a_token_that_may_not_write_is_explained(built, hub, monkeypatch, token, shown, exists):
    monkeypatch.setenv("HF_TOKEN", token)
    if exists:
        hub.create("user/wide")
    message = built.refusal("push", "wide", "user/wide")
    assert shown in message and token not in message


@pytest.mark.parametrize("route", ["new", "info", "tree", "validate", "preupload", "batch", "upload", "commit", "tag"])
@pytest.mark.parametrize(("when", "fault"), [("before", LIMITED), ("before", HangUp()), ("after", HangUp())])
def test_a_passing_fault_anywhere_is_retried_into_one_commit(built, hub, route, when, fault):
    getattr(hub, when)[route] = [fault]
    built.run("push", "wide", "user/wide", "--tag", "v1")
    repo = hub.repos["user/wide"]
    assert getattr(hub, when)[route] == [] and len(repo.commits) == 2
    assert unaddressed(repo.files("v1")) == unaddressed(tree(built.published("wide"))) | ATTRIBUTES


@pytest.mark.parametrize(("status", "shown", "retries"), [(403, "no right", 0), (503, "answered 503", 3)])
def test_a_failure_of_xet_storage_is_explained_and_retried_if_it_may_pass(
    built, hub, pauses, monkeypatch, status, shown, retries
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_XET", False)
    hub.xet_status = status
    assert shown in built.refusal("push", "wide", "user/wide") and len(pauses) == retries
    assert ("GET", "xet") in hub.requests and len(hub.repos["user/wide"].commits) == 1


def test_a_rate_limit_is_waited_out_unless_it_is_long(built, hub, pauses):
    hub.before["commit"] = [LIMITED, Refusal(429, headers={"Retry-After": "3600"})]
    assert "rate limit is reached for another 60 min" in built.refusal("push", "wide", "user/wide") and 7 in pauses


@pytest.mark.parametrize("route", ["upload", "commit", "tag"])
def test_after_a_lasting_fault_the_repository_is_whole_and_a_repeat_finishes(built, hub, route):
    built.run("push", "hasy", "user/set")
    hub.before[route] = [HangUp()] * 500
    assert "connection" in built.refusal("push", "wide", "user/set", "--tag", "v2")
    old, new = (unaddressed(tree(built.published(name))) | ATTRIBUTES for name in ("hasy", "wide"))
    assert unaddressed(hub.repos["user/set"].files()) == (new if route == "tag" else old)
    hub.before.clear()
    built.run("push", "wide", "user/set", "--tag", "v2")
    assert unaddressed(hub.repos["user/set"].files("v2")) == new


def test_someone_elses_commit_in_between_is_not_overwritten(built, hub):
    repo = hub.create("user/wide")
    hub.before["commit"] = [lambda: repo.commit({"README.md": b"theirs"})]
    assert "someone else committed" in built.refusal("push", "wide", "user/wide", "--tag", "v1")
    assert repo.files() == {"README.md": b"theirs"} | ATTRIBUTES and "v1" not in repo.refs


@pytest.mark.parametrize("manifest", [b'{"mine": 1}', b'{"format_version": 99}'])
def test_a_manifest_that_is_not_ours_to_read_is_left_alone(built, hub, manifest):
    hub.create("user/wide").commit({"manifest.json": manifest})
    assert "not overwritten" in built.refusal("push", "wide", "user/wide") and hub.writes() == []


def test_only_listed_and_whole_files_are_pushed(copy, hub):
    (copy.published("wide") / "scan-of-a-form.png").write_bytes(b"private")
    copy.run("push", "wide", "user/wide")
    assert "scan-of-a-form.png" not in hub.repos["user/wide"].files()
    next(copy.published("wide").glob("data/*/*")).write_bytes(b"damaged")
    assert "SHA-256 differs" in copy.refusal("push", "wide", "user/other") and "user/other" not in hub.repos


def test_the_gate_names_each_source_that_may_not_be_shared(copy, hub):
    copy.configure(SOURCES | {"ardis": SOURCES["ardis"] | {"license": "MIT"}}, DATASETS)
    message = copy.refusal("push", "mnist-mix", "user/mix", "--private")
    assert "ardis: For research only" in message and "thai: None stated" in message and "mnist:" not in message
    assert hub.requests == []


def test_permitted_only_releases_nothing_of_the_others_and_says_so(copy, hub):
    copy.configure(SOURCES | {"thai": SOURCES["thai"] | {"permission": "The lab's letter of 3 May"}}, DATASETS)
    copy.run("push", "mnist-mix", "user/mix", "--permitted-only")
    files = hub.repos["user/mix"].files()
    card = files["README.md"].decode()
    assert "Left out for their terms: ardis" in card and "letter of 3 May" in card and "swedish" not in card
    assert "ardis" not in str(list(files)) + files["croissant.json"].decode()
    assert list(json.loads(files["manifest.json"])["facts"]["sources"]) == ["mnist", "thai"]
    assert set(load_dataset("user/mix", split="train+test")["source"]) == {"mnist", "thai"}
    assert "ok " in copy.run("verify", "user/mix")


def test_a_licence_of_the_users_does_not_replace_the_makers_terms(tmp_path):
    urdu = resolve_source("urdu", SourceParams(license="MIT"), tmp_path)
    assert urdu.about.terms.redistribution == "unknown"


def test_a_source_made_private_after_the_build_is_not_pushed(copy, hub):
    copy.configure(SOURCES | {"mnist": SOURCES["mnist"] | {"private": True}}, DATASETS)
    assert "the setting `private` has changed" in copy.refusal("push", "mnist-mix", "user/mix", "--permitted-only")
    assert not hub.repos


def test_a_dataset_is_not_pushed_when_another_has_rebuilt_its_source(copy, hub):
    datasets = {name: {"sources": ["wide"]} for name in ("wide", "other")}
    copy.configure(SOURCES | {"wide": SOURCES["wide"] | {"private": True}}, datasets).build("other")
    assert "Run `hasy-lake build wide`" in copy.refusal("push", "wide", "user/wide") and not hub.requests


def test_a_dataset_whose_files_have_changed_or_gone_is_not_pushed(copy, hub):
    (copy.folder / "wide.npz").write_bytes(b"other")
    assert "`files` has changed" in copy.refusal("push", "wide", "user/wide")
    (copy.folder / "wide.npz").unlink()
    assert "`files` is not there" in copy.refusal("push", "wide", "user/wide") and not hub.requests


def test_a_dataset_past_its_limits_is_not_pushed(copy, hub):
    copy.configure(SOURCES, DATASETS | {"mnist-mix": DATASETS["mnist-mix"] | {"audit": {"max_imbalance": 1}}})
    assert "max_imbalance" in copy.refusal("build", "mnist-mix")
    assert "`audit` has changed" in copy.refusal("push", "mnist-mix", "user/mix", "--permitted-only")
    assert not hub.requests


@pytest.mark.parametrize("answer", ["no", False, ""])
def test_a_bare_word_is_no_permission(copy, hub, answer):
    copy.configure(SOURCES | {"ardis": SOURCES["ardis"] | {"permission": answer}}, DATASETS)
    assert "sources.ardis.permission" in copy.refusal("push", "mnist-mix", "user/mix")
