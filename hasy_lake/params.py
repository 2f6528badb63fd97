"""params.yaml as validated, typed settings."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    ValidationError,
    field_validator,
)
from pydantic import model_validator as validator

from hasy_lake.errors import LakeError
from hasy_lake.yamltext import no_break_space, parse_yaml


def _check_name(text: str) -> str:
    # A name becomes a folder, a DVC stage and a config, and this is what all three accept.
    if not re.fullmatch(r"[A-Za-z0-9]+([_-][A-Za-z0-9]+)*", text):
        raise ValueError(f"{text!r} is not a usable name: use letters and digits, joined by - or _")
    return text


def _check_permission(text: str) -> str:
    # YAML 1.2 reads `no` as text, and any text would open the licence gate.
    if len(text.split()) < 2:
        raise ValueError("say in a few words who allowed you to redistribute it, and when")
    return text


def _check_condition(text: str) -> str:
    from hasy_lake.sql.conditions import check  # The parser is slow to import, and most params hold no condition.

    check(text)
    return text


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def listed(value: Any) -> Any:
    """Wrap a single value in a list, so that `url: a` means the same as `url: [a]`."""
    return [value] if isinstance(value, str | int) else value


AnyCase = BeforeValidator(_lower)
Name = Annotated[str, AfterValidator(_check_name)]
Texts = Annotated[list[str], BeforeValidator(listed)]
Sha256 = Annotated[str, AnyCase, Field(pattern=r"^[0-9a-f]{64}$")]
Date = Annotated[str, BeforeValidator(str), Field(pattern=r"^\d{4}(-\d\d){0,2}$")]
Ink = Annotated[Literal["dark", "light"], AnyCase]
Split = Annotated[Literal["train", "validation", "test"], AnyCase]
Frame = Literal["auto", "none"]
RecipeName = Annotated[Literal["resize", "center"], AnyCase]
Flaw = Literal[
    "leaked", "near_leaked", "duplicates", "conflicting", "blank", "misfit", "unseen_characters", "rare_characters"
]
"""A kind of row that a dataset's `drop` can remove."""
TEXT_FLAWS: tuple[Flaw, ...] = ("misfit", "rare_characters", "unseen_characters")
"""The flaws that only a dataset of texts can have."""
Condition = Annotated[str, AfterValidator(_check_condition)]
Distance = Literal["pixels", "concat", "sum", "product", "pca", "autoencoder"]
"""A way to measure the distance between two images on a map."""
WarningName = Literal[
    "ambiguous-folders", "blank", "broken-link", "changing-ids", "class-names", "damaged-exif", "dots", "faint",
    "full", "ignored-files", "inverted", "many-classes", "one-class", "private-names", "rejects", "rescaled",
    "split-folder", "spreadsheet-errors", "text-column", "thin-strokes", "uneven-light", "unlabelled-split",
    "unnamed-labels", "unread-annotations", "unseen-classes", "unused-setting",
]  # fmt: skip
"""A warning about a source, which that source's `allow` can turn off."""
DatasetWarning = Literal["missing-classes", "no-test", "no-train", "one-class", "uneven-split"]
"""A warning about a dataset, which that dataset's `allow` can turn off."""
LabelScheme = Annotated[Literal["natural", "symbols", "language-digit"], AnyCase]


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return a clause that suggests the choice which `word` may be a misspelling of, or "" if no choice is near."""
    by_case = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(word.lower(), by_case, n=1, cutoff=0.65)
    return f" (did you mean `{by_case[matches[0]]}`?)" if matches else ""


def refuse_unknown(keys: Iterable[Any], valid: Iterable[str]) -> None:
    """Raise ValueError for the first of `keys` that is not valid, with a suggestion or the list of valid keys."""
    valid = list(dict.fromkeys(valid))
    for key in keys:
        if "\xa0" in str(key):
            raise ValueError(f"the key {key!r} has a no-break space, which YAML takes for a letter")
        if key not in valid:
            hint = did_you_mean(str(key), valid) or f"; the keys are {', '.join(valid)}"
            raise ValueError(f"unknown key `{key}`{hint}")


class Settings(BaseModel):
    """A block of settings that a person types. It refuses keys that it does not know."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)

    @validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, Mapping) and cls.model_config.get("extra") != "allow":
            refuse_unknown(data, [field.alias or name for name, field in cls.model_fields.items()])
        return {} if data is None else data

    def overridden(self, by: Self | None) -> Self:
        """Return a copy in which each key that was typed in `by` has its value from there."""
        return self.model_copy(update=by.model_dump(exclude_unset=True)) if by else self


