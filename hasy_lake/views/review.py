"""A page on which a person decides about an audit's findings, and saves a file of corrections."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from hasy_lake.errors import LakeError
from hasy_lake.lake.paths import Lake
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.snapshot import Snapshot
from hasy_lake.lake.summaries import AuditSummary
from hasy_lake.pipeline import results
from hasy_lake.report import rendering

EXAMPLES = 6


@dataclass(frozen=True)
class Finding:
    id: str
    given: int
    suggested: int | None
    why: str
    likelihood: float
    """That the row is wrong as it is. It only orders the page."""


def render(lake: Lake, dataset: str, most: int) -> tuple[bytes, int]:
    """The page, and the number of findings, of which it shows the first `most`."""
    rows = results.rows_of(lake, dataset)
    if (audit := results.audit_of(lake, dataset)) is None:
        raise LakeError(f"this build of `{dataset}` has no audit", f"Run `hasy-lake audit {dataset}`.")
    found: dict[str, Finding] = {}
    for finding in sorted(_findings(audit), key=lambda each: (-each.likelihood, each.id)):
        found.setdefault(finding.id, finding)
    shown = list(found.values())[:most]
    examples = _examples(rows, {label for each in shown for label in (each.given, each.suggested)}, set(found))
    page = {
        "dataset": dataset,
        "names": rows.names,
        "findings": list(map(asdict, shown)),
        "examples": examples,
        "images": rendering.thumbnails(
            rows, {*(each.id for each in shown), *(i for ids in examples.values() for i in ids)}
        ),
    }
    return rendering.fill("review.html.jinja", page=page, total=len(found)), len(found)


def _findings(audit: Snapshot[AuditSummary]) -> Iterator[Finding]:
    def part(name: str) -> Iterator[dict[str, Any]]:
        return (row for shard in audit.manifest.part(name) for row in audit.read(shard).to_pylist())

    yield from (Finding(row["id"], row["label"], None, "It is blank.", 1) for row in part("blank"))
    for row in part("suspects"):
        why = f"A model gives the suggestion {row['probability']:.0%}, and the label {row['label_probability']:.0%}."
        yield Finding(row["id"], row["label"], row["suggested"], why, row["probability"] - row["label_probability"])
    groups: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    for row in part("duplicates"):
        groups[row["duplicate_group"]] += [row] * row["conflicting"]
    for group in groups.values():
        votes = Counter(row["label"] for row in group)
        for row in group:
            other, count = next(vote for vote in votes.most_common() if vote[0] != row["label"])
            why = f"Of {len(group):,} identical images, {count:,} {'has' if count == 1 else 'have'} the suggestion."
            yield Finding(row["id"], row["label"], other, why, count / len(group))


def _examples(rows: DatasetRows, labels: set[int | None], doubted: set[str]) -> dict[int, list[str]]:
    """By the order of their pixels' hashes, which is as good as chance."""
    candidates = defaultdict(list)
    for number in rows.shards:
        for group, id, label in zip(
            *rows.read(number, ["duplicate_group", "id", "label"]).to_pydict().values(), strict=True
        ):
            if label in labels and id not in doubted:
                candidates[label].append((group, id))
        candidates.update({label: sorted(found)[:EXAMPLES] for label, found in candidates.items()})
    return {label: [id for _, id in found] for label, found in candidates.items()}
