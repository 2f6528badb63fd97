"""Whether HASY-plus's new rows can be told from HASY's by their pen or their size.

python -m benchmarks.drawing LAKE
"""

import sys

import numpy as np
from sklearn.metrics import roc_auc_score

import hasy_lake
from hasy_lake.imaging.framing.pieces import stroke_width

if __name__ == "__main__":
    images, _, ids = hasy_lake.load_arrays(f"{sys.argv[1]}/published/hasy-plus", split="train+test", return_ids=True)
    inked, is_new = images < 128, np.char.startswith(np.asarray(ids, str), "detexify/")
    spans = [32 - line.argmax(axis=1) - line[:, ::-1].argmax(axis=1) for line in (inked.any(axis=1), inked.any(axis=2))]
    measures = {"Pen width": np.array(list(map(stroke_width, inked))), "Longer side of the ink": np.maximum(*spans)}
    print("| In pixels: 1st percentile, median, 99th | HASY | New | Area under the ROC curve |\n|---|---|---|--:|")
    for name, values in measures.items():
        old, new = (
            ", ".join(f"{v:.3g}" for v in np.percentile(values[rows], [1, 50, 99])) for rows in (~is_new, is_new)
        )
        print(f"| {name} | {old} | {new} | {roc_auc_score(is_new, values):.2f} |")
