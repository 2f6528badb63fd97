"""The files of a dataset repository that are written from its summary."""

from collections.abc import Sequence

from hasy_lake.hub import card, croissant, terms
from hasy_lake.lake.manifest import Shard
from hasy_lake.lake.summaries import PublishedSummary
from hasy_lake.lake.table import CARD

CROISSANT = "croissant.json"


def documents(summary: PublishedSummary, shards: Sequence[Shard], pictures: Sequence[str]) -> dict[str, bytes]:
    """By path. The card comes last: it is the commit point for `load_dataset`, as the manifest is for us."""
    return {
        **terms.files(card.abouts(summary)),
        CROISSANT: croissant.render(summary, shards).encode(),
        CARD: card.render(summary, shards, pictures).encode(),
    }
