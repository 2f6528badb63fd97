"""Reaching a bucket on S3: one set of settings for boto3 and pyarrow, and patience with a service that is busy.

pyarrow moves the data. boto3 reads the user's AWS settings, much of which pyarrow would ignore, and keeps the lease.
"""

import io
import logging
import os
import re
import ssl
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import parse_qsl, unquote, urlsplit

import botocore.session
import pyarrow.fs
from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.httpsession import get_cert_path
from botocore.utils import get_environ_proxies
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_random_exponential

from hasy_lake.errors import LakeError

log = logging.getLogger(__name__)

Result = TypeVar("Result")

PATIENCE = 90.0
"""The seconds for which a request is repeated while S3 asks its clients to slow down."""
LONGEST_PAUSE = 4.0
_CONNECT_TIMEOUT, _READ_TIMEOUT = 5, 10
_OPTIONS = {"region", "endpoint_override", "scheme", "tls_ca_file_path", "allow_bucket_creation"}
# pyarrow gives the status only as text. It hides it, and fails to flush, when a read is shorter than the error page.
_BUSY = re.compile(
    r"AWS Error (SLOW_DOWN|SERVICE_UNAVAILABLE|THROTTLING)|HTTP status (429|503)|Failed to flush response stream"
)


class Bucket:
    """A bucket's two clients, which share their credentials, endpoint, region, certificate authority and proxy."""

    def __init__(self, uri: str) -> None:
        self._name = urlsplit(uri).netloc
        self._options = dict(parse_qsl(urlsplit(uri).query))
        if unknown := sorted(self._options.keys() - _OPTIONS):
            fix = "After `?` an s3:// URI takes `region`, `endpoint_override`, `scheme` and `tls_ca_file_path`."
            raise LakeError(f"the URI is not usable: it has `{unknown[0]}`", fix, f"s3://{self._name}")
        self._session = botocore.session.get_session()
        self._filesystems: dict[tuple[str | None, ...], pyarrow.fs.FileSystem] = {}
        try:
            self.credentials = self._session.get_credentials()
        except (BotoCoreError, ClientError) as error:
            raise self._no_credentials(error) from None
        self._ca_bundle = (
            self._options.get("tls_ca_file_path")
            or self._session.get_config_variable("ca_bundle")
            or os.environ.get("REQUESTS_CA_BUNDLE")
            or ssl.get_default_verify_paths().cafile
            or get_cert_path(True)
        )
        try:
            self.client = self._make_client(self._options.get("region") or self._ask_for_region())
        except (BotoCoreError, ValueError) as error:
            fix = "Check the URI, the network and your AWS settings."
            raise LakeError(f"S3 cannot be reached ({error})", fix, f"s3://{self._name}") from None

    @property
    def filesystem(self) -> pyarrow.fs.FileSystem:
        """pyarrow's client, with the credentials that are valid at this moment."""
        try:
            # A role's keys expire. boto3 renews them here, and new keys make a new file system.
            keys = tuple(self.credentials.get_frozen_credentials()[:3]) if self.credentials else (None, None, None)
        except (BotoCoreError, ClientError) as error:
            raise self._no_credentials(error) from None
        if keys not in self._filesystems:
            self._filesystems[keys] = self._make_filesystem(*keys)
        return self._filesystems[keys]

    def _make_client(self, region: str | None) -> Any:
        if (endpoint := self._options.get("endpoint_override")) and "://" not in endpoint:
            endpoint = f"{self._options.get('scheme', 'https')}://{endpoint}"
        config = Config(connect_timeout=_CONNECT_TIMEOUT, read_timeout=_READ_TIMEOUT, retries={"mode": "standard"})
        if self.credentials is None:
            config = config.merge(Config(signature_version=UNSIGNED))
        return self._session.create_client("s3", region, endpoint_url=endpoint, verify=self._ca_bundle, config=config)

    def _ask_for_region(self) -> str | None:
        """Ask S3 for the bucket's region, which even a refusal names.

        boto3 would follow a bucket to its region by itself, but pyarrow would not.
        """
        client = self._make_client(None)
        try:
            answer = patiently(lambda: client.head_bucket(Bucket=self._name))
        except ClientError as error:
            answer = error.response
        region: str | None = answer["ResponseMetadata"]["HTTPHeaders"].get("x-amz-bucket-region")
        return region

    def _make_filesystem(self, key: str | None, secret: str | None, token: str | None) -> pyarrow.fs.FileSystem:
        settings = self.client.meta.config
        endpoint = self.client.meta.endpoint_url
        region = self.client.meta.region_name
        is_usual_endpoint = endpoint in ("https://s3.amazonaws.com", f"https://s3.{region}.amazonaws.com")
        is_bucket_in_host = settings.use_fips_endpoint or (settings.s3 or {}).get("addressing_style") == "virtual"
        return pyarrow.fs.S3FileSystem(
            access_key=key,
            secret_key=secret,
            session_token=token,
            anonymous=key is None,
            region=region,
            endpoint_override=None if is_usual_endpoint else endpoint,
            force_virtual_addressing=bool(is_bucket_in_host),
            tls_ca_file_path=self._ca_bundle,
            proxy_options=_proxy_for(endpoint),
            connect_timeout=_CONNECT_TIMEOUT,
            request_timeout=_READ_TIMEOUT,
            allow_bucket_creation=self._options.get("allow_bucket_creation", "").lower() in ("true", "1"),
            allow_delayed_open=True,  # A small file is then one request, and a killed writer leaves no open upload.
        )

    def _no_credentials(self, error: Exception) -> LakeError:
        fix = "Check your AWS profile and credentials."
        return LakeError(f"AWS gave no credentials ({error})", fix, f"s3://{self._name}")


