"""What drives a study's headline model: an activation pattern for each of its imaging inputs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from eigenbrain.arrays import Array
from eigenbrain.maps.patterns import Pattern, Signals, activation_pattern
from eigenbrain.models.fusion import Scored
from eigenbrain.models.heads.classes import one_against_rest
from eigenbrain.models.outcomes import Classes, OrderedClasses, Outcome, expected_stage
from eigenbrain.study.evaluation.runs import MAIN, Study

_MOST_FOLDS = 50


@dataclass(frozen=True)
class Direction:
    """What one score rises toward: its ``name`` in pattern.tsv, and a ``phrase`` such as "toward AD"."""

    name: str
    phrase: str


@dataclass(frozen=True)
class Explanation:
    """A pattern for each imaging input, by name, with a signal for each of the ``directions``."""

    directions: list[Direction]
    patterns: dict[str, Pattern]

    def table(self) -> Any:
        """The content of ``pattern.tsv``: for each input and direction, the strongest features first."""
        blocks = []
        headings: dict[str, None] = {}
        for name, pattern in self.patterns.items():
            measured = pattern.measured
            headings |= dict.fromkeys(measured.feature_headings)
            features = pd.DataFrame(measured.feature_names(), columns=list(measured.feature_headings))
            for signal, direction in enumerate(self.directions):
                columns = {
                    "class": direction.name,
                    "change": pattern.change[signal],
                    "stability": pattern.stability[signal],
                    "standardised": pattern.standardised[signal],
                    "input": name,
                }
                block = features.assign(**columns)
                blocks.append(block.sort_values("standardised", key=abs, ascending=False, kind="stable"))
        return pd.concat(blocks, ignore_index=True)[[*headings, *columns]]


def contrasted_classes(outcome: Classes) -> list[int]:
    """The classes that are each set against the rest: the positive one, or else all."""
    if outcome.positive is None:
        return list(range(len(outcome.names)))
    return [outcome.positive]


def _directions(outcome: Outcome) -> list[Direction]:
    if isinstance(outcome, OrderedClasses):
        return [Direction(str(outcome.names[-1]), "toward later stages")]
    if isinstance(outcome, Classes):
        names = [str(outcome.names[label]) for label in contrasted_classes(outcome)]
        return [Direction(name, f"toward {name}") for name in names]
    return [Direction(outcome.describe(), f"with higher {outcome.describe()}")]


def _signal_values(outcome: Outcome, evidence: Array) -> Array:
    """From rows x width evidence to rows x directions."""
    if isinstance(outcome, OrderedClasses):
        return expected_stage(one_against_rest(evidence))[:, None]
    if isinstance(outcome, Classes):
        return one_against_rest(evidence)[:, contrasted_classes(outcome)]
    return evidence


def _work_on(name: str, scored: Scored) -> Scored | None:
    """One input's share of a fold's work. None if the fold had too few subjects with that input."""
    if not scored.parts:
        return scored
    return scored.parts.get(name)


def _signals(study: Study, name: str, available: Array) -> list[Signals]:
    """An input's own held-out scores in each fold, with rows counted among those who have the input."""
    run = study.runs[MAIN]
    positions = np.cumsum(available) - 1
    step = max(1, len(run.folds.folds) // _MOST_FOLDS)
    signals = []
    for fold, scored in zip(run.folds.folds[::step], run.scored[study.headline][::step]):
        work = _work_on(name, scored)
        if work is not None:
            is_scored = ~np.isnan(work.held_out[:, 0])
            values = _signal_values(study.design.outcome, work.held_out[is_scored])
            signals.append(Signals(positions[fold.train[is_scored]], values))
    return signals


def explain_study(study: Study) -> Explanation | None:
    """The headline model's patterns, or None if it reads no imaging."""
    patterns = {}
    for name, measured in study.candidates[study.headline].inputs.items():
        if not measured.is_imaging:
            continue
        signals = _signals(study, name, measured.available)
        if signals:
            patterns[name] = activation_pattern(measured.only_available(), signals)
    if not patterns:
        return None
    return Explanation(_directions(study.design.outcome), patterns)
