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
_REDISTRIBUTION = {identifier: allows for allows, identifiers in _ALLOWS.items() for identifier in identifiers}
_SPDX = {
    "apache-2.0": "Apache-2.0",
    "bsd-2-clause": "BSD-2-Clause",
    "bsd-3-clause": "BSD-3-Clause",
    "mit": "MIT",
    "odbl": "ODbL-1.0",
    "odc-by": "ODC-By-1.0",
    "pddl": "PDDL-1.0",
    "unlicense": "Unlicense",
    "cc0-1.0": "CC0-1.0",
    "cdla-permissive-2.0": "CDLA-Permissive-2.0",
}
"""The name on spdx.org of each licence whose text `address` finds there."""
_ALSO_CALLED = {"cc0": "cc0-1.0", "odbl-1.0": "odbl", "odc-by-1.0": "odc-by", "pddl-1.0": "pddl"}


def terms_of(stated: str) -> Terms:
    """Return the terms of a licence as a person names it, such as `CC-BY-4.0` or `CC BY 4.0`."""
    identifier = re.sub(r"[\s_-]+", "-", stated.strip().lower())
    identifier = _ALSO_CALLED.get(identifier, identifier)
    if identifier not in _REDISTRIBUTION:
        return Terms(summary=stated, license="other")
    return Terms(summary=stated, license=identifier, redistribution=_REDISTRIBUTION[identifier])


def address(identifier: str) -> str | None:
    """Return the web address of a licence's text, or None if none is known."""
    if creative_commons := re.fullmatch(r"cc-(by[a-z-]*)-(\d\.\d)", identifier):
        return f"https://creativecommons.org/licenses/{creative_commons[1]}/{creative_commons[2]}/"
    spdx = _SPDX.get(identifier)
    return f"https://spdx.org/licenses/{spdx}.html" if spdx else None


def combined(terms: Sequence[Terms]) -> str:
    """Return the licence that all the sources share, or else `other`, in which case the card lists each source's."""
    stated = {source_terms.license for source_terms in terms}
    return stated.pop() if len(stated) == 1 else "other"
