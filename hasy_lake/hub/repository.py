"""The files of a dataset repository that are written from its summary."""

from collections.abc import Sequence

from hasy_lake.hub import card, croissant, terms
from hasy_lake.lake.manifest import Shard
from hasy_lake.lake.summaries import PublishedSummary
from hasy_lake.lake.table import CARD

CROISSANT = "croissant.json"


def documents(summary: PublishedSummary, shards: Sequence[Shard], pictures: Sequence[str]) -> dict[str, bytes]:
    """Return the licence file if one is needed, the Croissant file and the card, each by its path.

    The card comes last, because it is the commit point for `load_dataset`, as the manifest is for hasy-lake.
    """
    return {
        **terms.files(card.about_each_source(summary)),
        CROISSANT: croissant.render(summary, shards).encode(),
        CARD: card.render(summary, shards, pictures).encode(),
    }