class SourceParams(Settings):
    """One entry of `sources`. Further keys belong to the source's format, which checks them."""

    model_config = ConfigDict(extra="allow")

    path: str | None = None
    url: Texts = Field(default_factory=list)
    sha256: Annotated[list[Sha256] | dict[str, Sha256], BeforeValidator(listed)] = Field(default_factory=dict)
    mirrors: Texts = Field(default_factory=list)
    """The addresses of folders that hold the same files, which are tried in turn if a download fails."""
    partial: bool = False
    """Whether fewer samples than the catalogue states are expected."""
    resplit: bool = False
    """Whether to set the source's own split aside, and draw a new one."""
    split_by: Annotated[Literal["sample", "writer", "page"], AnyCase] | None = None
    """What a drawn split keeps together. By default that is a page of boxes or lines, and otherwise one sample."""
    max_rejected: float = Field(0.01, ge=0, le=1)
    """The share of rejected samples above which the source fails."""
    allow: Annotated[list[Annotated[WarningName, AnyCase]], BeforeValidator(listed)] = Field(default_factory=list)
    """The warnings that the user has understood, and does not want to see again."""
    title: str | None = None
    language: str | None = None
    license: str | None = None
    permission: Annotated[str, AfterValidator(_check_permission)] | None = None
    """Who allowed the user to redistribute the source, and when. It opens the licence gate."""
    credit: str | None = None
    citation: str | None = None
    homepage: str | None = None
    date: Date | None = None


class SplitParams(Settings):
    """The `split` block, of the whole file or of one dataset."""

    seed: int = 0
    test_share: float = Field(0.2, gt=0, lt=1)
    validation_share: float | None = Field(None, gt=0, lt=1)
    by: str | None = None
    """A column, such as `writer`. The split is drawn anew, and rows that share a value in it stay together."""
    test_where: Condition | None = None
    """A condition in SQL. The rows that meet it are the test set."""
    stable: bool = False
    """Whether a row's place follows from the seed and its own id or group alone, so that new rows move no others."""
    pin: str | None = None
    """A CSV or Parquet file of `id` and `split`. The rows that it names keep those places."""


Share = Annotated[float | None, Field(ge=0, le=1)]


class AuditParams(Settings):
    """The `audit` block: limits on a dataset's flaws, past which a build fails."""

    max_duplicated: Share = None
    max_near_duplicates: Share = None
    max_leaked: Share = None
    max_conflicting: Share = None
    max_blank: Share = None
    max_shared_writers: Share = None
    max_imbalance: float | None = Field(None, ge=1)
    """The highest ratio of the largest class's size to the smallest's."""
    max_misfit: Share = None
    max_unseen_characters: Share = None
    max_rare_characters: Share = None


class CorrectionsParams(Settings):
    """A dataset's `corrections` block, which names a file of corrected labels."""

    path: str
    credit: str = Field(min_length=1)
    apply: bool = False
    """Whether the corrections replace the labels. Otherwise they are published as suggestions."""


class TopClasses(Settings):
    """`classes: {top: N}`, which keeps the N classes with the most rows."""

    top: PositiveInt


