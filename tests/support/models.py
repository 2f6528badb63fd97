"""A saved model that takes no Keras to make or to run."""

import io

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from sklearn.linear_model import LogisticRegression

from hasy_lake.catalog.entries import About
from hasy_lake.lake.manifest import Contents
from hasy_lake.models.runs import ImageForm, RunSummary, Trained, TrainedOn, run_at
from hasy_lake.storage import Location
from tests.support.lakes import real_digits

SIZE = 8


def linear_model(folder, rows=1000):
    """Save a logistic regression on the last `rows` of the real digits as a run, with the labels d0 to d9."""
    images, labels = (each[-rows:] for each in real_digits())
    fitted = LogisticRegression(max_iter=200).fit(images.reshape(rows, -1) / 255, labels)
    nodes = [
        helper.make_node("Cast", ["images"], ["values"], to=TensorProto.FLOAT),
        helper.make_node("Flatten", ["values"], ["features"]),
        helper.make_node("Gemm", ["features", "weights", "bias"], ["logits"]),
    ]
    weights = {"weights": fitted.coef_.T / 255, "bias": fitted.intercept_}
    graph = helper.make_graph(
        nodes,
        "linear",
        [helper.make_tensor_value_info("images", TensorProto.UINT8, ["batch", SIZE, SIZE])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", None]) for name in ("logits", "features")],
        [numpy_helper.from_array(values.astype(np.float32), name) for name, values in weights.items()],
    )
    network = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 15)])
    summary = RunSummary(
        model="linear",
        inputs=ImageForm(size=SIZE, ink="light", recipe="resize", source_inks=["light"]),
        names=[f"d{digit}" for digit in range(10)],
        classes=list(range(10)),
        trained=Trained(device="", backend=""),
        trained_on=[TrainedOn(name="digits", digest="", config=None, sources={"digits": About(title="digits")})],
    )
    np.savez(seen := io.BytesIO(), hashes=np.array([], "S20"))
    table = run_at(Location(str(folder)))
    files = table.attach(network.SerializeToString(), "model", ".onnx") | table.attach(seen.getvalue(), "seen", ".npz")
    table.commit(Contents(summary, files=files))
