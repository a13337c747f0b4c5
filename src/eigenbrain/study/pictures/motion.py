"""Head motion, and how a model's score goes with it."""

import re
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from eigenbrain.arrays import Array
from eigenbrain.cohort.motion import MEAN_FD
from eigenbrain.errors import InputError
from eigenbrain.features.standardising import standardised
from eigenbrain.options.declaration import names_of
from eigenbrain.study.design.design import Design

#: Whole words of a heading, so that "emotion" is not one.
_MOTION_WORDS = {"fd", "meanfd", "mfd", "motion", "headmotion", "displacement", "dvars"}
_FEWEST_SCANS = 5


@dataclass(frozen=True)
class Motion:
    """A measure of each scan's motion, with NaN where it is not known."""

    title: str
    values: Array


def _names_motion(heading: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return not _MOTION_WORDS.isdisjoint(re.findall(r"[a-z]+", spaced.casefold()))


def _candidates(design: Design) -> list[Motion]:
    cohort = design.cohort
    measures = []
    if cohort.mean_fd is not None:
        measures.append(Motion("Mean displacement (mm)", cohort.mean_fd))
    headings = [*design.adjustment.covariate_names, *names_of(design.plan.with_)]
    if any("connectomes" in measured.kinds for measured in cohort.inputs.values()):
        headings += filter(None, [cohort.sheet.first_named(MEAN_FD)])
    for heading in filter(_names_motion, headings):
        try:
            values = cohort.sheet.numbers(heading)
        except InputError:  # Stray text matters only to a study that uses the column.
            continue
        if values is not None:
            measures.append(Motion(heading, values))
    return measures


def motion_of(design: Design) -> Motion | None:
    """From the confounds, or else from a column that is named for motion. None if neither varies."""
    for motion in _candidates(design):
        known = motion.values[~np.isnan(motion.values)]
        if len(known) >= _FEWEST_SCANS and np.ptp(known) > 0:
            return motion
    return None


def partial_rank_correlation(first: Array, second: Array, held_fixed: Array) -> float:
    """Spearman's correlation of what rows x columns ``held_fixed`` leave of two variables."""
    ranks = rankdata(np.column_stack([first, second]), axis=0)
    columns = np.column_stack([np.ones(len(ranks)), held_fixed])
    residuals = ranks - columns @ np.linalg.lstsq(columns, ranks)[0]
    return float(standardised(residuals).values.prod(1).mean())
