"""Whether a step's result is current, and if not, why. Nothing else decides that."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from hasy_lake.errors import LakeError
from hasy_lake.lake.manifest import DamagedManifest, Provenance, digest
from hasy_lake.pipeline.code import code_of
from hasy_lake.pipeline.step import Input, Step


@dataclass(frozen=True)
class Cause:
    kind: Literal["missing", "code", "library", "setting", "input", "unreadable", "damaged", "upstream"]
    subject: str = ""

    def __str__(self) -> str:
        return {
            "missing": "it has not been made",
            "code": "its code has changed",
            "library": "the version of {} has changed",
            "setting": "the setting `{}` has changed",
            "input": "its input `{}` has changed",
            "unreadable": "its input `{}` is not there",
            "damaged": "it is damaged: {}",
            "upstream": "it waits for {}",
        }[self.kind].format(self.subject)


def is_certain(cause: Cause) -> bool:
    """A lake may be used on a machine that does not have the original files."""
    return cause.kind != "unreadable"


def provenance_of(step: Step, inputs: Mapping[str, str]) -> Provenance:
    code, libraries = code_of(type(step).__module__, *step.plugins())
    return Provenance(settings=step.settings(), inputs=dict(inputs), code=code, libraries=libraries)


def causes(step: Step, reads: Mapping[str, Input]) -> list[Cause]:
    """Why the step's own result is stale, taking the tables before it as they are. Empty if it is current."""
    inputs, unreadable = dict(step.finds()), []
    for name, source in reads.items():
        try:
            inputs[name] = source.digest()
        except (LakeError, OSError):
            unreadable.append(name)
    try:
        if (old := step.writes().made_from()) is None:
            return [Cause("missing")]
    except DamagedManifest as error:
        return [Cause("damaged", error.cause)]
    new = provenance_of(step, inputs)
    found = [Cause("unreadable", name) for name in unreadable]
    # Other code may name its settings and inputs differently, so it is the only cause that is sure.
    if old.code != new.code:
        return [Cause("code"), *found]
    found += (Cause("library", name) for name in _differing(old.libraries, new.libraries))
    found += (Cause("setting", name) for name in _differing(old.settings, new.settings))
    found += (Cause("input", name) for name in _differing(old.inputs, inputs) if name not in unreadable)
    return found or [Cause("damaged", f"{path}: {fault}") for path, fault in step.writes().damaged().items()]


def _differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    return (key for key in {**old, **new} if digest(old.get(key)) != digest(new.get(key)))
