import threading
import time
from itertools import count
from types import SimpleNamespace

import pytest

from hasy_lake import load_arrays
from hasy_lake.lake import lease
from hasy_lake.storage import Location
from tests.support.files import class_folders, put, zipped
from tests.support.running import own, tree


@pytest.fixture(autouse=True)
def short_leases(monkeypatch):
    monkeypatch.setattr(lease, "RENEWAL", 0.1)


def test_a_lake_on_s3_has_the_bytes_of_one_on_disk_even_if_requests_fail(bench, s3):
    archive = zipped(class_folders({"1": 6, "2": 4}))
    put(bench.folder, {"a.zip": archive})
    bench.configure({"a": own("a.zip")}).build()
    s3.put("in/a.zip", archive)
    requests, lake = count(), s3.uri("lake")

    s3.fails = lambda method, path: next(requests) % 15 == 0
    bench.configure({"a": own(s3.uri("in/a.zip"))}).build("--lake", lake)
    assert s3.tree("lake/published/mine") == tree(bench.published())

    s3.fails = lambda method, path: method == "PUT" and path.endswith("README.md")
    bench.configure({"a": own(s3.uri("in/a.zip"))}, split={"test_share": 0.5})
    assert "README.md" in bench.refusal("build", "--lake", lake)
    assert len(load_arrays(s3.uri("lake/published/mine"))[1]) == 8

    s3.fails = lambda method, path: False
    bench.build("--lake", lake)
    bench.build()
    assert s3.tree("lake") == {path: data for path, data in tree(bench.folder / "lake").items() if ".work" not in path}


def test_a_write_that_fails_half_way_leaves_the_old_object(s3):
    s3.put("lake/file", b"old")
    with pytest.raises(ZeroDivisionError), Location.parse(s3.uri("lake/file")).create() as file:
        file.write(b"half")
        raise ZeroDivisionError
    assert s3.tree("lake") == {"file": b"old"}


def test_a_profiles_role_is_followed_by_every_request(s3, tmp_path, monkeypatch):
    profiles = (
        "[profile keys]\naws_access_key_id = own\naws_secret_access_key = own\n[profile lake]\nsource_profile = keys\n"
    )
    put(tmp_path, {"config": f"{profiles}role_arn = arn:aws:iam::123456789012:role/lake\n"})
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    for name, value in {
        "CONFIG_FILE": tmp_path / "config",
        "PROFILE": "lake",
        "ENDPOINT_URL": f"http://127.0.0.1:{s3.port}",
    }.items():
        monkeypatch.setenv(f"AWS_{name}", str(value))
    s3.keys.clear()
    Location.parse(s3.uri("lake/file")).write(b"new")
    # The profile's own key asks for the role, whose keys start with ASIA.
    assert s3.keys[0] == "own" and {key[:4] for key in s3.keys[1:]} == {"ASIA"}


def test_a_live_lease_refuses_another_machine(s3, tmp_path):
    file = Location.parse(s3.uri("lake/.work/lease"))
    with lease.leased(file, tmp_path / "here"), pytest.raises(lease.Taken), lease.leased(file, tmp_path / "there"):
        pass
    assert s3.tree("lake") == {}


@pytest.mark.parametrize("same_machine", [True, False])
def test_a_killed_builds_lease_is_taken_over(s3, tmp_path, monkeypatch, same_machine):
    s3.put("lake/.work/lease", b"killed 1")
    monkeypatch.setattr(lease, "EXPIRY", 3.0)
    if same_machine:
        (tmp_path / "memo").write_text("killed")
        monkeypatch.setattr(lease, "time", SimpleNamespace(monotonic=time.monotonic))  # There is no need to sleep.
    with lease.leased(Location.parse(s3.uri("lake/.work/lease")), tmp_path / "memo"):
        assert not s3.tree("lake")[".work/lease"].startswith(b"killed")


def test_a_build_that_cannot_renew_its_lease_stops(s3, tmp_path, monkeypatch):
    stopped = threading.Event()
    monkeypatch.setattr(lease, "EXPIRY", 0.5)
    monkeypatch.setattr(lease, "_stop", lambda cause: stopped.set())
    with lease.leased(Location.parse(s3.uri("lake/.work/lease")), tmp_path / "memo"):
        s3.fails = lambda method, path: True
        assert stopped.wait(30)
        s3.fails = lambda method, path: False


def test_a_missing_bucket_is_named(bench, s3):
    bench.configure({"a": own("a.zip")})
    assert "NoSuchBucket" in bench.refusal("build", "--lake", s3.uri("lake").replace(s3.bucket, "absent"))


def test_a_read_that_is_shorter_than_an_error_message_is_tried_again(s3):
    s3.put("a", b"x" * 5000 + b"end")
    requests = count()
    with Location.parse(s3.uri("a")).open() as file:
        s3.fails = lambda method, path: next(requests) == 0
        file.seek(-3, 2)
        assert file.read() == b"end"
