"""How many planted shifts of a transcription the audit finds as misfits, and how many right lines it takes for ones.

python -m benchmarks.shifts LAKE DATASET...    (each a built dataset of texts from one source)

Each page is spoilt in turn, while the other pages stay right. Lines without a page are taken 20 at a time.
"""

import sys

import numpy as np
import pandas as pd
import pyarrow as pa

from hasy_lake.audit import misfits
from hasy_lake.lake.paths import Lake
from hasy_lake.pipeline import results
from hasy_lake.storage import Location

LOOSE_LINES = 20
STARTS = {"whole page": 0.0, "second half": 0.5}
"""How far down its page a shift starts. The texts from there on move by one line, once up and once down."""


def measured(lines: pd.DataFrame) -> dict[str, str]:
    """Return the figures of one source, whose lines are in reading order."""
    alarms = set(misfits.among(lines).index)
    pages = lines["page"].fillna(pd.Series(lines.index // LOOSE_LINES).astype(str))
    figures = {"lines": f"{len(lines):,}", "misfits as released": f"{len(alarms)} ({len(alarms) / len(lines):.1%})"}
    for name, start in STARTS.items():
        trials = []
        for page in lines.groupby(pages).indices.values():
            places = page[int(start * len(page)) :]
            for distance in (1, -1) if len(page) >= misfits.FEWEST_LINES else ():
                lengths = lines["length"].to_numpy().copy()
                lengths[places] = np.roll(lengths[places], distance)
                # A line that was a misfit before is no sign of the shift.
                found = set(misfits.among(lines.assign(length=lengths)).index) - alarms
                trials.append((len(places), len(found.intersection(places)), len(found.difference(places))))
        moved, hit, beside = np.transpose(trials)
        figures[f"{name}: shifts found"] = f"{np.count_nonzero(hit)} of {len(trials)}"
        figures[f"{name}: lines found"] = f"{hit.sum() / moved.sum():.0%}"
        figures[f"{name}: right lines taken along, for each shift"] = f"{beside.mean():.1f}"
    return figures


def lines_of(lake: Lake, dataset: str) -> pd.DataFrame:
    rows = results.rows_of(lake, dataset)
    measures = pa.concat_tables(misfits.measure(rows, number) for number in rows.shards)
    return misfits.in_reading_order(measures.to_pandas()).reset_index(drop=True)


if __name__ == "__main__":
    lake = Lake(Location.parse(sys.argv[1]))
    print(pd.DataFrame({dataset: measured(lines_of(lake, dataset)) for dataset in sys.argv[2:]}).to_string())
