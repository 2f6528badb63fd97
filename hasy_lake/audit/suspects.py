"""Labels that a model doubts, from its predictions for rows that it was not trained on."""

import numpy as np
import pyarrow as pa


def rank(predictions: pa.Table, classes: int) -> pa.Table:
    """The rows that confident learning flags, the least plausible label first."""
    from cleanlab.filter import find_label_issues  # It takes a second to import, and most audits have no model.

    given, predicted = (predictions[name].to_numpy() for name in ("label", "predicted"))
    own, best = (predictions[name].to_numpy() for name in ("label_probability", "probability"))
    # A run keeps the probability of the label and of the best guess. The other classes share the rest.
    rest = (1 - best - own * (given != predicted)).clip(0)
    probabilities = np.repeat(np.minimum(rest / max(classes - 2, 1), best * 0.99)[:, None], classes, axis=1)
    probabilities[np.arange(len(given)), given] = own
    probabilities[np.arange(len(given)), predicted] = best
    flagged = find_label_issues(
        given,
        probabilities,
        filter_by="confident_learning",
        return_indices_ranked_by="normalized_margin",
        n_jobs=1,
    )
    rows = predictions.take(flagged).select(["id", "label", "predicted", "probability", "label_probability"])
    return rows.rename_columns({"predicted": "suggested"}).append_column("rank", pa.array(np.arange(len(rows)) + 1))
