"""A page on which a person decides about an audit's findings, and saves a file of corrections."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from operator import itemgetter
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hasy_lake.errors import LakeError
from hasy_lake.lake.columns import LABEL_PROBABILITY, LABEL_REVIEWED
from hasy_lake.lake.manifest import digest
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import AuditSummary
from hasy_lake.lake.targets import Classes, Target
from hasy_lake.pipeline import results
from hasy_lake.report import advice, rendering

EXAMPLES = 6
"""The number of other images of a class that are shown beside a finding."""
SURE = 0.9
"""A row that a model has labelled may serve as such an example if its label has at least this probability."""


@dataclass(frozen=True)
class Finding:
    """A row that may be wrong, with the label that it has and the one that is suggested, if any."""

    id: str
    given: int
    suggested: int | None
    why: str
    is_blank: bool = False


def require_classes(target: Target, dataset: str) -> None:
    """Refuse a dataset of texts, since the page only chooses among classes."""
    if not isinstance(target, Classes):
        cause = f"{dataset} holds lines of text, and `review` only chooses among classes"
        raise LakeError(cause, f"Run `hasy-lake browse {dataset}` to see its findings and correct its texts.")


def render(lake: Lake, dataset: str, most: int) -> tuple[bytes, int]:
    """Return the page, which shows the first `most` findings, and the number of findings in all."""
    rows = results.rows_of(lake, dataset)
    require_classes(rows.target, dataset)
    if (audit := results.audit_of(lake, dataset)) is None:
        raise LakeError(f"this build of `{dataset}` has no audit", f"Run `hasy-lake audit {dataset}`.")
    blanks = [Finding(row["id"], row["label"], None, "It is blank.", True) for row in _part(audit, "blank")]
    suspects, conflicts, unreviewed = list(_suspects(audit)), _conflicts(audit), _unreviewed(rows)
    audited = {finding.id for finding in (*blanks, *suspects, *conflicts)}
    total = len(audited.union(unreviewed["id"].to_pylist()))
    unsure = unreviewed.filter(pc.field(LABEL_PROBABILITY) < SURE)
    guessed = [
        Finding(id, label, None, f"A model chose this label, with a probability of {probability:.1%}.")
        for id, label, probability in zip(*unreviewed[:most].to_pydict().values(), strict=True)
    ]
    doubted = audit.summary.doubted
    likely = [*blanks, *suspects[:doubted], *conflicts, *guessed[: len(unsure)]]
    shown = _first([*likely, *suspects[doubted:], *guessed[len(unsure) :]], most)

    labels = {label for finding in shown if not finding.is_blank for label in (finding.given, finding.suggested)}
    examples = _examples(rows, labels, audited.union(unsure["id"].to_pylist()))
    sizes, glyphs = {each.name: each.rows for each in audit.summary.classes}, rendering.glyphs(rows)
    page = {
        "dataset": dataset,
        # A browser has one store for all the pages that it opens from files, so the lake is a part of the name.
        "store": digest([str(lake.root), dataset]),
        "classes": [{"name": name, "glyph": glyphs.get(name), "rows": sizes.get(name, 0)} for name in rows.names],
        "findings": list(map(asdict, shown)),
        "examples": examples,
        "images": rendering.thumbnails(rows, {finding.id for finding in shown}.union(*examples.values())),
        "params": advice.corrected(dataset, lake.names_in("splits")),
    }
    return rendering.fill("review.html.jinja", page=page, total=total), total


def _first(findings: list[Finding], most: int) -> list[Finding]:
    """Keep each row's first finding, and `most` in all. Blanks cannot push the others out of half of the places."""
    by_id: dict[str, Finding] = {}
    for finding in findings:
        by_id.setdefault(finding.id, finding)
    others = [finding for finding in by_id.values() if not finding.is_blank]
    blanks = [finding for finding in by_id.values() if finding.is_blank]
    return [*blanks[: max(most - len(others), most // 2)], *others][:most]


def _part(audit: Snapshot[AuditSummary], name: str) -> Iterator[dict[str, Any]]:
    return (row for shard in audit.manifest.part(name) for row in audit.read(shard).to_pylist())


def _suspects(audit: Snapshot[AuditSummary]) -> Iterator[Finding]:
    """Yield the suspects in the order of their ranks, in which the doubted ones come first."""
    for row in sorted(_part(audit, "suspects"), key=itemgetter("rank")):
        why = f"A model gives the suggestion {row['probability']:.0%}, and the label {row['label_probability']:.0%}."
        if row["rank"] > audit.summary.doubted:
            why += " That is too little to doubt the label, which is probably right."
        yield Finding(row["id"], row["label"], row["suggested"], why)


def _conflicts(audit: Snapshot[AuditSummary]) -> list[Finding]:
    """Return a finding for each row that has a copy with another label, the most outvoted first."""
    groups: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in _part(audit, "duplicates"):
        if row["conflicting"]:
            groups[row["duplicate_group"]].append(row)
    ranked = []
    for name, group in groups.items():
        votes = Counter(row["label"] for row in group)
        for row in group:
            # The suggestion is the commonest label among the copies, apart from the row's own.
            other, count = next(vote for vote in votes.most_common() if vote[0] != row["label"])
            why = f"Of {len(group):,} identical images, {count:,} {'has' if count == 1 else 'have'} the suggestion."
            ranked.append(((-count / len(group), name, row["id"]), Finding(row["id"], row["label"], other, why)))
    return [finding for _, finding in sorted(ranked, key=itemgetter(0))]


def _unreviewed(rows: DatasetRows) -> pa.Table:
    """Return the id, label and probability of each row whose label is a model's alone, the least certain first."""
    columns = ["id", "label", LABEL_PROBABILITY]
    if rows.carried.get(LABEL_PROBABILITY) != "double":
        return pa.table(dict.fromkeys(columns, pa.array([], pa.float64())))
    is_open = pc.field(LABEL_PROBABILITY).is_valid()
    marks = [LABEL_REVIEWED] if rows.carried.get(LABEL_REVIEWED) == "bool" else []
    if marks:
        is_open &= pc.field(LABEL_REVIEWED).is_null() | ~pc.field(LABEL_REVIEWED)
    table = pa.concat_tables(rows.read(number, columns + marks).filter(is_open) for number in rows.shards)
    return table.select(columns).sort_by([(LABEL_PROBABILITY, "ascending"), ("id", "ascending")])


def _examples(rows: DatasetRows, labels: set[int | None], with_findings: set[str]) -> dict[int, list[str]]:
    """Choose the ids of a few rows of each label, among the rows that have no finding.

    They are the first in the order of their pixels' hashes, which is as good as chance.
    """
    candidates = defaultdict(list)
    for number in rows.shards:
        columns = rows.read(number, ["duplicate_group", "id", "label"]).to_pydict()
        for group, id, label in zip(*columns.values(), strict=True):
            if label in labels and id not in with_findings:
                candidates[label].append((group, id))
        # The lists are cut after each shard, so that they never hold the whole dataset.
        candidates.update({label: sorted(pairs)[:EXAMPLES] for label, pairs in candidates.items()})
    return {label: [id for _, id in pairs] for label, pairs in candidates.items()}
