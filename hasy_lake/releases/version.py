"""One version of a published dataset, read through its manifest."""

from dataclasses import dataclass
from typing import Self

from hasy_lake.errors import LakeError
from hasy_lake.hub import configs
from hasy_lake.lake import targets
from hasy_lake.lake.manifest import MANIFEST, Shard, digest, parse_manifest
from hasy_lake.lake.snapshot import Fetch, Snapshot
from hasy_lake.lake.summaries import PublishedSource, PublishedSummary
from hasy_lake.params import did_you_mean
from hasy_lake.storage import Location


@dataclass(frozen=True)
class Version(Snapshot[PublishedSummary]):
    """A published dataset as one manifest describes it, in a folder, in Git's history or on the Hub."""

    folder: Location | None = None
    """The folder that holds the version, or None if it is on the Hub or in Git's history."""

    @classmethod
    def open(cls, name: str, fetch: Fetch, folder: Location | None = None) -> Self:
        """Open the version whose files `fetch` returns by their paths. Messages call it `name`."""
        if (text := fetch(MANIFEST)) is None:
            fix = "Name a dataset that hasy-lake published, or make it with `hasy-lake build`."
            raise LakeError(f"there is no {MANIFEST} here", fix, name)
        return cls(name, fetch, parse_manifest(text, PublishedSummary, f"{name}/{MANIFEST}"), folder)

    @classmethod
    def at(cls, folder: Location) -> Self:
        return cls.open(str(folder), folder.fetch, folder)

    @property
    def target(self) -> targets.Target:
        return targets.of(self.summary.spec, self.summary.names)

    def require_classes(self, user: str) -> Self:
        """Return this version, or fail if it holds texts. `user` is what needs classes, such as `a training`."""
        self.target.require_classes(user, self.summary.name)
        return self

    @property
    def rows_digest(self) -> str:
        """A digest of all that a model learns from. Unlike the manifest's, it stays the same under a new card."""
        inks = [source.ink for source in self.summary.sources.values()]
        return digest([sorted(shard.sha256 for shard in self.manifest.shards), self.summary.spec.recipe, inks])

    def config(self, name: str | None) -> configs.Config:
        """Return the config of images with this name, or by default the one that `load_dataset` would open."""
        known = configs.image_configs(self.summary, self.manifest.shards)
        if name is not None and name not in known:
            cause = f"it has no config of images named `{name}`{did_you_mean(name, known)}"
            raise LakeError(cause, f"Use one of: {', '.join(known)}.", self.name)
        return known[name or next(iter(known))]

    def sources(self, config: str | None) -> dict[str, PublishedSource]:
        """Return the sources that have rows in a config, by name."""
        names = {shard.source for shards in self.config(config).values() for shard in shards}
        return {name: source for name, source in self.summary.sources.items() if name in names}

    def shards(self, config: str | None, split: str) -> list[Shard]:
        """Return the shards of a config's split. Splits may be joined, as in `train+test`."""
        splits = self.config(config)
        names = [name.strip() for name in split.split("+")]
        for name in names:
            if name not in splits:
                raise LakeError(f"it has no split named `{name}`", f"Use one of: {', '.join(splits)}.", self.name)
        return [shard for name in names for shard in splits[name]]
