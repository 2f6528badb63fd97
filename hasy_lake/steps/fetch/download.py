"""One verified download, with progress, retries, resumption and mirrors."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import requests
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TransferSpeedColumn
from tenacity import Retrying, retry_if_exception_type, wait_exponential
from urllib3.exceptions import HTTPError

from hasy_lake.catalog.entries import Download
from hasy_lake.errors import LakeError

ATTEMPTS = 4
"""In a row without a new byte. An attempt that gets further is not counted."""
TIMEOUT = (10, 60)


class _Refused(Exception):
    """This address will not give the file."""


class _Interrupted(_Refused):
    """It may, if asked again."""


@contextmanager
def download(file: Download, scratch: Path) -> Iterator[Path]:
    """The file from the first address that serves it whole, for the length of the block."""
    failures = []
    for url in (file.url, *file.mirrors):
        # Ctrl-C or a kill leaves this behind, and the next run resumes from it.
        part = scratch / f"{hashlib.sha256(f'{url} {file.sha256}'.encode()).hexdigest()[:16]}.part"
        try:
            _transfer(url, file.name, part)
            _verify(part, file)
        except _Refused as failure:
            failures.append(f"{_without_secrets(url)}: {failure}")
        else:
            yield part
            _discard(part)
            return
        _discard(part)
    raise LakeError(
        "the download failed\n" + "\n".join(f"        {failure}" for failure in failures),
        "Check the network and try again, or get the file another way and name it with `path`. "
        "`hasy-lake demo` needs no network.",
        file.name,
    )


def _transfer(url: str, name: str, part: Path) -> None:
    furthest = stalled = 0

    def gives_up(_: object) -> bool:
        nonlocal furthest, stalled
        stalled = 0 if _size(part) > furthest else stalled + 1
        furthest = max(furthest, _size(part))
        return stalled >= ATTEMPTS

    pause = wait_exponential(multiplier=0.25, max=4)
    Retrying(retry=retry_if_exception_type(_Interrupted), stop=gives_up, wait=pause, reraise=True)(
        _attempt, url, name, part
    )


def _verify(part: Path, file: Download) -> None:
    kind, expected = ("MD5", file.md5) if file.md5 and not file.sha256 else ("SHA-256", file.sha256)
    with part.open("rb") as content:
        # A page may open with any tag or a comment, and no format that is read here opens with one.
        is_page = re.match(rb"(\xef\xbb\xbf)?\s*<(!|\?xml|[a-z]+\d?[\s>])", content.read(4096), re.IGNORECASE)
        content.seek(0)
        actual = hashlib.file_digest(content, kind.replace("-", "").lower()).hexdigest()
    if (is_page and not expected) or not _size(part) or actual != (expected or actual):
        got = f"{'an HTML page, ' if is_page else ''}{_size(part):,} bytes with {kind} {actual}"
        raise _Refused(f"expected {f'{kind} {expected}' if expected else file.name}, got {got}")


def _attempt(url: str, name: str, part: Path) -> None:
    etag = part.with_suffix(".etag")
    # Without `identity`, a server may gzip a .gz again, and a range would count the wrong bytes.
    headers = {"Accept-Encoding": "identity"}
    if _size(part):
        headers["Range"] = f"bytes={_size(part)}-"
        if etag.exists():
            headers["If-Range"] = etag.read_text()
    total = None
    try:
        with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response:
            _check_status(response, part)
            if response.status_code == 200:
                _discard(part)
                if (tag := response.headers.get("ETag", "W/")) and not tag.startswith("W/"):
                    etag.write_text(tag)
            if (length := response.headers.get("Content-Length", "")).isdecimal():
                total = _size(part) + int(length)
            _save(response, name, part, total)
    except (requests.ConnectionError, requests.Timeout) as error:
        raise _Interrupted(f"no connection ({type(error).__name__})") from None
    except requests.RequestException as error:
        raise _Refused(f"not a usable address ({type(error).__name__})") from None
    except HTTPError:
        expected = f"{total:,} bytes" if total else "the whole file"
        raise _Interrupted(f"expected {expected}, got {_size(part):,} before the connection broke") from None


def _check_status(response: requests.Response, part: Path) -> None:
    status = response.status_code
    resumed = status == 206 and response.headers.get("Content-Range", "").startswith(f"bytes {_size(part)}-")
    if status == 200 or resumed:
        return
    if status in (206, 416):
        _discard(part)
    transient = status in (206, 408, 416, 429) or status >= 500
    raise (_Interrupted if transient else _Refused)(f"expected HTTP 200, got {status} {response.reason}")


def _save(response: requests.Response, name: str, part: Path, total: int | None) -> None:
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn(), TransferSpeedColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task(name, total=total, completed=_size(part))
        with part.open("ab") as file:
            # The raw stream: a .gz served with `Content-Encoding: gzip` must stay as it was released.
            for chunk in response.raw.stream(1 << 16, decode_content=False):
                progress.advance(task, file.write(chunk))


def _size(part: Path) -> int:
    return part.stat().st_size if part.exists() else 0


def _discard(part: Path) -> None:
    part.unlink(missing_ok=True)
    part.with_suffix(".etag").unlink(missing_ok=True)


def _without_secrets(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()
