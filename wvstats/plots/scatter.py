"""A scatter of points under their moving average."""

from collections.abc import Hashable
from numbers import Real
from typing import Any

import numpy as np
import plotnine as p9

from wvstats.arguments import whole_number
from wvstats.frames import as_pandas
from wvstats.plots.labels import colours, stacked, titles
from wvstats.plots.theme import theme_wv
from wvstats.plots.thinning import thin_line, thin_points
from wvstats.scoring.smoothing import smoothed_series

DARKEST_SAMPLE = 0.3  # A darker sample of a dense cloud would hide the line.


def conditional_smoothed_scatter_plot(
    frame: Any,
    x: Hashable,
    y: Hashable,
    group: Hashable = None,
    k: int = 3,
    align: str = "center",
    *,
    title: str | None = None,
    point_color: str | None = None,
    point_alpha: float = 0.2,
    max_points: int | None = 2000,
) -> p9.ggplot:
    """The rows as points, and the `moving_average` of each group as a line.

    Parameters
    ----------
    frame, x, y, group, k, align
        As in `moving_average`.
    title : str, optional
    point_color : str, optional
        One colour for all the points. By default they take their group's.
    point_alpha : float
        The opacity of one row, from 0 to 1.
    max_points : int or None
        With more rows than this, the points are an even sample plus the extremes, darkened to
        stand for the rest. None draws them all. The average always uses every row.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"m": [1, 2, 3, 4], "loss": [10, 6, 2, 1]})
    >>> plot = conditional_smoothed_scatter_plot(frame, "m", "loss", k=3)
    >>> plot.data["y"].tolist()
    [6.0, 3.0]
    """
    if not isinstance(point_alpha, Real) or not 0 <= float(point_alpha) <= 1:
        raise ValueError(f"point_alpha must be a number from 0 to 1; got {point_alpha!r}")
    frame = as_pandas(frame, "frame")
    series = smoothed_series(frame, x, y, group, k, align)
    total = sum(len(one.x) for one in series)
    share = 1 if max_points is None else whole_number(max_points, "max_points") / total

    points = stacked(
        ((one.label, thin_points(one.x, one.y, round(share * len(one.x)))) for one in series),
        "group",
    )
    layered = 1 - (1 - point_alpha) ** points["rows"]
    points["alpha"] = np.minimum(layered, max(point_alpha, DARKEST_SAMPLE))
    lines = stacked(
        ((one.label, thin_line(one.x[one.windowed], one.average)) for one in series), "group"
    )
    lone = ~lines["group"].duplicated(keep=False)

    subtitle = f"moving average of {int(k)} rows"
    if total < len(frame):
        subtitle += f"; {len(frame) - total:,} incomplete left out"
    if len(points) < total:
        subtitle += f"; {len(points):,} of {total:,} points drawn"
    dots: dict[str, Any] = {"size": 1.5, "stroke": 0, "show_legend": False}
    by_group = p9.aes(color="group")
    return (
        p9.ggplot(lines, p9.aes("x", "y"))
        + (
            p9.geom_point(p9.aes(alpha="alpha", color="group"), points, **dots)
            if point_color is None
            else p9.geom_point(p9.aes(alpha="alpha"), points, color=point_color, **dots)
        )
        + (None if lone.all() else p9.geom_path(by_group, lines[~lone], size=0.8))
        + (p9.geom_point(by_group, lines[lone], size=3) if lone.any() else None)
        + p9.scale_alpha_identity()
        + colours(points["group"].cat.categories, name=group, legend=group is not None)
        + titles(title, x, y, subtitle)
        + theme_wv()
    )
