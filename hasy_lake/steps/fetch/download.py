"""One verified download, with progress, retries, resumption and mirrors."""

import hashlib
import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import requests
from tenacity import RetryCallState, Retrying, retry_if_exception_type
from urllib3.exceptions import HTTPError, InvalidHeader
from urllib3.util import Retry

from hasy_lake.catalog.entries import Download
from hasy_lake.errors import LakeError

log = logging.getLogger(__name__)

ATTEMPTS = 5
"""The number of attempts in a row that may bring no new byte. An attempt that gets further is not counted."""
FIRST_PAUSE = 1.0
"""The seconds to wait after the first attempt that brings no new byte. The pause doubles with each further one."""
LONGEST_PAUSE = 300
"""An address is given up if its server asks for a pause of more seconds than this."""
TIMEOUT = (10, 60)
"""The seconds to wait for a connection, and then for each piece of the answer."""
_PAGE_ROOT = re.compile(rb"head|meta|title|script|style|link|div|center|pre|h\d|p|a|b|br|error", re.IGNORECASE)
"""The tags with which a page without `<html>` opens, and that of an object store's error."""


class _Refused(Exception):
    """This address will not give the file."""


class _Interrupted(_Refused):
    """This address failed, but may give the file if it is asked again."""

    asked_pause = 0.0
    """The seconds for which the server has asked to be left alone."""


@contextmanager
def download(file: Download, scratch: Path, source: str) -> Iterator[Path]:
    """Download the file from the first address that serves it whole. The yielded path lasts as long as the block."""
    failures = []
    for url in (file.url, *file.mirrors):
        # The partial file is kept unless it proves wrong, and the next run resumes from it.
        part = scratch / f"{hashlib.sha256(f'{url} {file.sha256} {source}'.encode()).hexdigest()[:16]}.part"
        try:
            _transfer(url, file.name, part)
            _verify(part, file)
        except _Refused as failure:
            failures.append(f"{_without_secrets(url)}: {failure}")
        else:
            yield part
            _discard(part)
            return
    raise LakeError(
        "the download failed\n" + "\n".join(f"        {failure}" for failure in failures),
        "Check the network and try again, or get the file another way and name it with `path`. "
        "For another file than the known one, give its `sha256`. `hasy-lake demo` needs no network.",
        file.name,
    )


def _transfer(url: str, name: str, part: Path) -> None:
    """Download `url` into the file `part`, trying again for as long as the attempts get further."""
    # These are the largest size that `part` has reached, and the attempts in a row that have not passed it.
    furthest = stalled = 0

    def pause(state: RetryCallState) -> float:
        """Count the attempt that has just failed, and return the seconds to wait before the next."""
        nonlocal furthest, stalled
        stalled = 0 if _size(part) > furthest else stalled + 1
        furthest = max(furthest, _size(part))
        failure = state.outcome.exception() if state.outcome else None
        asked = failure.asked_pause if isinstance(failure, _Interrupted) else 0
        return max(asked, FIRST_PAUSE * 2 ** (stalled - 1))

    Retrying(
        retry=retry_if_exception_type(_Interrupted),
        wait=pause,
        stop=lambda state: stalled >= ATTEMPTS or state.upcoming_sleep > LONGEST_PAUSE,
        before_sleep=lambda state: log.debug("%s: trying again in %.0f s", name, state.upcoming_sleep),
        reraise=True,
    )(_attempt, url, name, part)


def _verify(part: Path, file: Download) -> None:
    """Discard and refuse a download that is empty or has the wrong checksum. With no checksum, refuse a web page."""
    expected = file.sha256
    with part.open("rb") as content:
        is_page = _is_web_page(content.read(1 << 16), file.name)
        content.seek(0)
        actual = hashlib.file_digest(content, "sha256").hexdigest()
    is_wrong = actual != expected if expected else is_page
    if is_wrong or not _size(part):
        got = f"{'an HTML page, ' if is_page else ''}{_size(part):,} bytes with SHA-256 {actual}"
        _discard(part)
        raise _Refused(f"expected {f'SHA-256 {expected}' if expected else file.name}, got {got}")


def _is_web_page(start: bytes, name: str) -> bool:
    """Return whether a download that begins with `start` is a server's page, and not the file `name`.

    A page may open with any tag or a comment. So markup passes only as XML, which its name or a namespace must show.
    """
    if not re.match(rb"(\xef\xbb\xbf)?\s*<(!|\?xml|[a-z][\w:]*[\s>])", start, re.IGNORECASE):
        return False
    root = re.search(rb"<([A-Za-z][\w.:-]*)([^>]*)", re.sub(rb"(?s)<!--.*?(-->|\Z)", b"", start))
    if root is None or _PAGE_ROOT.fullmatch(root[1]) or re.search(rb"(?i)<(!doctype html|html|body)[\s>]", start):
        return True
    return not (name.lower().endswith(("xml", ".inkml")) or b"xmlns" in root[2])


def _attempt(url: str, name: str, part: Path) -> None:
    """Make one request, which resumes from the end of `part` if the server still has the same file."""
    etag = part.with_suffix(".etag")
    # Without `identity`, a server may gzip a .gz again, and a range would count the wrong bytes.
    # Zenodo refuses the agent that `requests` sends by default.
    headers = {"Accept-Encoding": "identity", "User-Agent": f"hasy-lake/{version('hasy-lake')}"}
    if _size(part):
        headers["Range"] = f"bytes={_size(part)}-"
        if etag.exists():
            headers["If-Range"] = etag.read_text()
    total = None
    try:
        with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response:
            _check_status(response, part)
            if response.status_code == 200:  # The server sends the whole file, and not the rest of it.
                _discard(part)
                tag = response.headers.get("ETag")
                if tag and not tag.startswith("W/"):  # A weak tag cannot vouch for a range of bytes.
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
    """Raise unless the response holds the file or its rest. The error says whether asking again may help."""
    status = response.status_code
    resumed = status == 206 and response.headers.get("Content-Range", "").startswith(f"bytes {_size(part)}-")
    if status == 200 or resumed:
        return
    if status in (206, 416):  # The server sent another range, or refused this one, so the next attempt starts afresh.
        _discard(part)
    cause = f"expected HTTP 200, got {status} {response.reason}"
    if status not in (206, 408, 416, 429) and status < 500:
        raise _Refused(cause)
    asked = 0.0
    with suppress(InvalidHeader):  # A `Retry-After` that cannot be read asks for no pause.
        asked = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    if asked > 0:
        cause += f", and was asked to wait {asked:.0f} s"
    failure = _Interrupted(cause)
    failure.asked_pause = asked
    raise failure


def _save(response: requests.Response, name: str, part: Path, total: int | None) -> None:
    """Append the response's body to `part`, and show the progress."""
    last_shown = 0.0
    with part.open("ab") as file:
        # The stream is not decoded, since a .gz served with `Content-Encoding: gzip` must stay as it was released.
        for chunk in response.raw.stream(1 << 16, decode_content=False):
            file.write(chunk)
            if time.monotonic() > last_shown + 0.5:
                last_shown = time.monotonic()
                log.debug("%s: %.1f%s MB", name, file.tell() / 1e6, f" of {total / 1e6:.1f}" if total else "")


def _size(part: Path) -> int:
    return part.stat().st_size if part.exists() else 0


def _discard(part: Path) -> None:
    part.unlink(missing_ok=True)
    part.with_suffix(".etag").unlink(missing_ok=True)


def _without_secrets(url: str) -> str:
    """Return an address without its user, password and query, so that a message can show it."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="").geturl()
