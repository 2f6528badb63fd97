"""The Python interface to a lake. `hasy-lake sql` and `hasy-lake build` call the same functions."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from hasy_lake.engine.session import Engine
from hasy_lake.errors import LakeError, blame
from hasy_lake.lake.inventory import Inventory
from hasy_lake.lake.paths import Lake
from hasy_lake.params import Frame, Ink, load_params
from hasy_lake.storage import Location

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    from pyspark.sql import DataFrame, SparkSession

    from hasy_lake.views.gallery import Gallery
    from hasy_lake.views.similar import Similar


class OpenLake:
    """A lake, as `hasy_lake.open_lake` returns it. Each call sees the tables as they are at that moment."""

    def __init__(
        self, lake: Lake, params: Path | None = None, spark: "SparkSession | None" = None, master: str | None = None
    ) -> None:
        self._lake = lake
        self._params = params
        self._spark = spark
        self._master = master
        self._indexes: dict[str, Similar] = {}

    @classmethod
    def at(cls, where: str, spark: "SparkSession | None") -> Self:
        """Open the lake that `where` names: a params file, a folder that holds one, or the lake's own folder or URI."""
        place = Location.parse(where)
        if not (place.bucket or place.exists()):
            raise LakeError("there is no such file or folder", "Name a params.yaml, or a lake's folder.", where)
        if place.bucket:
            return cls(Lake(place), None, spark)
        is_folder = place.size() is None
        if is_folder and not (place / "params.yaml").exists():
            return cls(Lake(place), None, spark)
        params = Path(place.path, "params.yaml") if is_folder else Path(place.path)
        with blame(file=str(params)):
            return cls(Lake(Location.parse(load_params(params).lake, params.parent)), params, spark)

    def build(self, *datasets: str | Sequence[str]) -> None:
        """Bring these datasets, or all, up to date."""
        from hasy_lake.pipeline import runner
        from hasy_lake.pipeline.project import Project
        from hasy_lake.steps import graph_of

        if self._params is None:
            raise LakeError("a lake that was opened by its folder is only read", "Open its params.yaml to build.")
        names: list[str] = []
        for argument in datasets:
            names += [argument] if isinstance(argument, str) else argument
        graph = graph_of(Project.load(self._params))
        runner.run(graph, graph.to_build(names), spark=self._spark)

    def tables(self) -> list[str]:
        """List the names that `table`, `files` and `sql` know."""
        return Inventory(self._lake).names

    def files(self, name: str) -> list[str]:
        """List a table's Parquet files, for pandas, DuckDB or Polars.

        In a dataset, a file's name starts with its split.
        """
        return list(map(str, Inventory(self._lake).open(name).files))

    def table(self, name: str) -> "DataFrame":
        """Return the current version of a table as a Spark DataFrame."""
        version = Inventory(self._lake).open(name)
        from hasy_lake.views import frames

        return frames.table(self._session(), version)

    def sql(self, query: str) -> "DataFrame":
        """Return the result of a Spark SQL query over the lake's tables. A statement that could write is refused."""
        from hasy_lake.views import sql

        return sql.query(self._session(), Inventory(self._lake), query)

    def show(self, rows: "str | DataFrame | pd.DataFrame | pa.Table", most: int = 100) -> "Gallery":
        """Return the first `most` rows of a query or a DataFrame, which a notebook draws with their pictures."""
        from hasy_lake.views import sql
        from hasy_lake.views.gallery import Gallery, first_rows

        if most < 1:
            raise LakeError(f"`most` is {most}", "Ask for one row or more.")
        # One row more than is shown tells whether there are further rows.
        if not isinstance(rows, str):
            return Gallery(first_rows(rows, most + 1), most)
        with self._engine.explaining():
            return Gallery(sql.answer(self.sql(rows), rows, most + 1), most)

    def similar(
        self, dataset: str, sample: Any, top: int = 10, *, ink: Ink | None = None, frame: Frame = "auto"
    ) -> list[tuple[str, float]]:
        """Return the ids of the `top` rows that are most like a row or a sample, with their distances, nearest first.

        `sample` is a row's id, and that row is then left out, or one sample of any kind that `predict` takes. The
        distance is that of the dataset's best model, or else the maps' fused distance. The first call indexes the
        dataset, and later calls use that index until the dataset or the lake's models change.
        """
        from hasy_lake.views.similar import Similar

        index = self._indexes.get(dataset)
        if index is None or not index.is_current():
            index = self._indexes[dataset] = Similar(self._lake, dataset)
        if not isinstance(sample, str) or (not index.has(sample) and os.path.lexists(sample)):
            return index.to_sample(sample, top, ink, frame)
        return index.to_id(sample, top)

    def _answer(self, query: str, most: int | None) -> "pa.Table":
        """Run a query for `hasy-lake sql`, and return its first `most` rows, or all of them."""
        from hasy_lake.views import sql

        with self._engine, self._engine.explaining():
            return sql.answer(self.sql(query), query, most)

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self._lake, self._master, self._spark, writes=False)

    def _session(self) -> "SparkSession":
        try:
            with self._engine.explaining():
                spark = self._engine.spark
        except BaseException:
            del self._engine  # It would raise the same error again, even after the user has mended the cause.
            raise
        if not self._engine.is_embedded:  # A later build then shares this session, and does not stop it.
            self._spark = spark
        return spark

    def __repr__(self) -> str:
        return f"<lake at {self._lake.root}>"
