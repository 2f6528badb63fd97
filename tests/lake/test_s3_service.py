"""S3 as a service that is busy, has its own certificate authority or region, and asks for credentials."""

import datetime
import ipaddress
import threading
from collections import Counter
from itertools import count

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from hasy_lake.errors import LakeError
from hasy_lake.lake import lease
from hasy_lake.storage import Location
from hasy_lake.storage import s3 as service
from tests.support.s3 import serving_s3

SLOW_DOWN = ("503 Service Unavailable", "SlowDown")


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(service, "LONGEST_PAUSE", 0.01)
    monkeypatch.setattr(lease, "RENEWAL", 0.05)
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")  # boto3's own retries would sleep for seconds.


def slow_down(s3, requests):
    """Refuse so many requests of each method. The clients give up by themselves after three."""
    seen = Counter()

    def fails(method, path):
        seen[method] += 1
        return seen[method] <= requests

    s3.failure, s3.fails = SLOW_DOWN, fails


@pytest.mark.parametrize("size", [3, 5000])
def test_a_read_outlasts_a_busy_service(s3, size):
    s3.put("lake/a", b"x" * size)
    slow_down(s3, 4)
    assert Location.parse(s3.uri("lake/a")).read() == b"x" * size


def test_a_write_and_a_listing_outlast_a_busy_service(s3):
    lake = Location.parse(s3.uri("lake"))
    slow_down(s3, 4)
    (lake / "a").write(b"new")
    assert lake.files() == {"a": 3}


def test_a_lease_is_taken_kept_and_released_on_a_busy_service(s3, tmp_path, monkeypatch):
    stops, renewed, requests = [], threading.Event(), count()
    monkeypatch.setattr(lease, "_stop", stops.append)
    slow_down(s3, 4)
    with lease.leased(Location.parse(s3.uri("lake/lease")), tmp_path / "memo"):
        s3.fails = lambda method, path: next(requests) < 6 or renewed.set()
        assert renewed.wait(30)
        slow_down(s3, 4)
    s3.fails = lambda method, path: False
    assert not stops and s3.tree("lake") == {}


def test_a_holder_waits_for_s3_for_over_a_minute_and_stops_before_its_lease_expires():
    assert 60 + 2 * service.LONGEST_PAUSE < service.PATIENCE < lease.EXPIRY * lease._SAFE_SHARE < lease.EXPIRY


def test_a_service_that_stays_busy_is_given_up(s3, monkeypatch):
    monkeypatch.setattr(service, "PATIENCE", 0)
    s3.failure, s3.fails = SLOW_DOWN, lambda method, path: True
    with pytest.raises(OSError, match="SLOW_DOWN"):
        Location.parse(s3.uri("lake")).files()


def test_a_refusal_is_not_repeated(s3):
    requests = count()
    s3.failure, s3.fails = ("403 Forbidden", "AccessDenied"), lambda method, path: next(requests) >= 0
    with pytest.raises(OSError, match="ACCESS_DENIED"):
        Location.parse(s3.uri("lake/a")).write(b"new")
    assert next(requests) == 1


def test_credentials_are_sought_again_when_none_were_found(s3, monkeypatch, tmp_path):
    s3.put("a", b"private")
    s3.refuses_unsigned, file = True, Location.parse(s3.uri("a"))
    with monkeypatch.context() as patch:
        patch.delenv("AWS_ACCESS_KEY_ID")
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "absent"))
        with pytest.raises(LakeError, match="no AWS credentials were found"):
            file.read()
    assert file.read() == b"private"


def use_both_clients(uri, folder):
    with lease.leased(Location.parse(uri) / "lease", folder / "memo"):
        (Location.parse(uri) / "a").write(b"new")


def test_both_clients_go_to_the_region_of_the_bucket(s3, tmp_path, monkeypatch):
    s3.bucket += "-eu"
    s3.client.create_bucket(Bucket=s3.bucket, CreateBucketConfiguration={"LocationConstraint": "eu-west-1"})
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{s3.port}")
    service.bucket_at(f"s3://{s3.bucket}")
    s3.regions.clear()
    use_both_clients(f"s3://{s3.bucket}/lake", tmp_path)
    assert s3.regions == {"eu-west-1"} and s3.tree("lake") == {"a": b"new"}


def test_both_clients_go_through_the_proxy(s3, tmp_path, monkeypatch):
    with serving_s3() as proxy:  # Its objects are those of `s3`, so it can answer in that one's place.
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
        s3.keys.clear()
        use_both_clients(s3.uri("lake"), tmp_path)
    assert not s3.keys and s3.tree("lake") == {"a": b"new"}


@pytest.mark.parametrize("setting", ["AWS_CA_BUNDLE", "tls_ca_file_path"])
def test_both_clients_trust_a_private_authority_that_is_named_once(tmp_path, monkeypatch, setting):
    certificate = self_signed(tmp_path)
    with serving_s3(certificate) as s3:
        uri = s3.uri("lake").replace("scheme=http", "scheme=https")
        if setting == "AWS_CA_BUNDLE":
            monkeypatch.setenv(setting, certificate[0])
        else:
            uri += f"&{setting}={certificate[0]}"
        use_both_clients(uri, tmp_path)
        assert s3.tree("lake") == {"a": b"new"}


def self_signed(folder):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    today, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, today - day, today + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (folder / "ca.pem").write_bytes(certificate.public_bytes(pem))
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return str(folder / "ca.pem"), str(folder / "key.pem")


def test_a_service_that_is_down_is_not_blamed_on_permissions():
    error = OSError("When reading information: AWS Error NETWORK_CONNECTION during HeadObject: curlCode: 7")
    assert "S3 service is running" in LakeError.from_system(error).fix
