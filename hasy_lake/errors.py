"""The errors and warnings that a user is meant to see when something is wrong, or may be."""

import errno
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass


class LakeError(Exception):
    """A failure that the user can fix. It is shown as a few lines, without a traceback.

    `cause` says what is wrong, and `fix` what to do. Both are shown below `source` and `file`, so "it" can mean those.
    """

    def __init__(self, cause: str, fix: str, file: str | None = None, source: str | None = None) -> None:
        super().__init__(cause, fix)
        self.cause = cause
        self.fix = fix
        self.file = file
        self.source = source

    @classmethod
    def from_system(cls, error: OSError) -> "LakeError":
        """Wrap an error of the system, such as a full disk, a read-only folder or storage that does not answer."""
        fix = "Check the path, its permissions and the free space there, and run the command again."
        if "AWS Error NETWORK_CONNECTION" in str(error):  # pyarrow has no type of its own for this.
            fix = "See that the S3 service is running and can be reached, and run the command again."
        return cls(error.strerror or str(error), fix, str(error.filename) if error.filename else None)

    @classmethod
    def full_temporary_folder(cls) -> "LakeError":
        fix = "Free some space there, or set TMPDIR to a folder on a disk with room for the largest source or dataset."
        return cls("the folder for temporary files (TMPDIR) is full", fix, tempfile.gettempdir())

    def __str__(self) -> str:
        lines = {"source": self.source, "file": self.file, "cause": self.cause, "fix": self.fix}
        return "\n".join(f"{name + ':':<8}{text}" for name, text in lines.items() if text)


class Failures(LakeError):
    """All the errors of one run, which went on with whatever it could. `unmade` names what it did not finish."""

    def __init__(self, errors: Sequence[LakeError], unmade: Sequence[str]) -> None:
        super().__init__(errors[0].cause, errors[0].fix, errors[0].file, errors[0].source)
        self.errors = errors
        self.unmade = unmade

    def __str__(self) -> str:
        paragraphs = list(dict.fromkeys(map(str, self.errors)))
        if self.unmade:
            paragraphs.append(f"Not finished: {', '.join(self.unmade)}")
        return "\n\n".join(paragraphs)


@dataclass(frozen=True)
class DataWarning:
    """A sign that the data may have been misread or is unfit. The user can turn the warning off by its name."""

    name: str
    cause: str
    fix: str
    stops: bool = False
    """Whether the warning fails the build until the user allows it."""


@contextmanager
def blame(*, source: str | None = None, file: str | None = None) -> Iterator[None]:
    """Add the source or file to errors raised by code that does not know which one it is reading."""
    try:
        yield
    except LakeError as error:
        error.source = error.source or source
        error.file = error.file or file
        raise


def is_out_of_space(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


@contextmanager
def blame_temporary_folder() -> Iterator[None]:
    """Report a full disk as a full temporary folder. The system does not say which disk it is.

    Use this only around code that writes nothing but temporary files.
    """
    try:
        yield
    except OSError as error:
        if is_out_of_space(error):
            raise LakeError.full_temporary_folder() from None
        raise
