"""One row's way through the lake: where it came from, what it looked like at each step, and what was found."""

from collections.abc import Iterator
from dataclasses import dataclass

from hasy_lake.errors import LakeError
from hasy_lake.formats.core.encoded import Encoded
from hasy_lake.imaging.gray import Pixels
from hasy_lake.lake.layout import Lake
from hasy_lake.report.lookup import Row, image_of, rows_with
from hasy_lake.steps.corrections import bare_name, short_forms
from hasy_lake.steps.project import Project

_TWINS_SHOWN = 5


@dataclass(frozen=True)
class Stage:
    title: str
    image: Pixels
    facts: list[tuple[str, str]]


def explain(project: Project, text: str) -> list[Stage]:
    """The row as it was released, and then in each dataset that has it."""
    lake, id = project.lake, _whole_id(project, text)
    source = id.partition("/")[0]
    table = lake.raw(source)
    raw, read = next(rows_with(table, "id", [id])), table.manifest().facts
    stated = {
        "id": id,
        "origin": raw["origin"],
        "label": read.classes.get(raw["label"], raw["label"]),
        "official split": raw["split"],
        "official fold": raw["fold"],
        "writer": raw["writer"],
    }
    image = Encoded(*(raw[name] for name in Encoded._fields)).gray(read.ink)
    stages = [Stage(f"{source}, as released", image, [(k, str(v)) for k, v in stated.items() if v is not None])]
    for name in project.datasets:
        if manifest := lake.normalized(name).find():
            for row in rows_with(lake.normalized(name), "id", [id], source=source):
                stages.append(
                    Stage(f"in {name}", image_of(row), list(_in_dataset(lake, name, row, manifest.facts.names)))
                )
    return stages


def _whole_id(project: Project, text: str) -> str:
    named = text.partition("/")[0]
    tables = [project.lake.raw(name) for name in ([named] if named in project.sources else project.sources)]
    shards = ((table, shard) for table in tables if (manifest := table.find()) for shard in manifest.part())
    ids = (id for table, shard in shards for id in table.read(shard, ["id"])["id"].to_pylist())
    bare = bare_name(text)
    found = [id for id in ids if (text in id and text in short_forms(id)) or id.partition("/")[2] == bare]
    if text in found or len(found) == 1:
        return text if text in found else found[0]
    if found:
        raise LakeError(f"`{text}` fits {len(found):,} rows, such as {found[0]} and {found[1]}", "Give the whole id.")
    raise LakeError(f"no row has the id `{text}`", "Take one from a dataset's `id` column, after `hasy-lake build`.")


def _in_dataset(lake: Lake, name: str, row: Row, names: list[str]) -> Iterator[tuple[str, str]]:
    id, source = row["id"], row["source"]
    yield "label", f"{names[row['label']]} (number {row['label']})"
    for flags in rows_with(lake.splits(name), "id", [id], source=source) if lake.splits(name).find() else ():
        yield "split", flags["side"]
        yield "leaked", "yes" if flags["leaked"] else "no"
        yield "exact copies", f"{flags['copies'] - 1:,}"
        if flags["copies"] > 1:
            twins = [
                twin
                for twin in rows_with(lake.splits(name), "duplicate_group", [row["content_hash"]])
                if twin["id"] != id
            ]
            yield from (("same image", f"{twin['id']} ({twin['side']})") for twin in twins[:_TWINS_SHOWN])
    if (published := lake.published(name).find()) and (listed := published.facts.corrections):
        for shown in rows_with(lake.published(name), "id", [id], source=source):
            if shown["suggested_label"] is not None:
                yield "correction", f"{published.facts.names[shown['suggested_label']]}, by {listed.credit}"
    audit = lake.audit(name)
    if (manifest := audit.find()) and manifest.provenance:
        if manifest.provenance.inputs["normalized"] != lake.normalized(name).manifest().digest:
            yield "audit", "it is of an earlier build"
            return
        if any(found["conflicting"] for found in rows_with(audit, "id", [id], "duplicates")):
            yield "conflict", "a copy has another label"
        for own, other in ("12", "21"):
            for pair in rows_with(audit, f"id{own}", [id], "near-duplicates"):
                yield "near-duplicate", f"{pair[f'id{other}']} ({pair['difference']:.1%} apart)"
        yield from (("blank", "yes") for _ in rows_with(audit, "id", [id], "blank"))
        for found in rows_with(audit, "id", [id], "suspects"):
            yield (
                "a model suggests",
                f"{names[found['suggested']]} ({found['probability']:.0%}; suspect number {found['rank']:,})",
            )
