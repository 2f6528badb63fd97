"""What a model makes of a drawing or a photo."""

from typing import Any

import numpy as np

from hasy_lake.errors import LakeError
from hasy_lake.imaging.gray import BadSample
from hasy_lake.models.predict import Model
from hasy_lake.models.preprocessing import Preprocessor
from hasy_lake.records.encoded import Encoded
from hasy_lake.views.browsing.cards import cards, picture
from hasy_lake.views.browsing.explorer import Explorer

GUESSES = 5


def reading_of(explorer: Explorer, model: str, sample: Encoded) -> dict[str, Any]:
    """Return the image that a model is given for a sample, and its guesses, each with an example from the dataset.

    A sample that seems to hold several symbols also gets the first guess for each of them, in reading order.
    """
    classifier = explorer.classifier(model)
    preprocessor = Preprocessor.for_inputs(classifier.summary.inputs)
    try:
        prepared = preprocessor.prepare(sample)
    except BadSample as error:
        raise LakeError(f"it cannot be read: {error}", "Give a photo or a scan, such as a JPEG or a PNG.") from None
    [probabilities] = classifier.probabilities(prepared.pixels[None])
    outputs = classifier.summary.outputs
    guesses = [
        {
            "name": outputs[output],
            "probability": float(probabilities[output]),
            "example": _example(explorer, outputs[output]),
        }
        for output in np.argsort(-probabilities)[:GUESSES]
    ]
    symbols = []
    if not preprocessor.framing.is_one_symbol(prepared.parts, outputs, probabilities):
        symbols = [name for _, [(name, _)] in Model(classifier).predict_each(sample, top=1)]
    seen = prepared.pixels if classifier.summary.inputs.ink == explorer.dataset.ink else ~prepared.pixels
    return {"image": picture(seen), "guesses": guesses, "symbols": symbols, "warning": prepared.warning}


def _example(explorer: Explorer, name: str) -> str | None:
    """Return the image of a class's most usual row, or of any row if no model has judged them."""
    dataset = explorer.dataset
    if name not in dataset.names:
        return None
    rows = dataset.shuffled[dataset.labels[dataset.shuffled] == dataset.names.index(name)]
    if "unusual" in dataset.columns.column_names and dataset.judgement is not None:
        rows = rows[np.argsort(dataset.judgement["unusual"].take(rows).fill_null(2).to_numpy())]
    return cards(dataset, [int(rows[0])])[0]["image"] if len(rows) else None
