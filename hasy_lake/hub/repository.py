"""The files of a dataset repository that are written from its facts."""

from collections.abc import Sequence

from hasy_lake.hub import card, croissant
from hasy_lake.lake.facts import PublishedFacts
from hasy_lake.lake.table import Shard

CARD = "README.md"
CROISSANT = "croissant.json"


def documents(facts: PublishedFacts, shards: Sequence[Shard], pictures: Sequence[str]) -> dict[str, bytes]:
    """By path, with the card last."""
    return {CROISSANT: croissant.render(facts, shards).encode(), CARD: card.render(facts, shards, pictures).encode()}
