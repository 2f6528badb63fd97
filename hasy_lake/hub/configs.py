"""A dataset's configs: named choices among one set of shards."""

import re
from collections.abc import Sequence

from hasy_lake.lake import schemas
from hasy_lake.lake.manifest import Shard
from hasy_lake.lake.summaries import PublishedSummary

Config = dict[str, list[Shard]]
"""The shards of each split."""


def image_configs(summary: PublishedSummary, shards: Sequence[Shard]) -> dict[str, Config]:
    """Return the configs that hold images, by name. The first is the default.

    A dataset with folds has a config for each fold. Any other has `default`, then one for each language if it is a mix
    of languages, and one for each source if it is a mix or has several.
    """
    rows = [shard for shard in shards if shard.part == "rows"]
    if summary.spec.folds:
        return {fold: _fold(fold, rows) for fold in _by_assignment(rows)}
    configs = {"default": _by_assignment(rows)}
    is_mix = summary.spec.labels == "language-digit" or "language" in summary.carried
    if is_mix:
        languages = [source.language or "" for source in summary.sources.values()]
        for language in sorted(set(languages)):
            chosen = [shard for shard in rows if summary.sources[shard.source].language == language]
            _add(configs, "language", re.sub(r"\W+", "-", language.lower()).strip("-") or "unnamed", chosen)
    if is_mix or len(summary.sources) > 1:
        for source in summary.sources:
            _add(configs, "source", source, [shard for shard in rows if shard.source == source])
    return configs


def verification_configs(shards: Sequence[Shard]) -> dict[str, Config]:
    """Return the configs of the verification task, by name: its pairs, and its list of rows to train on."""
    configs: dict[str, Config] = {}
    for shard in shards:
        if shard.part == "verification-train":
            configs.setdefault(shard.part, {}).setdefault("train", []).append(shard)
        elif shard.part.startswith("verification-"):
            split = shard.part.replace("verification-", "test_")
            configs.setdefault("verification", {}).setdefault(split, []).append(shard)
    return dict(sorted(configs.items()))


def _by_assignment(shards: Sequence[Shard]) -> Config:
    names = schemas.in_order(shard.assignment or "" for shard in shards)
    return {name: [shard for shard in shards if shard.assignment == name] for name in names}


def _fold(fold: str, shards: Sequence[Shard]) -> Config:
    """Return the config that tests on one fold, and trains on the others."""
    config = {"train": [s for s in shards if s.assignment != fold], "test": [s for s in shards if s.assignment == fold]}
    return {split: chosen for split, chosen in config.items() if chosen}


def _add(configs: dict[str, Config], kind: str, name: str, shards: Sequence[Shard]) -> None:
    """Add the config of a language or a source.

    The language `urdu` and the source `urdu` are one config if they have the same rows. A name that is reserved, or
    taken by other rows, gets `kind` before it, as in `source-urdu`.
    """
    config = _by_assignment(shards)
    while name.startswith("verification") or configs.get(name, config) != config:
        name = f"{kind}-{name}"
    configs[name] = config
