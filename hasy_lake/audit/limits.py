"""The limits under `audit` in params.yaml. A dataset that is past one fails its build."""

from hasy_lake.errors import LakeError
from hasy_lake.lake.summaries import AuditSummary
from hasy_lake.params import AuditParams
from hasy_lake.storage import Location


def enforce(limits: AuditParams, summary: AuditSummary, folder: Location) -> None:
    """Raise an error that names every limit that an audit is past, if there is any."""
    counts = summary.counts
    measured = {
        "max_duplicated": counts.duplicated / summary.rows,
        "max_near_duplicates": counts.near_pairs / summary.rows,
        "max_leaked": counts.leaked / summary.rows,
        "max_conflicting": counts.conflicting / summary.rows,
        "max_blank": counts.blank / summary.rows,
        "max_shared_writers": counts.shared_writers / max(counts.writers, 1),
        "max_imbalance": summary.imbalance,
        "max_misfit": counts.misfit / summary.rows,
        "max_unseen_characters": counts.unseen_characters / summary.rows,
        "max_rare_characters": counts.rare_characters / summary.rows,
    }
    stated = limits.model_dump(exclude_none=True)
    exceeded = [
        f"`{key}` is {limit:g}, and it has {measured[key]:.4g}"
        for key, limit in stated.items()
        if measured[key] > limit
    ]
    if exceeded:
        fix = "Look at the findings with `hasy-lake report`, then mend the source or raise the limit under `audit`."
        raise LakeError(f"the audit is past a limit: {'; '.join(exceeded)}", fix, str(folder))
