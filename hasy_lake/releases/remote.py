"""A repository on the Hub: reading it, and what its failures mean to a user."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Literal, TypeVar

import httpx2
import tenacity
from huggingface_hub import HfApi, constants, errors
from huggingface_hub.hf_api import DatasetInfo, ModelInfo, RepoFile
from huggingface_hub.utils import parse_ratelimit_headers, validate_repo_id

from hasy_lake.errors import LakeError
from hasy_lake.lake.manifest import MANIFEST
from hasy_lake.lake.snapshot import Fetch

log = logging.getLogger(__name__)
Result = TypeVar("Result")

ATTEMPTS = 4
# The Hub counts requests in windows of five minutes. A longer wait is for its hourly limit on commits.
LONGEST_WAIT = 310
_LOG_IN = "Run `hf auth login` or set HF_TOKEN, with a token that may write to this repository."
_AGAIN = "Run the command again later. A push goes on where it stopped, and readers never get half of a version."


class Repository:
    """A dataset's or a model's repository on the Hub. It need not exist yet."""

    def __init__(self, name: str, kind: Literal["dataset", "model"]) -> None:
        try:
            validate_repo_id(name)
            if "/" not in name:
                raise errors.HFValidationError
        except errors.HFValidationError:
            raise LakeError("this is not a repository's name", "Write it as USER/NAME.", name) from None
        self.name = name
        self.kind = kind
        self.api = HfApi(library_name="hasy-lake")

    @property
    def address(self) -> str:
        """The address of the repository's page."""
        folder = "datasets/" if self.kind == "dataset" else ""
        return f"{self.api.endpoint}/{folder}{self.name}"

    def info(self, revision: str | None = None) -> DatasetInfo | ModelInfo | None:
        """Return what the Hub says of a revision, or None if there is no such repository or revision.

        The Hub also answers that way for a private repository that the user may not see.
        """
        ask = self.api.model_info if self.kind == "model" else self.api.dataset_info
        try:
            return ask(self.name, revision=revision)
        except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
            return None

    def files(self, commit: str) -> dict[str, RepoFile]:
        entries = self.api.list_repo_tree(self.name, recursive=True, revision=commit, repo_type=self.kind)
        return {entry.path: entry for entry in entries if isinstance(entry, RepoFile)}

    def read(self, path: str, commit: str) -> bytes | None:
        """Return the bytes of a file at a commit, or None if the commit has no such file."""
        try:
            file = self.api.hf_hub_download(self.name, path, repo_type=self.kind, revision=commit)
        except errors.RemoteEntryNotFoundError:
            return None
        return Path(file).read_bytes()

    def pinned(self, revision: str | None) -> tuple[str, Fetch]:
        """Return a name for a revision, and a function that fetches its files.

        All the files come from one commit, so that a push in the meantime cannot mix two versions.
        """
        name = f"{self.name}@{revision}" if revision else self.name
        commit = revision or "main"
        # Offline, the client answers from its cache, which knows the commit that a revision last had.
        if not constants.HF_HUB_OFFLINE:
            if (info := self.with_retries(partial(self.info, revision))) is None:
                cause = f"there is no such folder, and the Hub has no such {self.kind} or revision that you may read"
                raise LakeError(cause, "Check the name. For a private one, run `hf auth login`.", name)
            # Only a download by the revision's name makes the cache remember its commit.
            self.with_retries(partial(self.read, MANIFEST, commit))
            commit = info.sha or commit
        return name, lambda path: self.with_retries(partial(self.read, path, commit))

    def with_retries(self, work: Callable[[], Result]) -> Result:
        """Call `work`, again after a failure that may pass, and explain a lasting failure as a `LakeError`.

        The Hub's client retries the upload of a file by itself, but not a commit.
        """
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_is_transient),
            wait=_pause,
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            before_sleep=lambda state: log.warning("The Hub failed; trying again in %.0f s.", state.upcoming_sleep),
            reraise=True,
        )
        with _as_lake_errors(self.name):
            return retrying(work)


