"""The rows of a dataset that meet a typed condition."""

import numpy as np
import pyarrow as pa
from natsort import natsorted

from hasy_lake.errors import LakeError
from hasy_lake.views.browsing.dataset import Mask, OpenDataset


def meeting(dataset: OpenDataset, where: str) -> Mask:
    """Mark the rows that meet a condition, by the evaluator that a `where` in the params has."""
    from hasy_lake.sql.conditions import Condition, UnknownColumn  # The parser is slow to import.

    table = dataset.columns
    try:
        condition = Condition(where, table.schema)
        if condition.type.name != "boolean":
            raise LakeError(f"the condition gives {condition.type}, and not true or false", "Write a comparison.")
        if "id" in condition.columns:
            return np.array(condition.evaluate(table), bool)
        # The evaluator takes a row at a time, so it gets one row for each distinct set of the values that it reads.
        kinds = np.zeros(len(table), np.int64)
        for codes, values in map(dataset.codes, condition.columns):
            kinds = pa.array(kinds * len(values) + codes).dictionary_encode().indices.to_numpy().astype(np.int64)
        examples = np.empty(kinds.max() + 1, np.int64)
        examples[kinds] = np.arange(len(table))
        return np.array(condition.evaluate(table.select(["id", *condition.columns]).take(examples)), bool)[kinds]
    except UnknownColumn as error:
        raise LakeError(str(error), f"The columns are {', '.join(natsorted(table.column_names))}.") from None
    except ValueError as error:
        raise LakeError(str(error), "Correct the condition.") from None
