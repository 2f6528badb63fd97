"""The common licences, by the Hub's identifiers, and what each allows."""

import re
from collections.abc import Sequence

from hasy_lake.catalog.entries import Redistribution, Terms

_ALLOWS: dict[Redistribution, tuple[str, ...]] = {
    "permitted": (
        *("apache-2.0", "bsd-2-clause", "bsd-3-clause", "mit", "odbl", "odc-by", "pddl", "unlicense", "cc0-1.0"),
        *("cc-by-2.0", "cc-by-3.0", "cc-by-4.0", "cc-by-sa-3.0", "cc-by-sa-4.0", "cdla-permissive-2.0"),
    ),
    "non-commercial": ("cc-by-nc-3.0", "cc-by-nc-4.0", "cc-by-nc-sa-3.0", "cc-by-nc-sa-4.0"),
    # Normalized images may count as derivatives, which these do not let anyone share.
    "unknown": ("cc-by-nd-4.0", "cc-by-nc-nd-4.0", "unknown"),
}
_KNOWN = {identifier: allows for allows, identifiers in _ALLOWS.items() for identifier in identifiers}
_SPDX = {
    name.lower().removesuffix("-1.0") if name != "CC0-1.0" else "cc0-1.0": name
    for name in (
        *("Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "MIT", "ODbL-1.0", "ODC-By-1.0", "PDDL-1.0", "Unlicense"),
        *("CC0-1.0", "CDLA-Permissive-2.0"),
    )
}
_ALSO_CALLED = {"cc0": "cc0-1.0", "odbl-1.0": "odbl", "odc-by-1.0": "odc-by", "pddl-1.0": "pddl"}


def terms_of(stated: str) -> Terms:
    """For a licence as a person names it: `CC-BY-4.0`, or `CC BY 4.0`."""
    identifier = re.sub(r"[\s_-]+", "-", stated.strip().lower())
    identifier = _ALSO_CALLED.get(identifier, identifier)
    if identifier not in _KNOWN:
        return Terms(summary=stated, license="other")
    return Terms(summary=stated, license=identifier, redistribution=_KNOWN[identifier])


def address(identifier: str) -> str | None:
    """Of the licence's text."""
    if found := re.fullmatch(r"cc-(by[a-z-]*)-(\d\.\d)", identifier):
        return f"https://creativecommons.org/licenses/{found[1]}/{found[2]}/"
    spdx = _SPDX.get(identifier)
    return spdx and f"https://spdx.org/licenses/{spdx}.html"


def combined(terms: Sequence[Terms]) -> str:
    """The one licence that every source has, or else `other`: the card then gives each source's."""
    stated = {each.license for each in terms}
    return stated.pop() if len(stated) == 1 else "other"
