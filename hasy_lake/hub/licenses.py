"""What the terms of a dataset's sources add up to."""

from hasy_lake.lake.facts import PublishedFacts

# The Hub refuses a card whose `license` is not one of its own identifiers.
_HUB_IDENTIFIERS = {
    *("apache-2.0", "bsd-2-clause", "bsd-3-clause", "mit", "odbl", "odc-by", "pddl", "unlicense", "cc0-1.0"),
    *("cc-by-2.0", "cc-by-3.0", "cc-by-4.0", "cc-by-sa-3.0", "cc-by-sa-4.0", "cdla-permissive-2.0"),
    *("cc-by-nc-3.0", "cc-by-nc-4.0", "cc-by-nc-sa-3.0", "cc-by-nc-sa-4.0", "cc-by-nd-4.0", "cc-by-nc-nd-4.0"),
    "unknown",
}


def hub_license(facts: PublishedFacts) -> str:
    """The one licence that every source has, or else `other`: the card then gives each source's."""
    stated = {source.about.terms.license for source in facts.sources.values()}
    return stated.pop() if len(stated) == 1 and stated <= _HUB_IDENTIFIERS else "other"
