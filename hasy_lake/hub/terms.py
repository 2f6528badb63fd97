"""How a repository states its sources' terms to the Hub."""

from collections.abc import Mapping

from hasy_lake.catalog import licenses
from hasy_lake.catalog.entries import About

LICENSE = "LICENSE"


def metadata(sources: Mapping[str, About]) -> dict[str, str]:
    """Return the keys about the licence for a card's YAML block."""
    license = licenses.combined([about.terms for about in sources.values()])
    other = {"license_name": "terms-of-each-source", "license_link": LICENSE} if license == "other" else {}
    return {"license": license} | other


def files(sources: Mapping[str, About]) -> dict[str, bytes]:
    """Return the LICENSE file by its path, if the licence is `other`. The Hub then wants such a file."""
    if metadata(sources)["license"] != "other":
        return {}
    lines = ["Each source keeps its own terms."]
    for name, about in sources.items():
        stated = {"Made by": about.credit, "Terms": about.terms.summary, "Text": licenses.address(about.terms.license)}
        stated["Permission to redistribute, as recorded by the builder"] = about.permission
        lines += ["", f"{about.title} ({name})", *(f"{heading}: {text}" for heading, text in stated.items() if text)]
    return {LICENSE: "\n".join([*lines, ""]).encode()}
