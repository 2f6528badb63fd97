"""The work of `guess`, in rounds of tasks. The driver holds only counts of classes, and no pixels or features.

The tasks of each round leave drafts in the table's folder for the next. The commit lists none, so they are swept away.
"""

import logging
from collections import Counter
from functools import partial

import numpy as np
from pyspark.sql import SparkSession

from hasy_lake.audit.doubt import Classes
from hasy_lake.catalog.resolve import Dataset
from hasy_lake.engine import tasks
from hasy_lake.errors import LakeError
from hasy_lake.imaging.recipes import Recipe
from hasy_lake.lake.manifest import Contents
from hasy_lake.lake.rows import DatasetRows
from hasy_lake.lake.summaries import GuessSummary, Judge
from hasy_lake.lake.table import Table
from hasy_lake.models.finished import Finished
from hasy_lake.models.network import NetworkFile
from hasy_lake.models.runs import ImageForm, RunSummary, SavedModel
from hasy_lake.steps.guess import judging, running
from hasy_lake.steps.guess.drafts import Drafts, Written

log = logging.getLogger(__name__)


def guess(
    spark: SparkSession,
    rows: DatasetRows,
    dataset: Dataset,
    model: Finished,
    is_own: bool,
    network: NetworkFile | None,
    table: Table[GuessSummary],
) -> Contents:
    """Write a model's guesses for a dataset's rows into `table`, and return the contents for its manifest.

    With a `network`, every row of a class that it knows is judged. Without one, only the model's test rows are, by
    their saved predictions.
    """
    run, _ = SavedModel(model.location).first()
    outputs, classes = _shared_classes(run.summary, rows.names)
    drafts = Drafts(table, dataset.name)
    numbers = [number for number, shard in enumerate(rows.splits.manifest.shards) if shard.rows]
    recipe = None if is_own else _conversion(run.summary.inputs, dataset)
    shard_rows = np.array(tasks.arrays(spark, numbers, partial(running.count_classes, rows)))
    is_known = np.isin(np.arange(classes.count), classes.known)
    if not (voting_rows := shard_rows * is_known).any():
        cause = f"`{dataset.name}` has no row of a class that the model knows"
        raise LakeError(cause, "Name a model of the same classes.", str(model.location))

    guessed: list[running.Guessed] = []
    kept = []
    if network:
        copy = drafts.copy_of_run(run, network)
        runner = running.Runner(rows, dataset.spec.ink, recipe, copy, network, outputs, classes, is_own, drafts)
        earlier_rows = voting_rows.cumsum(axis=0) - voting_rows
        items = list(zip(numbers, earlier_rows, strict=True))
        guessed = tasks.for_each(spark, items, partial(runner.run_shard, voting_rows.sum(axis=0)), running.Guessed)
        voters = [each.voters for each in guessed]
        [panel] = tasks.for_each(spark, [voters], partial(judging.gather_voters, drafts), judging.Panel)
        weighed = tasks.for_each(spark, guessed, partial(judging.by_vote, drafts, classes, panel), judging.Weighed)
        kept = [*(each.features for each in guessed), panel.projection]
    else:
        if run.manifest.files:
            log.warning("%s has no ONNX file and Keras is not installed, so only its test rows are judged.", model.name)
        by_predictions = partial(judging.by_predictions, drafts, classes, rows, drafts.copy_of(model.predictions))
        weighed = tasks.for_each(spark, numbers, by_predictions, judging.Weighed)

    judged = sum((each.judged for each in weighed), Counter[int]())
    confused = sum((each.confused for each in weighed), Counter[int]())
    shares = {pair: count / judged[pair // classes.count] for pair, count in confused.items()}
    finished = tasks.for_each(spark, weighed, partial(judging.finish, drafts, classes, shares), Written)

    new_rows = sum(each.new_rows for each in guessed)
    judge = Judge(
        dataset=model.metrics["dataset"],
        is_own=is_own,
        accuracy=model.metrics["accuracy"],
        test_rows=model.metrics["rows"],
        new_rows=new_rows,
        agreement=sum(each.agreed for each in guessed) / new_rows if new_rows else None,
        runs_network=network is not None,
        classes=len(classes.known),
        unknown_classes=[rows.names[label] for label in np.flatnonzero(shard_rows.any(axis=0) & ~is_known)],
    )
    summary = GuessSummary(
        model=model.name,
        judge=judge,
        rows=rows.total,
        judged=judged.total(),
        doubted=confused.total(),
        network=network and network.sha256,
        is_converted=recipe is not None,
    )
    return Contents(summary, [*(each.shard for each in finished), *kept])


def _shared_classes(model: RunSummary, names: list[str]) -> tuple[list[int], Classes]:
    """Match a model's classes with a dataset's by name. Return the outputs that have a match, and their classes."""
    labels = {name: label for label, name in enumerate(names)}
    shared = {output: labels[name] for output, name in enumerate(model.outputs) if name in labels}
    named_groups = ([model.names[label] for label in group] for group in model.look_alikes or [])
    groups = ([labels[name] for name in group if name in labels] for group in named_groups)
    return list(shared), Classes(len(names), list(shared.values()), [group for group in groups if len(group) > 1])


def _conversion(inputs: ImageForm, dataset: Dataset) -> Recipe | None:
    """Return the recipe that brings a dataset's images to the form that a model takes, or None if they have it."""
    recipe, spec = Recipe(inputs.recipe, inputs.size, inputs.ink, inputs.fit_ink), dataset.spec
    is_alike = (spec.size, spec.ink) == (inputs.size, inputs.ink) and (spec.recipe == "center" or not recipe.crops)
    return None if is_alike else recipe
