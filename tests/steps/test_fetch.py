import hashlib
from importlib.metadata import version
from types import SimpleNamespace

import pytest

from hasy_lake.catalog.entries import source_entry
from tests.support.files import noise
from tests.support.running import Bench, tree
from tests.support.web import Site, serving

DATA = noise(400).tobytes()
SHA256 = hashlib.sha256(DATA).hexdigest()


@pytest.fixture
def site(monkeypatch):
    site = Site()
    site.pauses = []
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=site.pauses.append))
    site.files["data.bin"] = DATA
    with serving(site.handler()) as site.url:
        yield site


def configured(folder, site, **settings):
    source = {"url": f"{site.url}/data.bin", "sha256": SHA256, "format": "idx", "ink": "light", **settings}
    return Bench(folder).configure({"mine": {key: value for key, value in source.items() if value}})


def cached(folder):
    return (folder / "lake/downloads/mine/data.bin").read_bytes()


def test_a_file_is_downloaded_once(tmp_path, site):
    bench = configured(tmp_path, site)
    bench.run("fetch")
    assert "up to date" in bench.run("fetch")
    assert cached(tmp_path) == DATA and len(site.requests) == 1


def test_a_broken_transfer_resumes_where_it_stopped(tmp_path, site):
    site.statuses, site.cut_after = [503], 1 << 17
    configured(tmp_path, site).run("fetch")
    assert cached(tmp_path) == DATA
    assert [asked for _, asked in site.requests] == [None, None, "bytes=131072-", "bytes=262144-"]


def test_it_names_itself_and_waits_as_long_as_it_is_asked(tmp_path, site):
    site.statuses, site.retry_after = [429, 503, 503, 503], "3"
    configured(tmp_path, site).run("fetch")
    assert site.pauses == [3, 3, 4, 8] and site.agents == {f"hasy-lake/{version('hasy-lake')}"}
    site.statuses, site.retry_after = [429], "3600"
    assert "asked to wait 3600 s" in configured(tmp_path, site).refusal("fetch", "--lake", tmp_path / "other")


def test_the_part_that_arrived_is_kept_for_the_next_run(tmp_path, site):
    site.cut_after, site.ranges = 1 << 17, False
    assert "expected 313,600 bytes, got 131,072" in configured(tmp_path, site).refusal("fetch")
    assert not (tmp_path / "lake/downloads/mine/data.bin").exists()
    site.cut_after, site.ranges = None, True
    configured(tmp_path, site).run("fetch")
    assert cached(tmp_path) == DATA and site.requests[-1][1] == "bytes=131072-"


@pytest.mark.parametrize("name", ["HASYv2.tar.bz2", "content"])
def test_another_address_for_a_catalogue_file_keeps_its_checksum(tmp_path, site, name):
    site.files[name] = DATA
    message = Bench(tmp_path).configure({"hasy": {"url": f"{site.url}/{name}"}}).refusal("fetch")
    assert source_entry("hasy").downloads[0].sha256 in message


def test_a_mirror_serves_what_the_first_address_will_not(tmp_path, site):
    site.files = {"data.bin": b"other", "mirror/data.bin": DATA}
    configured(tmp_path, site, mirrors=f"{site.url}/mirror").run("fetch")
    assert cached(tmp_path) == DATA


@pytest.mark.parametrize(
    ("fault", "shown"),
    [
        ({"files": {"data.bin": b"<!DOCTYPE html><p>Sign in"}}, [SHA256, "HTML page"]),
        ({"statuses": [403]}, ["expected HTTP 200, got 403"]),
        ({"files": {"data.bin": DATA[:100]}}, [SHA256, hashlib.sha256(DATA[:100]).hexdigest()]),
    ],
)
def test_a_wrong_answer_shows_expected_and_actual_and_leaves_nothing(tmp_path, site, fault, shown):
    vars(site).update(fault)
    message = configured(tmp_path, site).refusal("fetch")
    assert all(part in message for part in [*shown, "mine", "data.bin"])
    assert not any(tree(tmp_path / "lake").values())


def test_a_file_with_no_checksum_is_pinned_at_its_first_download(tmp_path, site):
    bench = configured(tmp_path, site, sha256=None)
    assert SHA256 in bench.run("fetch")
    (tmp_path / "lake/downloads/mine/data.bin").unlink()
    site.files["data.bin"] = b"changed"
    assert f"expected SHA-256 {SHA256}" in bench.refusal("fetch")


def test_a_download_that_has_lost_its_pin_is_held_to_its_manifest_until_it_is_deleted(tmp_path, site):
    bench = configured(tmp_path, site, sha256=None)
    bench.run("fetch")
    next((tmp_path / "lake/pins").iterdir()).unlink()
    (tmp_path / "lake/downloads/mine/data.bin").write_bytes(b"damaged")
    site.files["data.bin"] = b"changed"
    assert f"expected SHA-256 {SHA256}" in bench.refusal("fetch")
    (tmp_path / "lake/downloads/mine/data.bin").unlink()
    bench.run("fetch")
    assert cached(tmp_path) == b"changed"


@pytest.mark.parametrize("page", [b"\n<html>", b"<!-- proxy --><html>", b'<meta http-equiv="refresh">', b"<h1>Wait"])
def test_a_page_is_never_pinned(tmp_path, site, page):
    site.files["data.bin"] = page
    assert "HTML page" in configured(tmp_path, site, sha256=None).refusal("fetch")


@pytest.mark.parametrize(
    ("name", "content", "is_kept"),
    [
        ("a.inkml", b"<ink><trace>0 0</trace></ink>", True),
        ("a.xml", b'\xef\xbb\xbf<?xml version="1.0"?><!-- <p> --><annotation/>', True),
        ("download", b'<pc:PcGts xmlns:pc="a"/>', True),
        ("a.xml", b'<?xml version="1.0"?><html xmlns="a"><p>Sign in', False),
        ("a.xml", b'<?xml version="1.0"?><Error><Code>AccessDenied</Code></Error>', False),
        ("a.zip", b'<?xml version="1.0"?><message>Wait</message>', False),
    ],
)
def test_an_xml_file_is_not_taken_for_a_page(tmp_path, site, name, content, is_kept):
    site.files[name] = content
    configured(tmp_path, site, url=f"{site.url}/{name}", sha256=None).run("fetch", status=0 if is_kept else 1)
    assert (tmp_path / "lake/downloads/mine" / name).exists() == is_kept


def test_no_network_gets_the_way_out(tmp_path, site):
    with serving(site.handler()) as closed:
        pass
    message = configured(tmp_path, site, url=f"{closed}/data.bin").refusal("fetch")
    assert "no connection" in message and "`path`" in message