class Curation(Settings):
    """The keys that cut a dataset out of its sources' rows, or out of another dataset's."""

    label: str | None = None
    """The column whose values become the classes."""
    merge: dict[str, Texts] = Field(default_factory=dict)
    """For each resulting class, the classes that are folded into it."""
    where: Condition | None = None
    classes: Annotated[list[str], Field(min_length=1)] | TopClasses | None = None
    drop: Annotated[list[Annotated[Flaw, AnyCase]], BeforeValidator(listed)] = Field(default_factory=list)
    per_class: PositiveInt | dict[Split, PositiveInt] | None = None
    """The most rows to keep of each class: in all, or in each split that is named."""

    @field_validator("classes", "per_class", mode="wrap")
    @classmethod
    def _name_both_forms_on_failure(cls, value: Any, handler: Any, info: Any) -> Any:
        try:
            return handler(value)
        except ValidationError:
            forms = {"classes": "a list of names, or `{top: 100}`", "per_class": "200, or `{train: 200, test: 50}`"}
            raise ValueError(f"give {forms[info.field_name]}, and not {value!r}") from None


class DatasetParams(Curation):
    """One entry of `datasets`. What is left unset comes from the catalogue, or from `DatasetEntry`'s defaults."""

    sources: Annotated[list[Name], BeforeValidator(listed)] = Field(default_factory=list)
    parents: Annotated[list[Name], BeforeValidator(listed)] = Field(default_factory=list, alias="from")
    title: str | None = None
    description: str | None = None
    repo: str | None = Field(None, pattern=r"^[\w.-]+/[\w.-]+$")
    keep: Annotated[list[Annotated[Literal["original", "strokes"], AnyCase]], BeforeValidator(listed)] | None = None
    """What to publish beside each normalized image: the original file, the pen's strokes, or both."""
    homepage: str | None = None
    date: Date | None = None
    size: int | None = Field(None, ge=4, le=512)
    height: int | None = Field(None, ge=8, le=512)
    """The height of the lines of a dataset of texts, in pixels."""
    ink: Ink | None = None
    recipe: RecipeName | None = None
    labels: LabelScheme | None = None
    folds: int | None = Field(None, ge=2, le=100)
    split: SplitParams | None = None
    audit: AuditParams | None = None
    corrections: CorrectionsParams | None = None
    allow: Annotated[list[Annotated[DatasetWarning, AnyCase]], BeforeValidator(listed)] = Field(default_factory=list)
    """The warnings that the user has understood, and does not want to see again."""

    @validator(mode="after")
    def _require_sources_or_parent(self) -> Self:
        if bool(self.sources) == bool(self.parents):
            raise ValueError("give it either `sources` or `from`")
        if self.parents and (fixed := sorted(self.model_fields_set & {"size", "height", "ink", "recipe", "labels"})):
            raise ValueError(f"`from` takes the other dataset's pixels and labels, so `{fixed[0]}` needs `sources`")
        return self


class TrainParams(Settings):
    """One entry of `train`, or the flags of `hasy-lake train`."""

    dataset: str
    model: Annotated[str, AnyCase] = "default"
    task: Annotated[Literal["classification", "verification"], AnyCase] = "classification"
    config: str | None = None
    """The config of the published dataset to train on, as `load_dataset` names it."""
    fold: Annotated[list[int], BeforeValidator(listed)] = Field(default_factory=list)
    epochs: int | None = Field(None, ge=1)
    seed: Annotated[
        list[Annotated[int, Field(ge=0, lt=2**31)]],
        BeforeValidator(listed),
        Field(min_length=1),
        AfterValidator(lambda seeds: sorted(set(seeds))),
    ] = [0]
    """One seed, or several. Each gets a run of its own."""
    ensemble: bool = False
    """Whether the seeds' networks are also saved and scored as one model."""
    shifts: bool = False
    """Whether the model averages its answer over shifted copies of an image."""
    base: str | None = None
    """The saved model on which the model `frozen` puts a new output layer."""


