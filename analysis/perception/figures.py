"""The groups' shares and members, and the ratings beside the models' replicates."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..report import drawing
from .fitting import Fit
from .groups import GROUPS
from .trials import Trials

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_COLOURS = dict(
    zip(GROUPS, (drawing.GREY, *drawing.COLOURS[1::-1], drawing.COLOURS[2]), strict=True)
)
_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
_MOST_PLACES = 20


def draw_shares(shares: dict[str, pd.DataFrame], figure: "Figure") -> None:
    panels = drawing.panels(figure, len(shares), sharey=True)
    for axes, (name, own) in zip(panels, shares.items(), strict=True):
        colours = [_COLOURS[group] for group in own["group"]]
        axes.hlines(own["group"], own["low"], own["high"], colours)
        axes.scatter(own["median"], own["group"], 20, colours)
        axes.set(title=f"{name.capitalize()} distance", xlim=(0, 1), ylim=(len(own) - 0.5, -0.5))


def draw_membership(fit: Fit, subjects: list[str], figure: "Figure") -> None:
    axes, membership = figure.subplots(), fit.membership
    order = np.lexsort((-membership.max(1), membership.argmax(1)))
    places, named = np.arange(len(order)), len(order) <= 60
    tops = membership[order].cumsum(1).T
    for group, own, top in zip(GROUPS, membership[order].T, tops, strict=False):
        colour = _COLOURS[group]
        axes.bar(places, own, 0.85 if named else 1, top - own, color=colour, label=group)
    labels = [drawing.shorten(subjects[person], 10) for person in order] * named
    axes.set_xticks(places[: len(labels)], labels, rotation=90)
    axes.set(ylabel="Probability", xlim=(-0.6, len(order) - 0.4), ylim=(0, 1))
    drawing.shared_legend(figure)


def _compare(
    axes: "Axes",
    x: np.ndarray,
    rated: np.ndarray,
    replicated: np.ndarray,
    chosen: np.ndarray,
    colour: str,
    statistic: Callable[..., np.ndarray] = np.mean,
    marker: str = "o",
) -> None:
    """At each x, dots for the chosen ratings and a band for 95% of the replicates."""
    chosen = chosen & np.isfinite(rated)
    x, rated, replicated = x[chosen].round(6), rated[chosen], replicated[:, chosen]
    if not len(x):
        return
    codes = np.unique(x, return_inverse=True)[1]
    if codes.max() >= _MOST_PLACES:
        codes = np.digitize(x, np.linspace(x.min(), x.max(), _MOST_PLACES, endpoint=False))
    cells = [codes == code for code in np.unique(codes)]
    places = [x[cell].mean() for cell in cells]
    bands = np.quantile([statistic(replicated[:, c], axis=-1) for c in cells], [0.025, 0.975], -1)
    for low, high in zip(*bands.reshape(2, len(cells), -1).swapaxes(1, 2), strict=True):
        axes.fill_between(places, low, high, color=colour, alpha=0.3, linewidth=0)
    axes.plot(places, [statistic(rated[c], axis=-1) for c in cells], marker, color=colour, ms=3)


def _quantiles(values: np.ndarray, axis: int) -> np.ndarray:
    return np.quantile(values, _QUANTILES, axis)


def draw_groups(
    trials: Trials, fit: Fit, replicated: np.ndarray, kind: str, figure: "Figure"
) -> None:
    """`kind` is "gradients", "spread" or "learning"."""
    likeliest, scale = fit.membership.argmax(1), trials.scales["expectancy"]
    ratings = scale.back(trials.expectancy), scale.back(replicated)
    two = trials.cues.shape[1] > 1
    side = np.where(trials.cues[:, -1:] < trials.cues[:, :1], -1, 1)
    apart = side * (trials.stimulus - trials.cues[:, :1]) / trials.scales["stimulus"].slope
    panels = drawing.panels(figure, fit.membership.shape[1], sharex=True, sharey=True)
    for index, (axes, group) in enumerate(zip(panels, GROUPS, strict=False)):
        own, colour = (likeliest == index)[:, None] & trials.real, _COLOURS[group]
        axes.set_title(f"{group.capitalize()} ({np.sum(likeliest == index)})")
        if kind == "learning":
            for shown, marker in zip(trials.shown.swapaxes(0, 1), "ox", strict=False):
                # The first showings, where learning happens, get a place each.
                number = shown.cumsum(1)
                early = own & (shown > 0) & (number <= _MOST_PLACES)
                _compare(axes, number, *ratings, early, colour, marker=marker)
        else:
            _compare(
                axes, apart, *ratings, own, colour, _quantiles if kind == "spread" else np.mean
            )
    panels[0].set_ylabel("Expectancy")
    along = f"Distance from CS+{', towards CS−' * two}"
    figure.supxlabel("Showing of the stimulus" if kind == "learning" else along, size=8)


def draw_percepts(trials: Trials, replicated: np.ndarray, figure: "Figure") -> None:
    x, scale = trials.scales["stimulus"].back(trials.stimulus), trials.scales["percept"]
    ratings = scale.back(trials.percept), scale.back(replicated)
    each, spread = drawing.panels(figure, 2, sharex=True, sharey=True)
    for own, rated in zip(x, ratings[0], strict=True):
        places, codes = np.unique(own[np.isfinite(rated)], return_inverse=True)
        means = np.bincount(codes, rated[np.isfinite(rated)]) / np.bincount(codes)
        each.plot(places, means, color=drawing.GREY, alpha=0.35, linewidth=0.5)
    _compare(each, x, *ratings, trials.real, drawing.COLOURS[0])
    _compare(spread, x, *ratings, trials.real, drawing.COLOURS[0], _quantiles)
    if trials.percept_unit == 1:
        ends = x[trials.real].min(), x[trials.real].max()
        each.plot(ends, ends, "k--", linewidth=0.7)
    each.set(title="Mean", xlabel="Stimulus", ylabel="Rating of the stimulus")
    spread.set(title="10, 30, 50, 70 and 90% quantiles", xlabel="Stimulus")
