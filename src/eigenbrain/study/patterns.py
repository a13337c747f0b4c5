"""What drives a model: activation patterns (Haufe et al. 2014), and a profile of the training set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eigenbrain.arrays import Array, chunks, divide, mean_present
from eigenbrain.data.inputs import Input
from eigenbrain.features.standardising import standardised
from eigenbrain.models.heads.classes import one_against_rest
from eigenbrain.storage.records import record
from eigenbrain.study.design import Design
from eigenbrain.study.evaluation import MAIN, Study

#: A feature's stability is the share of folds that put it among this many strongest of its direction.
TOP = 10
_LARGEST_Z = 10


def _signals(evidence: Array) -> Array:
    return evidence if evidence.shape[1] == 1 else one_against_rest(evidence)


def _correlations(standard: Array, rows: Sequence[Array], held_out: Sequence[Array]) -> Array:
    """Folds x classes x features: how each feature moves with each class's held-out score."""
    signals = np.zeros((len(rows), held_out[0].shape[1], len(standard)))
    for signal, own, evidence in zip(signals, rows, held_out):
        known = ~np.isnan(evidence).any(1)
        signal[:, own[known]] = standardised(_signals(evidence[known])).values.T / known.sum()
    return np.reshape(signals.reshape(-1, len(standard)) @ standard, (*signals.shape[:2], -1))


@dataclass(frozen=True)
class Explanation:
    """Classes x features: each feature's change for one SD of the class's score, and its stability."""

    names: list[tuple[str, str]]
    pattern: Array
    stability: Array
    #: Features are ranked within their group: one regional feature, or all connections.
    groups: dict[str, Array]
    measured: Input

    def strongest(self, label: int, group: str, direction: int) -> list[int]:
        """The features that fall (-1) or rise (1) most as a class's score rises."""
        members = self.groups[group]
        strengths = direction * self.pattern[label, members]
        return [int(members[index]) for index in np.argsort(-strengths)[:TOP] if strengths[index] > 0]


def explain(measured: Input, rows: Sequence[Array], held_out: Sequence[Array]) -> Explanation:
    """From each fold's training ``rows`` and its held-out evidence on them."""
    schema = measured.description
    names, step = measured.feature_names(), max(1, len(rows) // 50)
    _, spread, standard = standardised(measured.vectors())
    patterns = spread * _correlations(standard, rows[::step], held_out[::step])
    titles = schema.features or ("connectivity" if schema.kind == "connectomes" else "counts",)
    groups = {title: np.arange(index, len(names), len(titles)) for index, title in enumerate(titles)}
    groups = dict(sorted(groups.items(), key=lambda pair: pair[0] != "mean"))  # The first is drawn.
    pattern = patterns.mean(0)
    stability = np.zeros_like(pattern)
    for members in groups.values():
        for direction in (-1, 1):
            strengths = direction * patterns[..., members]
            cut = np.sort(strengths, axis=2)[..., -min(TOP, len(members)), None]
            chosen = ((strengths >= cut) & (strengths > 0)).mean(0)
            stability[:, members] += chosen * (direction * pattern[:, members] > 0)
    return Explanation(names, pattern, stability, groups, measured)


def explain_study(study: Study) -> Explanation | None:
    """The activation pattern of the headline model's first imaging input."""
    measured = next(
        (each for each in study.candidates[study.headline].inputs.values() if each.is_imaging), None
    )
    if measured is None:
        return None
    run = study.runs[MAIN]
    held_out = [scored.held_out for scored in run.scored[study.headline]]
    return explain(measured, [fold.train for fold in run.folds.folds], held_out)


def explained_classes(design: Design) -> list[int]:
    """The columns of scores that get a pattern."""
    positive = getattr(design.outcome, "positive", None)
    return list(range(design.targets.width)) if positive is None else [positive]


def pattern_table(found: Explanation | None, design: Design) -> Any:
    """The content of ``pattern.tsv``."""
    if found is None:
        return None
    names = pd.DataFrame(found.names, columns=list(found.measured.feature_headings))
    classes = list(design.counts) or [design.outcome.describe()]
    parts = [
        names.assign(**{"class": classes[c]}, change=found.pattern[c], stability=found.stability[c])
        for c in explained_classes(design)
    ]
    return pd.concat(parts, ignore_index=True)


@record("profile")
class Profile:
    """The training set in summary: no subject's own values are kept."""

    mean: Array
    spread: Array
    pattern: Array
    #: The root mean square z-score past which a subject is unlike the training set.
    farthest: float
    least_coverage: float

    def departures(self, measured: Input) -> Array:
        """Subjects x features z-scores, with NaN where a value is missing or never varied."""
        return divide(measured.vectors() - self.mean, self.spread, np.nan)


def distances(departures: Array) -> Array:
    return np.sqrt(mean_present(departures.clip(-_LARGEST_Z, _LARGEST_Z) ** 2, axis=1))


def make_profile(measured: Input, held_out: Array) -> Profile:
    """Summarise the training subjects, from their held-out evidence."""
    coverage = measured.coverage
    mean, spread, standard = standardised(measured.vectors())
    count = len(standard)
    # Each z-score as it would be had the subject been left out, which is how a new subject is seen.
    apart = np.concatenate(
        [
            distances(
                np.sqrt(divide(squares * count * (count - 2), (count - 1) * (count - 1 - squares), np.inf))
            )
            for squares in (standard[rows][:, spread > 0] ** 2 for rows in chunks(count, 256))
        ]
    )
    logs = np.log(apart + 1e-12)
    reach = max(4 * 1.4826 * np.median(np.abs(logs - np.median(logs))), np.log(1.5))
    farthest = min(
        max(np.exp(np.median(logs) + reach), np.quantile(apart, 0.98, method="lower")), _LARGEST_Z / 2
    )
    pattern = _correlations(standard, [np.arange(count)], [held_out])[0]
    return Profile(mean, spread, pattern, float(farthest), float(np.quantile(coverage, 0.05, method="lower")))
