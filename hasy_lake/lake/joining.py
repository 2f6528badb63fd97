"""The columns of a dataset that joins several sources, or several other datasets."""

from collections.abc import Collection, Mapping

from hasy_lake.errors import LakeError
from hasy_lake.labels.carried import common_type
from hasy_lake.lake.columns import optional_among


def joint_columns(parts: Mapping[str, tuple[Collection[str], Mapping[str, str]]]) -> tuple[list[str], dict[str, str]]:
    """Return the optional columns of a dataset that joins several parts, and the type of each that it carries.

    `parts` has the same two things for each source or dataset, by its name.
    """
    stated = [column.name for column in optional_among({name for names, _ in parts.values() for name in names})]
    types: dict[str, list[str]] = {}
    for part, (_, carried) in parts.items():
        for name, kind in carried.items():
            if name in stated or ("text" in stated and name in ("line_width", "suggested_text")):
                cause = f"{part} carries a column `{name}`, and the dataset has one of its own by that name"
                raise LakeError(cause, f"Rename it in the source's settings, as in `columns: {{my_{name}: {name}}}`.")
            types.setdefault(name, []).append(kind)
    return stated, {name: common_type(kinds) for name, kinds in types.items()}
