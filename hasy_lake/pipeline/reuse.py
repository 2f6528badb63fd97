"""Skipping the tasks that an earlier build has done already.

A task is plain data that holds all that its work is given, with each input named by its SHA-256. Its key is a digest
of that data and of the step's code and libraries. A table keeps each task's result under its key, and a later build
takes that result if it has a task with the same key and the result's files are whole. So a build gives the same bytes
whatever was built before.
"""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import pyarrow as pa
from pydantic import BaseModel, ValidationError
from pydantic_core import to_jsonable_python

from hasy_lake.lake.manifest import ListedPath, Provenance, Shard, digest
from hasy_lake.lake.table import Table


class TaskResult(BaseModel):
    """The files that a task has written to the step's table. A subclass adds whatever else the task found."""

    shards: list[Shard] = []
    files: dict[ListedPath, str] = {}
    """The SHA-256 of each file that is not a shard, by path."""


Task = TypeVar("Task")
Result = TypeVar("Result", bound=TaskResult)


class Reuse:
    """The results of one run of a step, some of which come from the version of the table that it replaces."""

    def __init__(self, table: Table[Any], provenance: Provenance) -> None:
        self._table = table
        self._code = [provenance.code, provenance.libraries]
        self._earlier = table.task_results()
        self.to_keep: dict[str, str] = {}
        """The result of each of this run's tasks as JSON, by key. The step commits these with its table."""

    def results(
        self, tasks: Sequence[Task], run: Callable[[list[Task]], Sequence[Result]], kind: type[Result]
    ) -> list[Result]:
        """Return the result of each task. `run` is given the tasks that are not done, and returns theirs in order.

        Nothing but the task may bear on its result: `run` adds only the places to read from and to write to.
        """
        keys = [digest([self._code, kind.__name__, to_jsonable_python(task, fallback=_plain)]) for task in tasks]
        texts = self._whole_results(keys, kind)
        undone = {key: task for key, task in zip(keys, tasks, strict=True) if key not in texts}
        if undone:
            texts |= zip(undone, map(_as_text, run(list(undone.values()))), strict=True)
        self.to_keep |= {key: texts[key] for key in keys}
        # New results are read back from their text too, so that nothing can tell them from the reused ones.
        return [kind.model_validate_json(texts[key]) for key in keys]

    def _whole_results(self, keys: Sequence[str], kind: type[TaskResult]) -> dict[str, str]:
        """Return the earlier results with these keys, except those whose files are missing or damaged."""
        found: dict[str, TaskResult] = {}
        for key in self._earlier.keys() & keys:
            with suppress(ValidationError):
                found[key] = kind.model_validate_json(self._earlier[key])
        shards = [shard for result in found.values() for shard in result.shards]
        files = {path: hashed for result in found.values() for path, hashed in result.files.items()}
        whole = self._table.whole_among(shards, files)
        return {
            key: self._earlier[key]
            for key, result in found.items()
            if whole.issuperset([*result.files, *(shard.path for shard in result.shards)])
        }


def _plain(value: pa.Schema | pa.Array) -> object:
    """Describe the two kinds of Arrow object that a task may hold, in values that JSON has."""
    if isinstance(value, pa.Schema):
        return value.serialize().to_pybytes().hex()
    return [str(value.type), value.to_pylist()]


def _as_text(result: TaskResult) -> str:
    """Write a result as JSON. Sets and mappings are sorted, since their order may differ from process to process."""
    return json.dumps(result.model_dump(), sort_keys=True, default=sorted, separators=(",", ":"))
