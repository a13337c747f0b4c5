"""Where a subject lies among the training groups: a box for each group, and a line for the subject."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from eigenbrain.arrays import Array
from eigenbrain.errors import listing
from eigenbrain.models.outcomes import Classes, Outcome
from eigenbrain.study.trained.standing import SHARES, Standing, positions

#: The axis runs between these places, in a picture that is 900 wide.
_LEFT = 170
_RIGHT = 870
_BOX_SHARES = (0.05, 0.25, 0.5, 0.75, 0.95)
_PROBABILITY_TICKS = (0.0001, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999)
#: The axis of log odds reaches at least from 0.1 to 0.9, and at most from 0.0001 to 0.9999.
_LEAST_REACH = 2.4
_MOST_REACH = 9.5
_MOST_GROUPS = 50


@dataclass(frozen=True, kw_only=True)
class Strip:
    """Places along the axis, in the picture's units."""

    title: str
    ticks: list[tuple[int, str]]
    #: Each group's name, and its 5th, 25th, 50th, 75th and 95th percentiles.
    boxes: list[tuple[str, list[int]]]
    subject: int
    #: For a number, the ends of the subject's range.
    ends: list[int]
    sentence: str


@dataclass(frozen=True)
class _Axis:
    title: str
    low: float
    high: float
    ticks: dict[float, str]

    def places(self, values: Array) -> list[int]:
        shares = np.clip((values - self.low) / (self.high - self.low), 0, 1)
        return list(np.rint(_LEFT + shares * (_RIGHT - _LEFT)).astype(int).tolist())


def _number_axis(outcome: Outcome, values: Array) -> _Axis:
    margin = np.ptp(values) / 20 or 1.0
    low = values.min() - margin
    high = values.max() + margin
    steps = 10 ** np.floor(np.log10((high - low) / 8)) * np.array([1, 2, 5, 10])
    step = steps[steps >= (high - low) / 8][0]
    ticks = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1) + 0
    return _Axis(outcome.describe(), low, high, {tick: f"{tick:g}" for tick in ticks})


def _class_axis(outcome: Classes, scale: int, values: Array) -> _Axis:
    if outcome.kind == "ordered":
        ticks = {float(stage): str(name) for stage, name in enumerate(outcome.names)}
        return _Axis("Expected stage", -0.1, len(ticks) - 0.9, ticks)
    reach = np.clip(1.05 * np.abs(values).max(), _LEAST_REACH, _MOST_REACH)
    ticks = {float(logit(share)): f"{share:g}" for share in _PROBABILITY_TICKS if abs(logit(share)) < reach}
    return _Axis(f"Probability of {outcome.names[scale]}", -reach, reach, ticks)


def _scale(outcome: Outcome, guess: float) -> int:
    """Which of ``positions`` a subject is shown on: of several classes, the positive or the predicted one."""
    if not isinstance(outcome, Classes) or outcome.kind == "ordered":
        return 0
    if outcome.positive is None:
        return int(guess)
    return outcome.positive


def _share_below(position: float, quantiles: Array) -> str:
    if position < quantiles[0]:
        return "under 5%"
    if position > quantiles[-1]:
        return "over 95%"
    return f"about {5 * round(20 * np.interp(position, quantiles, SHARES))}%"


def make_strip(outcome: Outcome, standing: Standing, estimates: Array, guess: float) -> Strip:
    """From one subject's estimates, and the class that it was called."""
    scale = _scale(outcome, guess)
    position = positions(outcome, estimates[None])[0, scale]
    groups = standing.quantiles[..., scale].T
    shares = [_share_below(position, quantiles) for quantiles in groups]
    if isinstance(outcome, Classes):
        names = [str(name) for name in outcome.names]
        axis = _class_axis(outcome, scale, np.append(groups, position))
        ends = estimates[:0]
        by_group = listing([f"{share} of {name}" for share, name in zip(shares, names)], _MOST_GROUPS)
        sentence = f"The share of training subjects who scored lower, when held out: {by_group}."
    else:
        names = ["Training set"]
        axis = _number_axis(outcome, np.append(groups, estimates))
        ends = estimates[1:]
        sentence = (
            f"The prediction is above the {outcome.describe()} of {shares[0]} of the training subjects."
        )
    boxes = groups[:, np.searchsorted(SHARES, _BOX_SHARES)]
    return Strip(
        title=axis.title,
        ticks=list(zip(axis.places(np.array(list(axis.ticks))), axis.ticks.values())),
        boxes=[(name, axis.places(box)) for name, box in zip(names, boxes)],
        subject=axis.places(np.array([position]))[0],
        ends=axis.places(ends),
        sentence=sentence,
    )