class EmbedParams(Settings):
    """One entry of `embed`, or the flags of `hasy-lake embed`."""

    dataset: str
    source: str | None = None
    classes: Texts = Field(default_factory=list)
    distance: Annotated[Distance, AnyCase] = "sum"
    alpha: float = Field(0.5, gt=0, lt=1)
    """The weight of the pixels in a fused distance. The other feature spaces share the rest."""
    models: Texts = Field(default_factory=list)
    """Trained models whose features are fused into the distance too."""
    perplexity: float = Field(70, ge=2, le=500)
    dimensions: Literal[2, 3] = 2
    preset: Annotated[Literal["default", "paper"], AnyCase] = "default"
    sample: int = Field(5000, ge=1)
    """The most distinct images to map, unless `everything` is set."""
    everything: bool = False
    compare: bool = False
    """Whether to map by every other distance too."""
    sweep: bool = False
    """Whether to map at several other perplexities too."""
    seed: int = Field(0, ge=0, lt=2**31)


class Params(Settings):
    """The whole of params.yaml."""

    lake: str = "lake"
    split: SplitParams = Field(default_factory=SplitParams)
    audit: AuditParams = Field(default_factory=AuditParams)
    sources: dict[Name, SourceParams]
    datasets: dict[Name, DatasetParams] = Field(default_factory=dict)
    train: dict[Name, TrainParams] = Field(default_factory=dict)
    embed: dict[Name, EmbedParams] = Field(default_factory=dict)

    @validator(mode="after")
    def _check_references(self) -> Self:
        for name, dataset in self.datasets.items():
            self._check_parents([name])
            for source in dataset.sources:
                if source not in self.sources:
                    hint = did_you_mean(source, self.sources)
                    raise ValueError(f"datasets.{name} uses `{source}`, which is not under `sources`{hint}")
                if dataset.sources.count(source) > 1:
                    raise ValueError(f"datasets.{name} lists `{source}` twice")
        return self

    def _check_parents(self, ancestry: list[str]) -> None:
        """Follow `from` upwards from the last dataset of `ancestry`, and refuse an unknown name or a circle."""
        child = ancestry[-1]
        parents = self.datasets[child].parents
        for parent in parents:
            if parent not in self.datasets:
                hint = did_you_mean(parent, self.datasets)
                raise ValueError(f"datasets.{child} is from `{parent}`, which is not under `datasets`{hint}")
            if parent in ancestry:
                raise ValueError(f"the datasets go in a circle: {' is from '.join([*ancestry, parent])}")
            if parents.count(parent) > 1:
                raise ValueError(f"datasets.{child} lists `{parent}` twice")
            self._check_parents([*ancestry, parent])


Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], data: Any, where: str = "") -> Model:
    """Return `data` as a `model`, or raise a LakeError that names the wrong key. `where` is the data's dotted key."""
    with checked(where):
        return model.model_validate(data)


@contextmanager
def checked(where: str = "") -> Iterator[None]:
    """Turn a pydantic error in the block into a LakeError in plain words. `where` is the settings' dotted key."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        # Pydantic also puts the branch of a union, such as `list[str]`, into the location.
        keys = [where, *(str(key) for key in first["loc"] if "[" not in str(key))]
        place = ".".join(filter(None, keys))
        problem = first["msg"].removeprefix("Value error, ")
        if first["type"] == "model_type":  # Pydantic's own words name the class, which means nothing in YAML.
            problem = "it should be a block of keys and their values"
        if first["type"] not in ("value_error", "missing"):
            problem += f", but it is {first['input']!r}"
        raise LakeError(f"{place}: {problem}" if place else problem, "Correct that setting.") from None


def load_params(file: Path) -> Params:
    """Read and validate a params file."""
    try:
        text = file.read_bytes()
    except FileNotFoundError:
        raise LakeError("no such file", "Name one with --params, or run `hasy-lake init DIR`.") from None
    settings = parse_yaml(text)
    try:
        return validate(Params, settings)
    except LakeError as error:
        raise no_break_space(text) or error from None
