"""The questions that the page may ask. Each is a class that has the fields of its JSON, and answers itself."""

import base64
import json
from concurrent.futures import wait
from typing import Annotated, Any, Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import Base64Bytes, BaseModel, ConfigDict, Field, FiniteFloat, NonNegativeInt

from hasy_lake.audit import judging
from hasy_lake.audit.decisions import Decision
from hasy_lake.browser.session import Session
from hasy_lake.errors import LakeError
from hasy_lake.records.encoded import Encoded
from hasy_lake.views import explain
from hasy_lake.views.browsing import answers, cards, cutting, points
from hasy_lake.views.browsing.corrections_files import CorrectionsFiles
from hasy_lake.views.browsing.dataset import datasets_in, revision_of
from hasy_lake.views.browsing.explorer import Explorer, marker_of
from hasy_lake.views.browsing.filters import Filter, Matches, Sort, sorts_of

SIMILAR = 18
INDEXED_UNASKED = 20_000
"""Without a model, the images of a larger dataset are indexed only when the user asks, since that takes minutes."""


class Rebuilt(LakeError):
    """A question is about an earlier build, in which its positions meant other rows."""


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")

    def answer(self, session: Session) -> Any:
        raise NotImplementedError


class Changes(Question):
    """The page asks this every few seconds, to notice a build or a decision that was made elsewhere."""

    dataset: str

    def answer(self, session: Session) -> Any:
        datasets = datasets_in(session.lake)
        known = self.dataset in datasets
        return {
            "datasets": datasets,
            "revision": revision_of(session.lake, self.dataset) if known else "",
            "decisions": marker_of(session.corrections_of(self.dataset)) if known else "",
            "seconds": 15 if session.lake.root.bucket else 2,
            "build_command": session.command("build"),
        }


