"""The report's charts, as Plotly figures."""

import html
from typing import Any

import numpy as np
import pandas as pd

from hasy_lake.lake.summaries import AuditSummary
from hasy_lake.maps.pictures import colours

Figure = dict[str, Any]

_LABELLED_CLASSES = 40
"""The most class names that a chart writes out. With more, they would overlap."""
_LAYOUT = {"margin": {"l": 55, "r": 15, "t": 25, "b": 45}, "showlegend": False, "hovermode": "closest"}


def by_class(summary: AuditSummary, measure: str, title: str) -> Figure:
    """Return a bar chart of the classes, from the highest to the lowest in `measure`, which is `rows` or `ink`."""
    ordered = sorted(summary.classes, key=lambda class_summary: -getattr(class_summary, measure))
    bars = {
        "type": "bar",
        "x": list(range(1, len(ordered) + 1)),
        "y": [round(getattr(class_summary, measure), 4) for class_summary in ordered],
        "hovertext": [_escaped(class_summary.name) for class_summary in ordered],
        "hovertemplate": "%{hovertext}: %{y}<extra></extra>",
    }
    x_axis: dict[str, Any] = {"title": {"text": "classes, in order"}}
    if len(ordered) <= _LABELLED_CLASSES:
        x_axis = {"tickvals": bars["x"], "ticktext": bars["hovertext"], "automargin": True}
    y_axis = {"title": {"text": title}, "tickformat": ".0%" if measure == "ink" else ","}
    return {"data": [bars], "layout": _LAYOUT | {"height": 260, "bargap": 0.1, "xaxis": x_axis, "yaxis": y_axis}}


def scatter(points: pd.DataFrame) -> Figure:
    """Return a map's points as a chart, with the names of its largest classes.

    The page's script draws a point's thumbnail from `customdata`. The chart is SVG, since some browsers lack WebGL.
    """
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
    largest_classes = points["name"].value_counts().index[:_LABELLED_CLASSES]
    centres = points.groupby("name")[["x", "y"]].median().loc[largest_classes]
    names = [
        {"x": x, "y": y, "text": _escaped(name), "showarrow": False, "bgcolor": "rgba(255,255,255,0.75)"}
        for name, x, y in centres.itertuples()
    ]
    hidden = {"xaxis": {"visible": False}, "yaxis": {"visible": False, "scaleanchor": "x"}}
    return {"data": [dots], "layout": _LAYOUT | hidden | {"height": 680, "annotations": names}}


def _escaped(text: str) -> str:
    """Escape a text for Plotly, which reads tags and entities in its labels."""
    return html.escape(text, quote=False)