def status_of(error: BaseException) -> int | None:
    """Return the HTTP status that an error stands for, if it has one."""
    if isinstance(error, httpx2.HTTPStatusError | errors.HfHubHTTPError):
        return error.response.status_code
    # Xet storage has a client of its own, whose errors are OSErrors that give the status only in their text.
    if _is_xet_error(error) and (match := re.search(r"\b([45]\d\d) [A-Z][a-z]", str(error))):
        return int(match[1])
    return 401 if type(error).__name__ == "XetAuthenticationError" else None


def _is_xet_error(error: BaseException) -> bool:
    """Return whether an error comes from the client of the Hub's Xet storage.

    That client raises an OSError with no number. The system's own errors, such as a full disk, have one.
    """
    is_plain = type(error).__module__ in ("builtins", "hf_xet")
    return is_plain and isinstance(error, OSError) and error.errno is None


def _root_cause(error: BaseException) -> BaseException:
    """Return the error that lies under the client's wrappers.

    The client wraps a failed upload in a RuntimeError, and a failed download in a LocalEntryNotFoundError.
    """
    while error.__cause__ and not isinstance(error, httpx2.HTTPError):
        error = error.__cause__
    return error


def _asked_wait(error: BaseException) -> float | None:
    """Return the seconds that the Hub asks a client to wait after a rate limit, if it names them."""
    if not isinstance(error, httpx2.HTTPStatusError | errors.HfHubHTTPError) or status_of(error) != 429:
        return None
    headers = error.response.headers
    if limit := parse_ratelimit_headers(headers):
        return limit.reset_in_seconds
    return float(after) if (after := headers.get("Retry-After", "")).isdecimal() else None


def _is_transient(error: BaseException) -> bool:
    """Return whether a failure may pass, so that the request is worth another attempt."""
    error = _root_cause(error)
    if status_of(error) == 429:
        return (_asked_wait(error) or 0) <= LONGEST_WAIT
    is_connection = isinstance(error, httpx2.TransportError) or (_is_xet_error(error) and status_of(error) is None)
    return is_connection or status_of(error) in (408, 500, 502, 503, 504)


def _pause(state: tenacity.RetryCallState) -> float:
    """Return the seconds before the next attempt: what the Hub asked for, or else 1, 2, 4 and so on."""
    error = state.outcome.exception() if state.outcome else None
    asked = _asked_wait(_root_cause(error)) if error else None
    return 2.0 ** (state.attempt_number - 1) if asked is None else asked


@contextmanager
def _as_lake_errors(repo: str) -> Iterator[None]:
    """Turn a failure of the Hub or of its client into a `LakeError` that names the cause and what to do."""
    try:
        yield
    except LakeError:
        raise
    except Exception as failure:
        error = _root_cause(failure)
        said = getattr(error, "server_message", None)
        # An upload's address carries a signature, and the Hub's words may quote it.
        detail = ": " + re.sub(r"[?]\S+", "", said) if said else ""
        if (status := status_of(error)) in (401, 403):
            cause = "the Hub did not accept the token" if status == 401 else "the token has no right to do this"
            raise LakeError(f"{cause} ({status}{detail})", _LOG_IN, repo) from None
        if status == 429:
            wait = f" for another {seconds / 60:.0f} min" if (seconds := _asked_wait(error)) else ""
            raise LakeError(f"the Hub's rate limit is reached{wait}", _AGAIN, repo) from None
        if status is not None:
            raise LakeError(f"the Hub answered {status}{detail}", _AGAIN, repo) from None
        if isinstance(error, httpx2.TransportError):
            raise LakeError(f"the connection to {constants.ENDPOINT} failed ({error})", _AGAIN, repo) from None
        if _is_xet_error(error):
            cause = f"the transfer to the Hub's Xet storage failed ({re.sub(r'[?][^ ]+', '', str(error))[:200]})"
            raise LakeError(cause, f"{_AGAIN} HF_HUB_DISABLE_XET=1 takes another way.", repo) from None
        if isinstance(failure, errors.OfflineModeIsEnabled | errors.LocalEntryNotFoundError):
            raise LakeError("it needs the Hub, and HF_HUB_OFFLINE is set", "Unset it.", repo) from None
        # The client reads the reply to a card's check as JSON before it looks at the status.
        if isinstance(failure, ValueError):
            raise LakeError(f"the Hub did not accept the upload ({failure})", _AGAIN, repo) from None
        raise
