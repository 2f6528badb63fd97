"""A lake, from Python. `hasy-lake sql` and `hasy-lake build` call the same functions."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from hasy_lake.engine.session import Engine
from hasy_lake.errors import LakeError, blame
from hasy_lake.lake.inventory import Inventory
from hasy_lake.lake.paths import Lake
from hasy_lake.params import load_params
from hasy_lake.storage import Location

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame, SparkSession


class OpenLake:
    """What `hasy_lake.open_lake` returns. Each call sees the tables as their manifests have them at that moment."""

    def __init__(
        self, lake: Lake, params: Path | None = None, spark: "SparkSession | None" = None, master: str | None = None
    ) -> None:
        self._lake, self._params, self._spark, self._master = lake, params, spark, master

    @classmethod
    def at(cls, where: str, spark: "SparkSession | None") -> Self:
        place = Location.parse(where)
        if not (place.bucket or place.exists()):
            raise LakeError("there is no such file or folder", "Name a params.yaml, or a lake's folder.", where)
        if place.bucket or (place.size() is None and not (place / "params.yaml").exists()):
            return cls(Lake(place), None, spark)
        params = Path(place.path) if place.size() is not None else Path(place.path, "params.yaml")
        with blame(file=str(params)):
            return cls(Lake(Location.parse(load_params(params).lake, params.parent)), params, spark)

    def build(self, *datasets: str | Sequence[str]) -> None:
        """Bring these datasets, or all, up to date."""
        from hasy_lake.pipeline import runner
        from hasy_lake.pipeline.project import Project
        from hasy_lake.steps import graph_of

        if self._params is None:
            raise LakeError("a lake that was opened by its folder is only read", "Open its params.yaml to build.")
        names = [name for each in datasets for name in ([each] if isinstance(each, str) else each)]
        graph = graph_of(Project.load(self._params))
        runner.run(graph, graph.to_build(names), spark=self._spark)

    def tables(self) -> list[str]:
        return Inventory(self._lake).names

    def files(self, name: str) -> list[str]:
        """A table's Parquet files, for pandas, DuckDB or Polars. A dataset's split is the start of each file's name."""
        return list(map(str, Inventory(self._lake).open(name).files))

    def table(self, name: str) -> "DataFrame":
        listed = Inventory(self._lake).open(name)
        from hasy_lake.views import sql

        return sql.table(self._session(), listed)

    def sql(self, query: str) -> "DataFrame":
        from hasy_lake.views import sql

        return sql.query(self._session(), Inventory(self._lake), query)

    def _answer(self, query: str, most: int | None) -> "pa.Table":
        from hasy_lake.views import sql

        with self._engine, self._engine.explaining():
            return sql.answer(self.sql(query), query, most)

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self._lake, self._master, self._spark)

    def _session(self) -> "SparkSession":
        with self._engine.explaining():
            if not self._engine.is_embedded:  # A build then shares it, and does not stop it.
                self._spark = self._engine.spark
            return self._engine.spark

    def __repr__(self) -> str:
        return f"<lake at {self._lake.root}>"
