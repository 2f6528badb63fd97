"""The dataset card: the metadata that `datasets` and the Hub read, and the page that people do."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import jinja2
import pycountry
from ruamel.yaml import YAML

from hasy_lake.catalog import licenses
from hasy_lake.catalog.entries import DatasetEntry
from hasy_lake.hub import configs
from hasy_lake.lake import schemas
from hasy_lake.lake.columns import columns_of
from hasy_lake.lake.manifest import Shard, digest
from hasy_lake.lake.summaries import PublishedSummary

LICENSE = "LICENSE"
_ISO_NAMES = {"bangla": "bengali", "devanagari": "hindi", "farsi": "persian", "greek": "modern greek (1453-)"}
_SIZES = ["n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M", "100M<n<1B", "1B<n<10B"]


def render(summary: PublishedSummary, shards: Sequence[Shard], pictures: Sequence[str]) -> str:
    images, pairs = configs.image_configs(summary, shards), configs.verification_configs(shards)
    rows = sum(shard.rows for shard in shards if shard.part == "rows")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"text": _as_text, "block": _as_block, "n": "{:,}".format, "py": repr}
    page = environment.get_template("card.md.jinja").render(
        summary=summary,
        spec=summary.spec,
        rows=rows,
        images=images,
        pairs=pairs,
        assignments=schemas.in_order(name for source in summary.sources.values() for name in source.split.rows),
        columns={column.name: column.meaning for column in columns_of(summary)},
        pictures={picture_source(path): path for path in pictures},
        absent=[name for name in summary.spec.complete if name not in (*summary.sources, *summary.withheld)],
        added=[name for name in summary.sources if summary.spec.complete and name not in summary.spec.complete],
        digest=digest(shards),
        introduction=introduction(summary),
        is_changed=_is_changed(summary),
        class_rows=sum((Counter(summary.class_rows.get(name)) for name in summary.sources), Counter[int]()),
    )
    return f"---\n{_front_matter(summary, images | pairs, rows)}---\n\n{page}"


def introduction(summary: PublishedSummary) -> str:
    """The catalogue's words describe the original, and so fit no dataset that departs from it."""
    if summary.spec.description:
        return summary.spec.description
    if summary.cuts and (parent := summary.cuts[-1].parent):
        return f"Handwritten samples, cut from the dataset {parent}."
    return (DatasetEntry(title="") if _is_changed(summary) else summary.spec).summary


def _is_changed(summary: PublishedSummary) -> bool:
    return bool(summary.cuts) or any(source.renamed or source.resplit for source in summary.sources.values())


def license_of(summary: PublishedSummary) -> str:
    return licenses.combined([source.about.terms for source in summary.sources.values()])


def terms(summary: PublishedSummary) -> str:
    """The file that the Hub wants beside `license: other`."""
    lines = ["Each source of this dataset keeps its own terms."]
    for name, source in summary.sources.items():
        about = source.about
        stated = {"Made by": about.credit, "Terms": about.terms.summary, "Text": licenses.address(about.terms.license)}
        stated["Permission to redistribute, as recorded by the builder"] = about.permission
        lines += ["", f"{about.title} ({name})", *(f"{heading}: {text}" for heading, text in stated.items() if text)]
    return "\n".join([*lines, ""])


def _language_codes(summary: PublishedSummary) -> list[str]:
    """The Hub takes ISO 639 codes only, so a name that has none is left to the page."""
    names = {source.language.strip().lower() for source in summary.sources.values() if source.language}
    found = (pycountry.languages.get(name=_ISO_NAMES.get(name, name)) for name in names)
    return sorted({getattr(language, "alpha_2", language.alpha_3) for language in found if language})


def picture_source(path: str) -> str:
    return path.removeprefix("samples/").rpartition("-")[0]


def _front_matter(summary: PublishedSummary, all_configs: dict[str, configs.Config], rows: int) -> str:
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
    metadata = {
        "pretty_name": summary.spec.title,
        "license": (license := license_of(summary)),
        **({"license_name": "terms-of-each-source", "license_link": LICENSE} if license == "other" else {}),
        **({"language": codes} if (codes := _language_codes(summary)) else {}),
        "task_categories": ["image-classification"],
        "size_categories": [_SIZES[min(max(len(str(rows)) - 3, 0), len(_SIZES) - 1)]],
        "tags": ["handwriting", "hasy-lake"],
        "configs": listed,
    }
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style = False
    yaml.width = 1 << 16
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.add_representer(str, _quoted_unless_plain)
    text = io.StringIO()
    yaml.dump(metadata, text)
    return text.getvalue()


def _quoted_unless_plain(representer: Any, text: str) -> Any:
    """YAML 1.1 and 1.2 disagree on `no`, `y` and `1_000`. In quotes they are text to both."""
    plain = re.fullmatch(r"[a-z][a-z0-9_/.-]{3,}", text) and text not in ("true", "false", "null")
    return representer.represent_scalar("tag:yaml.org,2002:str", text, style=None if plain else '"')


def _as_text(value: object) -> str:
    """One line of Markdown that shows `value` as it is: no markup, no HTML, no break in a table."""
    line = " ".join(str(value).split())
    line = line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*_\[\]|#~$]|^[-+=]|(?<=^\d)[.)]", r"\\\g<0>", line)


def _as_block(value: str) -> str:
    """A code block whose fence is longer than any run of backticks inside it."""
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", value)))
    return f"{fence}text\n{value.strip()}\n{fence}"
