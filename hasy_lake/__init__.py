"""A data lake for handwriting. What this module exports is stable; its submodules are internal."""

from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from hasy_lake.errors import LakeError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from hasy_lake.api import OpenLake
    from hasy_lake.models.predict import Model

__all__ = ["LakeError", "load_arrays", "load_model", "open_lake"]


def open_lake(where: str | PathLike[str] = "params.yaml", *, spark: "SparkSession | None" = None) -> "OpenLake":
    """Open a lake by its params file, or read-only by its folder or `s3://` URI. `spark` is a session of your own."""
    from hasy_lake.api import OpenLake

    return OpenLake.at(fspath(where), spark)


def load_model(path_or_repo: str | PathLike[str], *, revision: str | None = None) -> "Model":
    """Load a trained model, by the `--out` of its training or by `USER/NAME` on the Hub."""
    from hasy_lake.models.classifier import Classifier
    from hasy_lake.models.predict import Model
    from hasy_lake.models.runs import open_run

    return Model(Classifier.of(open_run(fspath(path_or_repo), revision)))


def load_arrays(
    path_or_repo: str | PathLike[str],
    config: str | None = None,
    split: str = "train",
    *,
    revision: str | None = None,
    return_ids: bool = False,
    return_names: bool = False,
) -> tuple[Any, ...]:
    """Return the images (rows x height x width) and labels of a published dataset, in `load_dataset`'s order.

    `path_or_repo` is a folder, an `s3://` URI, or `USER/NAME` on the Hub, where `revision` picks a tag, branch or
    commit. `config` defaults as in `load_dataset`. `split` may join several: `train+test`.
    `return_ids` adds an array of the rows' ids, and `return_names` a list of the name of each label.
    """
    # These are imported here, because every command and every Spark task imports this module.
    from hasy_lake.releases import arrays, locate

    version = locate.folder_or_hub(fspath(path_or_repo), revision)
    rows = arrays.load(version, config, split, ["id"] if return_ids else [])
    result: list[Any] = [rows.images, rows.labels]
    if return_ids:
        result.append(rows.columns["id"].to_numpy())
    if return_names:
        result.append(version.summary.names)
    return tuple(result)
