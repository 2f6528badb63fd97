"""What the command `sources` shows: the sources that there are, and how far each has come in a lake."""

from collections.abc import Iterator

from hasy_lake import formats
from hasy_lake.catalog import entries
from hasy_lake.catalog.resolve import Source
from hasy_lake.errors import LakeError
from hasy_lake.lake.paths import Lake
from hasy_lake.params import did_you_mean
from hasy_lake.pipeline.project import Project


def listing(project: Project | None) -> Iterator[tuple[str, ...]]:
    """Yield a row for each source: its name, language, number of samples, licence, redistribution and status."""
    configured = project.sources if project else {}
    for name in dict.fromkeys([*entries.names("sources"), *configured]):
        entry = configured[name].entry if name in configured else entries.source_entry(name)
        assert entry is not None
        about = configured[name].about if name in configured else entry.about
        status = "manual download" if entry.manual else "downloadable"
        if project and name in configured:
            status = _progress(configured[name], project.lake) or status
        samples = f"{entry.total_rows:,}" if entry.total_rows else ""
        yield name, about.language or "", samples, about.terms.license, about.terms.redistribution, status


def _progress(source: Source, lake: Lake) -> str | None:
    """Return the status of a source that the params file lists, or None if nothing of it is here yet."""
    if source.path and not source.path.exists():
        return "your copy is missing"
    if raw := lake.raw(source.name).find():
        return f"ingested, {raw.summary.counts.kept:,} rows"
    if source.path:
        return "your copy"
    return "downloaded" if lake.downloads(source.name).find() else None


def details(name: str) -> Iterator[tuple[str, str]]:
    """Yield all that the catalogue knows of a source, as pairs of a heading and a text."""
    if (entry := entries.source_entry(name)) is None:
        cause = f"`{name}` is not in the catalogue{did_you_mean(name, entries.names('sources'))}"
        raise LakeError(cause, "`hasy-lake sources` lists those that are.")
    about = entry.about
    summary = {"title": about.title, "made by": about.credit, "terms": about.terms.summary, "manual": entry.manual}
    yield from ((heading, text) for heading, text in summary.items() if text)
    yield from (("download", file.url) for file in entry.downloads)
    yield from (
        ("layout", f"{layout['format']}: {formats.reader(layout, name).expects()}") for layout in entry.all_layouts
    )
    yield from (("flaw", flaw) for flaw in about.flaws)
    yield from (("unconfirmed", claim) for claim in entry.unconfirmed)
