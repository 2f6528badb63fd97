"""The runs that a training asks for: one for each fold and seed, and those that join them."""

from dataclasses import dataclass
from typing import Self

from hasy_lake.errors import LakeError
from hasy_lake.params import TrainParams, did_you_mean
from hasy_lake.releases.version import Version
from hasy_lake.training.classical import ESTIMATORS

MODELS = ("default", "best", "2-layer", "3-layer", "4-layer", "tf-cnn", "lenet", "frozen", *ESTIMATORS)


@dataclass(frozen=True)
class PlannedRun:
    """A model that is to be trained from a seed, or else joined from the runs that are named in `members`."""

    name: str
    config: str | None
    """The config of the dataset that it is trained and tested on. The verification task has none."""
    seed: int = 0
    members: tuple[str, ...] = ()


@dataclass(frozen=True)
class Plan:
    """A training's runs, and which of them are scored together. A test is a fold, a config or `verification`."""

    trained: list[PlannedRun]
    joined: list[PlannedRun]
    by_seed: dict[int, dict[str, str]]
    """For each seed, the name of its run for each test."""
    ensemble: dict[str, str]
    """The name of the ensemble's run for each test. It is empty if no ensemble is asked for."""

    @classmethod
    def of(cls, version: Version, settings: TrainParams) -> Self:
        """Check the settings against the dataset, and name the runs."""
        _check(settings)
        plan = cls([], [], {seed: {} for seed in settings.seed}, {})
        for test, config in _tests(version, settings).items():
            # A seed that is added to a training leaves seed 0's run under its name, so that it is not trained again.
            names = {seed: f"{test}-seed-{seed}" if seed and len(settings.seed) > 1 else test for seed in settings.seed}
            for seed, name in names.items():
                plan.trained.append(PlannedRun(name, config, seed))
                plan.by_seed[seed][test] = name
                if settings.shifts and not settings.ensemble:
                    plan.joined.append(PlannedRun(f"{name}-shifts", config, members=(name,)))
                    plan.by_seed[seed][test] = f"{name}-shifts"
            if settings.ensemble:
                plan.joined.append(PlannedRun(f"{test}-ensemble", config, members=tuple(names.values())))
                plan.ensemble[test] = f"{test}-ensemble"
        return plan


def _check(settings: TrainParams) -> None:
    if settings.model not in MODELS:
        cause = f"there is no model `{settings.model}`{did_you_mean(settings.model, MODELS)}"
        raise LakeError(cause, f"Use one of: {', '.join(MODELS)}.")
    if (settings.model == "frozen") != (settings.base is not None):
        fix = "Run `hasy-lake train mnist --model lenet --out DIR`, then train with `--model frozen --base DIR`."
        raise LakeError("the model `frozen` and a `base` go together", fix)
    if settings.task == "verification" and (settings.model in ESTIMATORS or settings.fold or settings.config):
        raise LakeError(
            "verification takes a network, and has a split of its own", "Leave out the fold and the config."
        )
    if settings.fold and settings.config:
        raise LakeError("both a fold and a config are named", "Keep one: a fold is a config.")
    if (settings.ensemble or settings.shifts) and settings.model in ("frozen", *ESTIMATORS):
        setting = "ensemble" if settings.ensemble else "shifts"
        cause = f"`{setting}` takes networks that are trained here, and `{settings.model}` is none"
        raise LakeError(cause, "Leave it out, or choose a model such as `default`.")
    if settings.ensemble and len(settings.seed) < 2:
        raise LakeError("an ensemble needs several seeds", "Name them, as in `--seed 0 --seed 1` or `seed: [0, 1]`.")


def _tests(version: Version, settings: TrainParams) -> dict[str, str | None]:
    """Return the name of each test that the settings ask for, with the config that it trains on."""
    if settings.task == "verification":
        return {"verification": None}
    folds = version.summary.spec.folds or 0
    for fold in settings.fold:
        if not 1 <= fold <= folds:
            fix = f"Name one from 1 to {folds}." if folds else "It has a test set and no folds: leave the fold out."
            raise LakeError(f"there is no fold {fold}", fix, version.name)
    if folds and not settings.config:
        configs = [f"fold-{fold}" for fold in sorted(set(settings.fold or range(1, folds + 1)))]
    else:
        configs = [settings.config or "default"]
    for config in configs:
        version.shards(config, "train+test")  # This refuses a config that lacks either split, before any training.
    return {config: config for config in configs}
