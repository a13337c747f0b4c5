"""Figures of the scans themselves: how well the atlas fits them, and how much their subjects moved."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator
from scipy.ndimage import map_coordinates
from scipy.stats import rankdata

from eigenbrain.arrays import Array, divide
from eigenbrain.data.atlas import transformed
from eigenbrain.models.outcomes import expected_stage
from eigenbrain.report.performance import Performance, headline_performance
from eigenbrain.report.plots.brain import slice_rows
from eigenbrain.report.plots.classes import draw_groups
from eigenbrain.report.plots.numbers import draw_points
from eigenbrain.report.plots.slices import Slices, atlas_slices
from eigenbrain.report.plots.style import (
    BLUE,
    WIDE,
    Margins,
    canvas,
    class_colour,
    class_names,
    marker,
    short,
    styled,
)
from eigenbrain.study.evaluation.result import Evaluation
from eigenbrain.study.pictures.motion import motion_of, partial_rank_correlation

#: Motion that reaches this many times its median gets a logarithmic axis.
_LONG_TAIL = 8
_BORDER = (255, 90, 0)


def _scan_with_atlas(slices: Slices, volume: Array, affine: Array) -> Array:
    """A scan in grey, with the borders of the regions over it, as RGB."""
    places = transformed(slices.points.reshape(-1, 3), np.linalg.inv(affine))
    values = map_coordinates(volume, places.T, order=1).reshape(slices.labels.shape)
    greys = divide(values, np.quantile(values, 0.995)).clip(0, 1)
    picture = np.repeat(255 * greys[..., None], 3, axis=2)
    picture[slices.outlines] = 0.35 * picture[slices.outlines] + 0.65 * np.array(_BORDER)
    return picture.astype(np.uint8)


@styled
def plot_registration(result: Evaluation) -> Figure | None:
    """The atlas's borders over the mean of all scans, and over the scan that is least like that mean. They
    should follow the brain's edge in both. Fit is a scan's correlation with the mean."""
    rows = []
    inputs = result.design.cohort.inputs
    for name, measured in inputs.items():
        registration = measured.registration
        atlas = measured.description.atlas
        if registration is None or atlas is None:
            continue
        slices = atlas_slices(atlas)
        prefix = f"{short(name, 16)}: " if len(inputs) > 1 else ""
        fits = f"fit {registration.worst_fit:.2f}, where the median is {registration.usual_fit:.2f}"
        scans = {
            f"Mean of {registration.n_scans} scans": registration.mean,
            f"Worst fit: {short(registration.worst_id)} ({fits})": registration.worst,
        }
        for title, volume in scans.items():
            rows.append((prefix + title, slices, _scan_with_atlas(slices, volume, registration.affine)))
    if not rows:
        return None
    return slice_rows(rows)


def _one_score(performance: Performance) -> tuple[str, Array]:
    """One number for each row in the first repeat, with its title."""
    held_out = performance.held_out
    scores = held_out.scores[0]
    outcome = performance.outcome
    if outcome.kind == "continuous":
        return f"Predicted {short(outcome.describe(), 20)}", held_out.estimates[0, :, 0]
    if outcome.kind == "ordered":
        return "Expected stage", expected_stage(scores)
    if len(performance.contrasted) == 1:
        [positive] = performance.contrasted
        return f"Score for {class_names(outcome, most=20)[positive]}", scores[:, positive]
    return "Score for the true class", scores[np.arange(len(scores)), held_out.observed]


@styled
def plot_motion(result: Evaluation) -> Figure | None:
    """Left: head motion by outcome. Right: each scan's held-out score against its motion. If motion differs
    on the left and goes with the score on the right, the model may be reading motion."""
    motion = motion_of(result.design)
    if motion is None:
        return None
    performance = headline_performance(result)
    outcome = performance.outcome
    score_title, scores = _one_score(performance)
    is_known = ~np.isnan(motion.values + scores)
    if not is_known.any():
        return None
    moved = motion.values[is_known]
    scores = scores[is_known]
    observed = performance.held_out.observed[is_known]
    names = class_names(outcome, most=16)
    figure, (left, right) = canvas(WIDE, 3.0, columns=2, margins=Margins(across=0.8))
    if names:
        draw_groups(left, performance, moved, observed)
        for label, name in enumerate(names):
            style = {"color": class_colour(outcome, label), "marker": marker(label), "label": name}
            rows = observed == label
            draw_points(right, moved[rows], scores[rows], n_in_all=len(moved), alpha=0.7, **style)
        right.legend(loc="lower right")
        held_fixed = np.eye(len(names))[observed]
        condition = "within classes"
    else:
        draw_points(left, observed, moved, n_in_all=len(moved), color=BLUE, marker="o", alpha=0.7)
        draw_points(right, moved, scores, n_in_all=len(moved), color=BLUE, marker="o", alpha=0.7)
        left.set_xlabel(f"Observed {short(outcome.describe(), 20)}")
        held_fixed = rankdata(observed)
        condition = f"at equal {short(outcome.describe(), 16)}"
    correlation = partial_rank_correlation(moved, scores, held_fixed)
    left.set(title="Motion by outcome", ylabel=short(motion.title))
    right.set_title(f"Spearman's ρ = {correlation:.2f} {condition}".replace("= -", "= −"))
    right.set(xlabel=short(motion.title), ylabel=score_title)
    if moved.min() > 0 and moved.max() > _LONG_TAIL * np.median(moved):
        left.set_yscale("log")
        right.set_xscale("log")
        for axis in (left.yaxis, right.xaxis):
            axis.set_major_locator(LogLocator(subs=(1, 3)))
            axis.set_major_formatter("{x:g}")
            axis.set_minor_locator(NullLocator())
    return figure
