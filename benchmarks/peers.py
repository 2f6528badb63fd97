"""Other ways from the HASY archive to gray, labelled Parquet.

python -m benchmarks.peers script|imagefolder|binaryfile ARCHIVE FOLDER
"""

import bz2
import csv
import io
import os
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np


def gray_png(data: bytes) -> bytes:
    return cv2.imencode(".png", cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_GRAYSCALE))[1].tobytes()


def script(archive: Path, folder: Path) -> None:
    """Do what a careful user of `datasets` would: stream the tar, `map` in two processes, and call `to_parquet`."""
    import datasets

    files = {}
    with bz2.open(archive) as stream, tarfile.open(fileobj=stream) as tar:
        for info in tar:
            if info.name.endswith((".png", "hasy-data-labels.csv", "symbols.csv")):
                files[info.name] = tar.extractfile(info).read()
    names = [row["latex"] for row in csv.DictReader(io.StringIO(files["symbols.csv"].decode()))]
    rows = list(csv.DictReader(io.StringIO(files["hasy-data-labels.csv"].decode())))
    index = {name: number for number, name in enumerate(names)}
    data = datasets.Dataset.from_dict(
        {"image": [files[row["path"]] for row in rows], "label": [index[row["latex"]] for row in rows]}
    )
    data = data.map(lambda batch: {"image": list(map(gray_png, batch["image"]))}, batched=True, num_proc=2)
    features = datasets.Features({"image": datasets.Image(), "label": datasets.ClassLabel(names=names)})
    data.cast(features).to_parquet(folder / "out.parquet")


def unpack(archive: Path, folder: Path) -> list[dict[str, str]]:
    """Unpack the archive into `folder`, and return the rows of its table of labels."""
    subprocess.run(["tar", "-xjf", archive, "-C", folder], check=True)
    return list(csv.DictReader((folder / "hasy-data-labels.csv").read_text().splitlines()))


def imagefolder(archive: Path, folder: Path) -> None:
    """Unpack the archive, and read it with the `imagefolder` loader of `datasets`."""
    import datasets

    rows = [(Path(row["path"]).name, row["latex"]) for row in unpack(archive, folder)]
    with (folder / "hasy-data/metadata.csv").open("w") as file:
        csv.writer(file).writerows([("file_name", "label"), *rows])
    data = datasets.load_dataset("imagefolder", data_dir=str(folder / "hasy-data"), split="train")
    data = data.map(lambda batch: {"image": [i.convert("L") for i in batch["image"]]}, batched=True, num_proc=2)
    data.class_encode_column("label").to_parquet(folder / "out.parquet")


def binaryfile(archive: Path, folder: Path) -> None:
    """Unpack the archive, and read it with Apache Spark's `binaryFile` source."""
    import pandas as pd
    from pyspark.sql import SparkSession
    from pyspark.sql import functions as F

    os.environ["PYSPARK_PYTHON"] = sys.executable
    labels = pd.DataFrame(unpack(archive, folder))[["path", "latex"]]
    spark = SparkSession.builder.config("spark.ui.enabled", "false").getOrCreate()

    @F.pandas_udf("binary")
    def gray(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        return (batch.map(gray_png) for batch in batches)

    files: Any = spark.read.format("binaryFile").load(str(folder / "hasy-data"))
    images = files.select(F.regexp_extract("path", "hasy-data/[^/]+$", 0).alias("path"), gray("content").alias("image"))
    images.join(F.broadcast(spark.createDataFrame(labels)), "path").write.parquet(str(folder / "out.parquet"))


PEERS = {peer.__name__: peer for peer in (script, imagefolder, binaryfile)}

if __name__ == "__main__":
    PEERS[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
