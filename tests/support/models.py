"""A saved model that takes no Keras to make or to run."""

import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from onnx import TensorProto, helper, numpy_helper
from sklearn.linear_model import LogisticRegression

from hasy_lake import load_arrays
from hasy_lake.catalog.entries import About
from hasy_lake.lake.manifest import Contents
from hasy_lake.models.runs import ImageForm, RunSummary, Trained, TrainedOn, run_at
from hasy_lake.releases.version import Version
from hasy_lake.storage import Location
from tests.support.lakes import real_digits

SIZE = 8


def linear_model(folder, rows=1000):
    """Save a logistic regression on the last `rows` of the real digits as a run, with the labels d0 to d9."""
    images, labels = (each[-rows:] for each in real_digits())
    inputs = ImageForm(size=SIZE, ink="light", recipe="resize", source_inks=["light"])
    _save(folder, _fit(images, labels), inputs, [f"d{digit}" for digit in range(10)])


def linear_training(bench, dataset, baseline, name):
    """Put a logistic regression into the lake as a finished training, in the form of a `baseline` that is there."""
    version = Version.at(Location(str(bench.published(dataset))))
    images, labels = load_arrays(bench.published(dataset), split="train")
    fitted = _fit(images, labels)
    like, folder = (bench.folder / "lake/models" / each for each in (baseline, name))
    inputs = ImageForm.of(version).measured(images, version.summary.names, labels)
    _save(folder / "runs/default", fitted, inputs, version.summary.names)

    images, labels, ids = load_arrays(bench.published(dataset), split="test", return_ids=True)
    shares = fitted.predict_proba(images.reshape(len(images), -1) / 255)
    answers = {"id": ids, "label": labels, "predicted": shares.argmax(1), "probability": shares.max(1)}
    pq.write_table(pa.table(answers), folder / "predictions.parquet")
    scores = {"parameters": fitted.coef_.size, "accuracy": np.mean(answers["predicted"] == labels)}
    (folder / "metrics.json").write_text(json.dumps(json.loads((like / "metrics.json").read_text()) | scores))


def _fit(images, labels):
    return LogisticRegression(max_iter=200).fit(images.reshape(len(images), -1) / 255, labels)


def _save(folder, fitted, inputs, names):
    nodes = [
        helper.make_node("Cast", ["images"], ["values"], to=TensorProto.FLOAT),
        helper.make_node("Flatten", ["values"], ["features"]),
        helper.make_node("Gemm", ["features", "weights", "bias"], ["logits"]),
    ]
    weights = {"weights": fitted.coef_.T / 255, "bias": fitted.intercept_}
    graph = helper.make_graph(
        nodes,
        "linear",
        [helper.make_tensor_value_info("images", TensorProto.UINT8, ["batch", inputs.size, inputs.size])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", None]) for name in ("logits", "features")],
        [numpy_helper.from_array(values.astype(np.float32), name) for name, values in weights.items()],
    )
    network = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 15)])
    summary = RunSummary(
        model="linear",
        inputs=inputs,
        names=names,
        classes=fitted.classes_.tolist(),
        trained=Trained(device="", backend=""),
        trained_on=[TrainedOn(name="digits", digest="", config=None, sources={"digits": About(title="digits")})],
    )
    np.savez(seen := io.BytesIO(), hashes=np.array([], "S20"))
    table = run_at(Location(str(folder)))
    files = table.attach(network.SerializeToString(), "model", ".onnx") | table.attach(seen.getvalue(), "seen", ".npz")
    table.commit(Contents(summary, files=files))