class Description(Question):
    dataset: str

    def answer(self, session: Session) -> Any:
        _, explorer = session.refreshed(self.dataset)
        dataset = explorer.dataset
        commands = {word: session.command(word, dataset.name) for word in ("build", "audit", "guess", "embed")}
        # Without --fold, a dataset with ten folds would be trained ten times.
        fold = ["--fold", "1"] if dataset.table["fold"].null_count < len(dataset) else []
        commands["train"] = session.command("train", dataset.name, *fold)
        commands["baseline"] = session.command("train", dataset.name, *fold, "--model", "knn-3")
        # The default perplexity takes more images than a small dataset has.
        if (perplexity := (len(dataset.codes("duplicate_group")[1]) - 1) // 3) < 70:
            commands["embed"] = session.command("embed", dataset.name, "--perplexity", str(max(2, perplexity // 2)))
        return {
            "name": dataset.name,
            "build": dataset.build,
            "rows": len(dataset),
            "ink": dataset.ink,
            "classes": cards.classes_of(dataset),
            "lines": dataset.lines and dataset.lines.tile(),
            "sorts": sorts_of(dataset),
            "columns": dataset.columns.column_names,
            "findings": list(dataset.findings),
            "caveat": judging.caveat(dataset.name, dataset.guesses[0].summary) if dataset.guesses else None,
            "is_published": dataset.published is not None,
            "corrections": str(explorer.corrections),
            "commands": commands,
        }


class AboutBuild(Question):
    """A question about one build of a dataset. It is refused if the server has opened another since."""

    dataset: str
    build: str

    def answer(self, session: Session) -> Any:
        explorer = self.open(session)
        if explorer.dataset.build != self.build:
            raise Rebuilt(f"`{self.dataset}` has been built anew", "The page shows the new rows in a moment.")
        if any(position >= len(explorer.dataset) for position in self.named_positions()):
            raise LakeError("the dataset has no row at such a position", "Load the page again.")
        return self.about(explorer, session)

    def open(self, session: Session) -> Explorer:
        return session.explorer(self.dataset)

    def named_positions(self) -> list[int]:
        return []

    def about(self, explorer: Explorer, session: Session) -> Any:
        raise NotImplementedError


class AboutRows(AboutBuild):
    positions: list[NonNegativeInt] = Field(max_length=5000)

    def named_positions(self) -> list[int]:
        return self.positions


class Rows(AboutBuild):
    filter: Filter
    sort: Sort

    def about(self, explorer: Explorer, session: Session) -> Any:
        matches = Matches(explorer, self.filter)
        return {"order": _packed(matches.in_order(self.sort), "<i4"), "counts": matches.counts()}


class Cards(AboutRows):
    models: list[str] = []

    def about(self, explorer: Explorer, session: Session) -> Any:
        return cards.cards(explorer.dataset, self.positions, list(map(explorer.model, self.models)))


class Row(AboutBuild):
    id: str

    def about(self, explorer: Explorer, session: Session) -> Any:
        return cards.details(explorer, explorer.dataset.position_of(self.id))


class Stages(AboutBuild):
    """A row as it was released, and with `everywhere` also as it is in each of the lake's datasets."""

    id: str
    everywhere: bool = False

    def about(self, explorer: Explorer, session: Session) -> Any:
        explorer.dataset.position_of(self.id)
        lake = session.lake
        stages = explain.explain(lake, self.id) if self.everywhere else [explain.as_released(lake, self.id)]
        return list(map(cards.stage_card, stages))


class AboutSample(AboutBuild):
    """A question about a photo, or else about strokes, which are lists of `[x, y]`."""

    photo: Base64Bytes | None = None
    strokes: list[list[tuple[FiniteFloat, FiniteFloat]]] = []

    @property
    def sample(self) -> Encoded:
        if self.photo is not None:
            return Encoded("image", self.photo, None, None)
        return Encoded("strokes", json.dumps(self.strokes).encode(), None, None)


class Reading(AboutSample):
    model: str

    def about(self, explorer: Explorer, session: Session) -> Any:
        from hasy_lake.views.browsing.reading import reading_of  # It imports ONNX Runtime.

        return reading_of(explorer, self.model, self.sample)


class Similar(AboutSample):
    """The rows most like the row `id`, or like a sample. The page asks again while the answer is `indexing`."""

    id: str = ""
    start: bool = False

    def about(self, explorer: Explorer, session: Session) -> Any:
        dataset, similar = explorer.dataset, explorer.similar
        if not (self.start or similar.model or len(dataset) <= INDEXED_UNASKED or session.is_indexing(explorer)):
            return {"state": "unindexed"}
        if wait([index := session.index(explorer)], timeout=1).not_done:
            return {"state": "indexing"}
        index.result()
        ids = [
            id for id, _ in (similar.to_id(self.id, SIMILAR) if self.id else similar.to_sample(self.sample, SIMILAR))
        ]
        rows = cards.cards(dataset, dataset.positions_of(pa.array(ids, pa.string())).tolist())
        return {"state": "ready", "rows": rows, "model": similar.model and similar.model.name}


class Maps(AboutBuild):
    def about(self, explorer: Explorer, session: Session) -> Any:
        return {"maps": list(explorer.maps), "columns": points.colourable(explorer.dataset)}


class Points(AboutBuild):
    map: str

    def about(self, explorer: Explorer, session: Session) -> Any:
        positions, x, y = explorer.map(self.map).points
        return {"positions": _packed(positions, "<i4"), "x": _packed(x, "<f4"), "y": _packed(y, "<f4")}


class Colours(AboutBuild):
    map: str
    column: str

    def about(self, explorer: Explorer, session: Session) -> Any:
        if self.column not in points.colourable(explorer.dataset):
            raise LakeError(f"a map cannot be coloured by `{self.column}`", "Choose another column.")
        codes, legend = points.colouring(explorer.dataset, self.column, explorer.map(self.map).points[0])
        return {"codes": _packed(codes, "<u2"), **legend}


class Inks(AboutRows):
    def about(self, explorer: Explorer, session: Session) -> Any:
        explorer.dataset.target.require_classes("a map", self.dataset)
        return _packed(cards.map_inks(explorer.dataset, self.positions), "u1")


class Models(AboutBuild):
    def about(self, explorer: Explorer, session: Session) -> Any:
        return [
            {
                "name": model.name,
                "accuracy": model.accuracy(explorer.dataset),
                "rows": int(model.answered.sum()),
                "trained_on": model.trained_on,
                "is_network": model.is_network,
            }
            for model in explorer.models.values()
        ]


class Mistakes(AboutBuild):
    model: str

    def about(self, explorer: Explorer, session: Session) -> Any:
        return answers.hardest_classes(explorer.dataset, explorer.model(self.model))


class Differences(AboutBuild):
    model: str
    versus: str

    def about(self, explorer: Explorer, session: Session) -> Any:
        first, second = explorer.model(self.model), explorer.model(self.versus)
        by_winner = answers.differences(explorer.dataset, first, second)
        shuffled = explorer.dataset.shuffled
        return {"shared": int((first.answered & second.answered).sum())} | {
            winner: {"rows": int(mask.sum()), "examples": shuffled[mask[shuffled]][: answers.EXAMPLES].tolist()}
            for winner, mask in by_winner.items()
        }


class Decisions(AboutBuild):
    def about(self, explorer: Explorer, session: Session) -> Any:
        decided = explorer.decided()
        listed = [[position, decision._asdict()] for position, decision in decided.decisions.items()]
        return {"listed": listed, "misfits": decided.misfits}


class _Decision(BaseModel):
    action: Literal["keep", "relabel", "drop"]
    label: str = Field("", max_length=20_000)

    @property
    def stored(self) -> Decision:
        return Decision(self.action, self.label if self.action == "relabel" else "")


class Decide(AboutBuild):
    changes: list[tuple[NonNegativeInt, _Decision | None]]

    def open(self, session: Session) -> Explorer:
        return session.refreshed(self.dataset)[1]  # Nothing is written about rows that a build has replaced.

    def named_positions(self) -> list[int]:
        return [position for position, _ in self.changes]

    def about(self, explorer: Explorer, session: Session) -> Any:
        decisions = (each.stored if each else None for _, each in self.changes)
        changes = dict(zip(explorer.dataset.ids_at(self.named_positions()), decisions, strict=True))
        try:
            explorer.decision_file.change(changes)
        except OSError as error:
            fix = "Start `hasy-lake browse` with `--corrections DIR`, and name a folder that you can write to."
            raise LakeError(f"it cannot be written: {error.strerror}", fix, str(explorer.corrections)) from None
        return {}


class Params(AboutBuild):
    name: str
    filter: Filter
    selection: list[NonNegativeInt] = []
    credit: Annotated[str, Field(min_length=1)] | None = None

    def named_positions(self) -> list[int]:
        return self.selection

    def about(self, explorer: Explorer, session: Session) -> Any:
        if self.name in datasets_in(session.lake):
            raise LakeError(f"the lake has a dataset `{self.name}` already", "Choose another name.")
        cut = cutting.cut(explorer, self.filter, self.selection, self.credit, session.params.absolute().parent)
        return {
            "line": cut.as_yaml(self.name, session.params),
            "rows": cut.rows,
            "file": str(session.params),
            "command": session.command("build", self.name),
        }


class Appliers(AboutBuild):
    """The datasets that the params already make with this one's decisions, and the command that builds them."""

    def about(self, explorer: Explorer, session: Session) -> Any:
        names = CorrectionsFiles.named_in(session.params).applying(explorer.corrections)
        return {"names": names, "command": session.command("build", *names)}


class Prepare(AboutBuild):
    """The page asks this once it shows its first images, so that the first condition waits for no import."""

    def about(self, explorer: Explorer, session: Session) -> Any:
        explorer.meeting("leaked")
        return {}


QUESTIONS: dict[str, type[Question]] = {
    kind.__name__.lower(): kind
    for kind in (
        Changes, Description, Rows, Cards, Row, Stages, Reading, Similar, Maps, Points, Colours, Inks, Models, Mistakes,
        Differences, Decisions, Decide, Params, Appliers, Prepare,
    )
}  # fmt: skip
"""Each question, by the last part of its address."""


def _packed(values: NDArray[Any], kind: str) -> str:
    """Return an array's bytes in base64, which the page turns into a typed array far sooner than it parses a list."""
    return base64.b64encode(np.ascontiguousarray(values, kind).tobytes()).decode()
