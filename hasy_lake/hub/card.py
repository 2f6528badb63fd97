"""The dataset card: the metadata that `datasets` and the Hub read, and the page that people read."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pycountry

from hasy_lake.catalog.entries import TEXTS_SUMMARY, About, DatasetEntry
from hasy_lake.hub import bibtex, configs, markup, terms, texts
from hasy_lake.lake import schemas, targets
from hasy_lake.lake.columns import columns_of
from hasy_lake.lake.manifest import Shard, digest
from hasy_lake.lake.summaries import PublishedSummary

_ISO_NAMES = {"bangla": "bengali", "devanagari": "hindi", "farsi": "persian", "greek": "modern greek (1453-)"}
"""The name under which ISO 639 lists a language, where a source calls it otherwise."""
_SIZES = ["n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M", "100M<n<1B", "1B<n<10B"]


def render(summary: PublishedSummary, shards: Sequence[Shard], pictures: Sequence[str]) -> str:
    """Return the text of a dataset's README.md. `pictures` holds the path of each source's sheet of samples."""
    images = configs.image_configs(summary, shards)
    pairs = configs.verification_configs(shards)
    rows = sum(shard.rows for shard in shards if shard.part == "rows")
    return markup.card(
        __package__,
        "card.md.jinja",
        _metadata(summary, images | pairs, rows),
        summary=summary,
        spec=summary.spec,
        rows=rows,
        texts=texts.facts_of(summary),
        images=images,
        pairs=pairs,
        assignments=schemas.in_order(name for source in summary.sources.values() for name in source.split.rows),
        columns={column.name: column.meaning for column in columns_of(summary)},
        pictures={picture_source(path): path for path in pictures},
        # `complete` lists the sources of the dataset as its paper has it. The card names any difference.
        absent=[name for name in summary.spec.complete if name not in (*summary.sources, *summary.withheld)],
        added=[name for name in summary.sources if summary.spec.complete and name not in summary.spec.complete],
        digest=digest(shards),
        introduction=introduction(summary),
        bibtex=_bibtex(summary),
        is_changed=_is_changed(summary),
        class_rows=sum((Counter(summary.class_rows.get(name)) for name in summary.sources), Counter[int]()),
    )


def introduction(summary: PublishedSummary) -> str:
    """Return the sentences that introduce a dataset: the user's description, if there is one.

    The catalogue's words describe the original, so they are not used for a dataset that departs from it.
    """
    if summary.spec.description:
        return summary.spec.description
    if summary.cuts and (parent := summary.cuts[-1].parent):
        return f"Handwritten samples, cut from the dataset {parent}."
    if _is_changed(summary):
        # An empty entry has the default summary, which fits any dataset of classes.
        return TEXTS_SUMMARY if summary.spec.height else DatasetEntry(title="").summary
    return summary.spec.summary


def _is_changed(summary: PublishedSummary) -> bool:
    """Return whether the dataset's rows, labels or splits differ from those of its sources as released."""
    return bool(summary.cuts) or any(source.renamed or source.resplit for source in summary.sources.values())


def about_each_source(summary: PublishedSummary) -> dict[str, About]:
    """Return each source's title, credit and terms, by its name."""
    return {name: source.about for name, source in summary.sources.items()}


def _bibtex(summary: PublishedSummary) -> str:
    """Return the BibTeX of the dataset itself, if it has a citation, and of its sources."""
    own = {f"{summary.name}-dataset": About(title=summary.spec.title, citation=summary.spec.citation)}
    return bibtex.entries(own | about_each_source(summary))


def _language_codes(summary: PublishedSummary) -> list[str]:
    """Return the ISO 639 codes of the sources' languages.

    The Hub takes only such codes, so a language that has none is named on the page alone.
    """
    names = {source.language.strip().lower() for source in summary.sources.values() if source.language}
    languages = (pycountry.languages.get(name=_ISO_NAMES.get(name, name)) for name in names)
    return sorted({getattr(language, "alpha_2", language.alpha_3) for language in languages if language})


def picture_source(path: str) -> str:
    """Return the source that a sheet of samples shows, given its path: `hasy` for `samples/hasy-DIGEST.png`."""
    return path.removeprefix("samples/").rpartition("-")[0]


def _metadata(summary: PublishedSummary, all_configs: dict[str, configs.Config], rows: int) -> dict[str, Any]:
    """Return the YAML block at the top of the card."""
    # Each file is listed by name, and a name holds its content's digest. So `datasets`, which keys its cache on
    # this block, cannot serve the rows of an earlier build.
    listed: list[dict[str, Any]] = [
        {
            "config_name": name,
            "data_files": [{"split": split, "path": [s.path for s in shards]} for split, shards in config.items()],
        }
        for name, config in all_configs.items()
    ]
    listed[0]["default"] = True
    metadata: dict[str, Any] = {"pretty_name": summary.spec.title, **terms.metadata(about_each_source(summary))}
    if codes := _language_codes(summary):
        metadata["language"] = codes
    # The categories step by powers of ten, and the first is for up to three digits.
    size_category = _SIZES[min(max(len(str(rows)) - 3, 0), len(_SIZES) - 1)]
    return metadata | {
        "task_categories": [targets.of(summary.spec).hub_task],
        "size_categories": [size_category],
        "tags": ["handwriting", "hasy-lake"],
        "configs": listed,
    }
