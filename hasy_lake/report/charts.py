"""The report's charts, as Plotly figures."""

import html
from typing import Any

import numpy as np
import pandas as pd

from hasy_lake.lake.summaries import AuditSummary
from hasy_lake.maps.pictures import colours

Figure = dict[str, Any]

_LABELLED_CLASSES = 40
_LAYOUT = {"margin": {"l": 55, "r": 15, "t": 25, "b": 45}, "showlegend": False, "hovermode": "closest"}


def by_class(summary: AuditSummary, measure: str, title: str) -> Figure:
    ordered = sorted(summary.classes, key=lambda each: -getattr(each, measure))
    bars = {
        "type": "bar",
        "x": list(range(1, len(ordered) + 1)),
        "y": [round(getattr(each, measure), 4) for each in ordered],
        "hovertext": [_plain(each.name) for each in ordered],
        "hovertemplate": "%{hovertext}: %{y}<extra></extra>",
    }
    across: dict[str, Any] = {"title": {"text": "classes, in order"}}
    if len(ordered) <= _LABELLED_CLASSES:
        across = {"tickvals": bars["x"], "ticktext": bars["hovertext"], "automargin": True}
    up = {"title": {"text": title}, "tickformat": ".0%" if measure == "ink" else ","}
    return {"data": [bars], "layout": _LAYOUT | {"height": 260, "bargap": 0.1, "xaxis": across, "yaxis": up}}


def scatter(points: pd.DataFrame) -> Figure:
    """The page's script draws the thumbnail from `customdata`. SVG, since WebGL is not in every browser."""
    tints = np.rint(colours(points["label"].to_numpy()) * 255).astype(int)
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": points["x"].round(2).tolist(),
        "y": points["y"].round(2).tolist(),
        "marker": {"size": 5, "color": ["#{:02x}{:02x}{:02x}".format(*tint) for tint in tints]},
        "customdata": points[["image", "name", "id"]].to_numpy().tolist(),
        "hoverinfo": "none",
    }
    largest = points.groupby("name")[["x", "y"]].median().loc[points["name"].value_counts().index[:_LABELLED_CLASSES]]
    names = [
        {"x": x, "y": y, "text": _plain(name), "showarrow": False, "bgcolor": "rgba(255,255,255,0.75)"}
        for name, x, y in largest.itertuples()
    ]
    hidden = {"xaxis": {"visible": False}, "yaxis": {"visible": False, "scaleanchor": "x"}}
    return {"data": [dots], "layout": _LAYOUT | hidden | {"height": 680, "annotations": names}}


def _plain(text: str) -> str:
    """Plotly reads tags and entities in its labels."""
    return html.escape(text, quote=False)
