import io

import numpy as np
import pytest
from datasets import Array2D, ClassLabel, Dataset, Features, Image

from hasy_lake.errors import LakeError
from tests.support.files import encoded, noise
from tests.support.reading import pixels, read


def shard(images, labels):
    features = Features({"image": Image(), "label": ClassLabel(names=["NA", "\\,"])})
    file = io.BytesIO()
    rows = {"image": [{"bytes": encoded(image), "path": None} for image in images], "label": labels}
    Dataset.from_dict(rows, features).to_parquet(file)
    return file.getvalue()


@pytest.mark.parametrize("sets", [{}, {"train": {"images": "train-*"}, "test": {"images": "test-*"}}])
def test_a_hub_dataset_keeps_its_images_class_names_and_splits(tmp_path, sets):
    images = noise(4)
    members = {
        "data/test-00000-of-00001.parquet": shard(images[:1], [1]),
        "data/train-00000-of-00002.parquet": shard(images[1:2], [0]),
        "data/train-00001-of-00002.parquet": shard(images[2:], [1, -1]),
        "README.md": "# Card",
    }
    assembly = read(tmp_path, members, format="parquet", sets=sets)
    assert [(s.label, s.split) for s in assembly.kept] == [("\\,", "test"), ("NA", "train"), ("\\,", "train")]
    assert np.array_equal([pixels(sample) for sample in assembly.kept], images[:3])
    assert [sample.reason for sample in assembly.rejected] == ["it has no label"]


def test_a_cut_file_and_a_missing_column_are_named(tmp_path):
    data = shard(noise(1), [0])
    with pytest.raises(LakeError, match="not a whole Parquet"):
        read(tmp_path, {"a.parquet": data[:-9]}, format="parquet")
    with pytest.raises(LakeError, match="image, label, with no label"):
        read(tmp_path, {"a.parquet": data}, format="parquet", label_column="kind")


def test_an_array2d_column_is_read_as_pixels(tmp_path):
    images = noise(2, 5)[:, :3]
    features = Features({"image": Array2D((3, 5), "uint8"), "label": ClassLabel(names=["a", "b"])})
    file = io.BytesIO()
    Dataset.from_dict({"image": images.tolist(), "label": [1, 0]}, features).to_parquet(file)
    kept = read(tmp_path, {"a.parquet": file.getvalue()}, format="parquet").kept
    assert np.array_equal([pixels(sample) for sample in kept], images) and [s.label for s in kept] == ["b", "a"]
