"""A data lake for handwriting. What this module exports is stable; its submodules are internal."""

from os import PathLike, fspath
from typing import TYPE_CHECKING

from hasy_lake.errors import LakeError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

__all__ = ["LakeError", "load_arrays"]


def load_arrays(
    path_or_repo: str | PathLike[str], config: str | None = None, split: str = "train", *, revision: str | None = None
) -> "tuple[NDArray[np.uint8], NDArray[np.int64]]":
    """The images (rows x height x width) and labels of a published dataset, in `load_dataset`'s order.

    `path_or_repo` is a folder, an `s3://` URI, or `USER/NAME` on the Hub, where `revision` picks a tag, branch or
    commit. `config` defaults as in `load_dataset`. `split` may join several: `train+test`.
    """
    # Imported here, because every command and every Spark task imports this module.
    from hasy_lake.releases import arrays, locate

    rows = arrays.load(locate.folder_or_hub(fspath(path_or_repo), revision), config, split)
    return rows.images, rows.labels
