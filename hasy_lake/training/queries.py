"""Bringing a user's own images and strokes to the form that a model or a map takes."""

from hasy_lake.formats.core.queries import Queries
from hasy_lake.imaging.recipes import Recipe
from hasy_lake.params import Ink
from hasy_lake.training.runs import Inputs


def queries_for(inputs: Inputs, ink: Ink | None) -> Queries:
    recipe = Recipe(inputs.recipe, inputs.size, inputs.ink, inputs.fit_ink)
    return Queries(recipe, inputs.source_inks, inputs.full_size, ink)
