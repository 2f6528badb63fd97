"""A page on which a person decides about an audit's findings, and saves a file of corrections."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hasy_lake.errors import LakeError
from hasy_lake.lake.columns import LABEL_PROBABILITY, LABEL_REVIEWED
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import AuditSummary
from hasy_lake.pipeline import results
from hasy_lake.report import rendering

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
    likelihood: float
    """How likely the row is to be wrong as it stands. This only orders the page."""


def render(lake: Lake, dataset: str, most: int) -> tuple[bytes, int]:
    """Return the page, which shows the likeliest `most` findings, and the number of findings in all."""
    rows = results.rows_of(lake, dataset)
    if (audit := results.audit_of(lake, dataset)) is None:
        raise LakeError(f"this build of `{dataset}` has no audit", f"Run `hasy-lake audit {dataset}`.")
    found, unreviewed = list(_findings(audit)), _unreviewed(rows)
    total = len({finding.id for finding in found}.union(unreviewed["id"].to_pylist()))
    unsure = unreviewed.filter(pc.field(LABEL_PROBABILITY) < SURE)
    doubted = {finding.id for finding in found}.union(unsure["id"].to_pylist())
    for id, label, probability in zip(*unreviewed[:most].to_pydict().values(), strict=True):
        why = f"A model chose this label, with a probability of {probability:.1%}."
        found.append(Finding(id, label, None, why, 1 - probability))
    by_id: dict[str, Finding] = {}  # A row with several findings keeps only the likeliest.
    for finding in sorted(found, key=lambda finding: (-finding.likelihood, finding.id)):
        by_id.setdefault(finding.id, finding)
    shown = list(by_id.values())[:most]
    examples = _examples(rows, {label for finding in shown for label in (finding.given, finding.suggested)}, doubted)
    pictured = {finding.id for finding in shown}.union(*examples.values())
    page = {
        "dataset": dataset,
        "names": rows.names,
        "findings": list(map(asdict, shown)),
        "examples": examples,
        "images": rendering.thumbnails(rows, pictured),
    }
    return rendering.fill("review.html.jinja", page=page, total=total), total


def _findings(audit: Snapshot[AuditSummary]) -> Iterator[Finding]:
    """Yield a finding for each blank image, each suspect, and each row that has a copy with another label."""

    def part(name: str) -> Iterator[dict[str, Any]]:
        return (row for shard in audit.manifest.part(name) for row in audit.read(shard).to_pylist())

    yield from (Finding(row["id"], row["label"], None, "It is blank.", 1) for row in part("blank"))
    for row in part("suspects"):
        why = f"A model gives the suggestion {row['probability']:.0%}, and the label {row['label_probability']:.0%}."
        if row["rank"] > audit.summary.doubted:
            why += " That is too little to doubt the label, which is probably right."
        # An audit of an earlier release has no `doubt`.
        doubt = row.get("doubt", row["probability"] - row["label_probability"])
        yield Finding(row["id"], row["label"], row["suggested"], why, doubt)
    groups: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in part("duplicates"):
        if row["conflicting"]:
            groups[row["duplicate_group"]].append(row)
    for group in groups.values():
        votes = Counter(row["label"] for row in group)
        for row in group:
            # The suggestion is the commonest label among the copies, apart from the row's own.
            other, count = next(vote for vote in votes.most_common() if vote[0] != row["label"])
            why = f"Of {len(group):,} identical images, {count:,} {'has' if count == 1 else 'have'} the suggestion."
            yield Finding(row["id"], row["label"], other, why, count / len(group))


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
