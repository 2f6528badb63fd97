"""Every step of a project, joined by what they read and write. `build`, the jobs, plans and `status` are its views."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from hasy_lake.errors import LakeError
from hasy_lake.pipeline.freshness import Cause, causes, is_certain
from hasy_lake.pipeline.project import Project, pick
from hasy_lake.pipeline.step import AnyStep, Input


class Graph:
    """The steps of one project. Only the graph says which of them comes before which."""

    def __init__(self, project: Project, kinds: Iterable[type[AnyStep]]) -> None:
        self.project = project
        self.kinds = list(kinds)
        self.steps = [step for kind in self.kinds for step in kind.over(project)]
        self._writers = {step.writes(project.lake).location: step for step in self.steps}

    def writer(self, source: Input) -> AnyStep | None:
        """Return the step whose output holds this input, or None if no step makes it."""
        place = source.location
        while place and place.path and place not in self._writers:
            place = place.parent
        return self._writers.get(place)

    def before(self, step: AnyStep) -> list[AnyStep]:
        """List the steps that write what this step reads."""
        return [found for source in step.reads(self.project.lake).values() if (found := self.writer(source))]

    def before_all(self, steps: Sequence[AnyStep]) -> list[AnyStep]:
        """List the other steps that write what any of these steps reads."""
        return [earlier for step in steps for earlier in self.before(step) if earlier not in steps]

    def select(self, kind: str, names: Sequence[str] | None = None) -> list[AnyStep]:
        """Return the steps of one kind, for the named sources or datasets, or for all of them."""
        section = next(step_type.section for step_type in self.kinds if step_type.kind == kind)
        return pick(section, {step.name: step for step in self.steps if step.kind == kind}, names)

    def with_upstream(self, steps: Iterable[AnyStep]) -> list[AnyStep]:
        """Return these steps and all that they depend on, each after the steps whose outputs it reads."""
        edges: dict[AnyStep, list[AnyStep]] = {}
        waiting = list(steps)
        for step in waiting:
            if step not in edges:
                edges[step] = self.before(step)
                waiting += edges[step]
        return _in_order(edges)

    def waits_among(self, steps: Sequence[AnyStep]) -> dict[AnyStep, list[AnyStep]]:
        """For each of these steps, list the others that must end before it starts."""
        waits = {}
        for step in steps:
            inputs = self.before(step)
            waits[step] = [other for other in steps if other in inputs or step.follows(other)]
        _in_order(waits)
        return waits

    def status(self, steps: Iterable[AnyStep]) -> Iterator[tuple[AnyStep, list[Cause]]]:
        """Yield these steps and all that they depend on, each with the reasons why it is stale."""
        stale: set[AnyStep] = set()
        for step, earlier in self._with_preparations(steps):
            found = causes(step, self.project.lake)
            waits = [Cause("upstream", str(up)) for up in earlier if up in stale]
            if waits:  # Its inputs are about to be made, so what they hold now says nothing.
                found = [cause for cause in found if cause.kind not in ("input", "unreadable")] + waits
            if found:
                stale.add(step)
            yield step, found

    def _with_preparations(self, steps: Iterable[AnyStep]) -> Iterator[tuple[AnyStep, list[AnyStep]]]:
        """Yield what `with_upstream` does, and the steps that prepare those, each with the steps that it waits for."""
        for step in self.with_upstream(steps):
            preparations = step.prepared_by(self.project.lake)
            yield from ((preparation, self.before(preparation)) for preparation in preparations)
            yield step, [*self.before(step), *preparations]

    def stale(self, steps: Iterable[AnyStep]) -> list[AnyStep]:
        """List those of these steps, and of all that they depend on, that are certainly stale."""
        return [step for step, found in self.status(steps) if any(map(is_certain, found))]

    def to_build(self, names: Sequence[str] | None = None) -> list[AnyStep]:
        """List the steps that `build` runs for these datasets, or for all. It reads no source that they do not use."""
        datasets = pick("datasets", {name: name for name in self.project.datasets}, names)
        buildable = [step for step in self.steps if step.in_build]
        needed = self.with_upstream(step for step in buildable if step.section == "datasets" and step.name in datasets)
        subjects = {(step.section, step.name) for step in needed}

        def is_wanted(step: AnyStep) -> bool:
            return (step.section, step.name) in subjects or (not names and step.section != "sources")

        return self.with_upstream(filter(is_wanted, buildable))

    def staleness(self, steps: Iterable[AnyStep], matters: Callable[[Cause], bool] = is_certain) -> str | None:
        """Return the first reason why these steps, or any before them, are not current for today's params and files."""
        for step, _ in self._with_preparations(steps):
            if found := list(filter(matters, causes(step, self.project.lake))):
                return f"`{step}` is not up to date: {'; '.join(map(str, found[:3]))}"
        return None

    def require_current(self, steps: Sequence[AnyStep], matters: Callable[[Cause], bool] = is_certain) -> None:
        """Stop with advice if any of these steps, or any before them, is stale for a cause that `matters`."""
        if cause := self.staleness(steps, matters):
            datasets = dict.fromkeys(step.name for step in steps if step.section == "datasets")
            command = " ".join(["hasy-lake build", *datasets]) if all(s.in_build for s in steps) else "dvc repro"
            raise LakeError(cause, f"Run `{command}` first. `hasy-lake status` lists all that is stale.")


def _in_order(edges: Mapping[AnyStep, Sequence[AnyStep]]) -> list[AnyStep]:
    """Sort steps so that each comes after those that it lists, and refuse a circle."""
    try:
        return list(TopologicalSorter(edges).static_order())
    except CycleError as error:
        circle = ", which is made from ".join(map(str, reversed(error.args[1])))
        raise LakeError(f"the params go in a circle: {circle}", "Take one of those links out.") from None