_buckets: dict[str, Bucket] = {}


def bucket_at(uri: str) -> Bucket:
    """Return the clients for the bucket at `uri`. A process makes them once."""
    if (bucket := _buckets.get(uri)) is None:
        bucket = _buckets[uri] = Bucket(uri)
    return bucket


def request(uri: str, action: Callable[[Bucket], Result]) -> Result:
    """Run `action` on the bucket at `uri`. The action may be run several times, so it must be safe to repeat."""
    bucket = bucket_at(uri)
    try:
        return patiently(lambda: action(bucket))
    except (OSError, ClientError) as error:
        if bucket.credentials or not _is_refusal(error):
            raise
    # A public bucket needs no credentials, and a search for them can take seconds. So a search that found none is
    # repeated when they prove to be needed, and not before each request.
    bucket = _buckets[uri] = Bucket(uri)
    if bucket.credentials is None:
        fix = "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        raise LakeError("S3 refused the request, and no AWS credentials were found", fix, uri.partition("?")[0])
    return patiently(lambda: action(bucket))


def patiently(action: Callable[[], Result]) -> Result:
    """Repeat `action` while S3 is busy. The clients' own retries would wait just as long for a wrong address."""
    return Retrying(
        retry=retry_if_exception(_is_busy),
        wait=wait_random_exponential(multiplier=0.25, max=LONGEST_PAUSE),
        stop=stop_after_delay(PATIENCE),
        before_sleep=lambda state: log.debug("S3 has asked to slow down for %.0f s", state.seconds_since_start),
        reraise=True,
    )(action)


def _is_busy(error: BaseException) -> bool:
    if isinstance(error, ClientError):
        return error.response["ResponseMetadata"]["HTTPStatusCode"] in (429, 503)
    return isinstance(error, OSError) and bool(_BUSY.search(str(error)))


def _is_refusal(error: OSError | ClientError) -> bool:
    if isinstance(error, ClientError):
        return bool(error.response["ResponseMetadata"]["HTTPStatusCode"] == 403)
    return "AWS Error ACCESS_DENIED" in str(error)


def _proxy_for(endpoint: str) -> dict[str, Any] | None:
    """Return the proxy that boto3 takes from the environment, in the form that pyarrow asks for."""
    if not (address := get_environ_proxies(endpoint).get(urlsplit(endpoint).scheme)):
        return None
    proxy = urlsplit(address if "://" in address else f"http://{address}")
    return {
        "scheme": proxy.scheme,
        "host": proxy.hostname,
        "port": proxy.port or (443 if proxy.scheme == "https" else 80),
        "username": unquote(proxy.username or ""),
        "password": unquote(proxy.password or ""),
    }


class OpenObject(io.RawIOBase):
    """An object that is open for reading, whose reads wait for a busy service as other requests do."""

    def __init__(self, file: pyarrow.NativeFile, name: str) -> None:
        self._file, self._name = file, name

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return int(self._file.seek(offset, whence))

    def readall(self) -> bytes:
        return self.read(max(self._file.size() - self._file.tell(), 0)) or b""

    def readinto(self, buffer: Any) -> int:
        try:
            return int(patiently(lambda: self._file.readinto(buffer)))
        except OSError as error:
            # An OSError would pass for a damaged file in `zipfile`.
            fix = "Check your access, and run the command again."
            raise LakeError(f"S3 failed ({error})", fix, self._name) from None
