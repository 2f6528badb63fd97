"""Whether a result is current, and if not, why. Nothing else decides that.

With params, a result is current if its step would be given the same settings, inputs and code today: see `causes`.
A lake without params can still tell whether a result belongs to the tables beside it: see `is_made_from`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from hasy_lake.errors import LakeError
from hasy_lake.lake.manifest import DamagedManifest, Provenance, digest
from hasy_lake.lake.paths import Lake
from hasy_lake.models.finished import Finished
from hasy_lake.pipeline.code import code_of
from hasy_lake.pipeline.step import AnyStep, Input, Inputs, Output
from hasy_lake.releases.version import Version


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
    """An input that cannot be read proves nothing, since a lake may be used where its original files are not."""
    return cause.kind != "unreadable"


def inputs_of(step: AnyStep, lake: Lake) -> Inputs:
    return Inputs({**step.discovers(lake), **step.reads(lake)})


def provenance_of(step: AnyStep, digests: Mapping[str, str]) -> Provenance:
    code, libraries = code_of(type(step).__module__, *step.plugins(), only=step.libraries)
    return Provenance(settings=step.settings(), inputs=dict(digests), code=code, libraries=libraries)


def causes(step: AnyStep, lake: Lake, inputs: Inputs | None = None) -> list[Cause]:
    """List the reasons why the step's result is stale, taking the tables before it as they are.

    A caller that goes on to run the step passes its `inputs`, so that a user's files are hashed only once.
    """
    digests, unreadable = {}, []
    for name, source in (inputs or inputs_of(step, lake)).declared.items():
        try:
            digests[name] = source.digest()
        except (LakeError, OSError):
            unreadable.append(name)
    output = step.writes(lake)
    try:
        if (old := output.made_from()) is None:
            return [Cause("missing")]
    except DamagedManifest as error:
        return [Cause("damaged", error.cause)]
    new = provenance_of(step, digests)
    found = [Cause("unreadable", name) for name in unreadable]
    # Other code may name its settings and inputs differently, so it is the only cause that is sure.
    if old.code != new.code:
        return [Cause("code"), *found]
    found += (Cause("library", name) for name in _differing(old.libraries, new.libraries))
    found += (Cause("setting", name) for name in _differing(old.settings, new.settings))
    found += (Cause("input", name) for name in _differing(old.inputs, digests) if name not in unreadable)
    return found or [Cause("damaged", f"{path}: {fault}") for path, fault in output.damaged().items()]


def is_made_from(output: Output, inputs: Mapping[str, Input]) -> bool:
    """Say whether `output` was made from these inputs as they are now. It was not if any of them is missing."""
    try:
        provenance = output.made_from()
        return provenance is not None and all(
            provenance.inputs.get(name) == source.digest() for name, source in inputs.items()
        )
    except LakeError:
        return False


def is_result_of(result: Finished, version: Version) -> bool:
    """Say whether a training or a map was made from the rows of this version. Its card may have changed since."""
    digests = result.metrics.get("rows_digest"), result.metrics.get("dataset_digest")
    return version.rows_digest in digests or version.manifest.digest in digests


def _differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    return (key for key in {**old, **new} if digest(old.get(key)) != digest(new.get(key)))
