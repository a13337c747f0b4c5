"""What an input adds: a stack that has it, less the same stack without it, on the same folds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from eigenbrain.models.fusion import Scored, stack
from eigenbrain.study.evaluation.runs import STACKED, Study
from eigenbrain.study.metrics.held_out import HeldOut
from eigenbrain.study.metrics.intervals import difference, estimate_of
from eigenbrain.study.metrics.tables import beats_chance, metric_table

#: One input's work on each fold.
Work = Sequence[Scored]


def _unscored(like: Scored) -> Scored:
    """The work of an input that a fold could not train on."""
    names = ("evidence", "scores", "estimates", "guesses", "held_out")
    blank: dict[str, Any] = {name: np.full_like(getattr(like, name), np.nan) for name in names}
    return replace(like, **blank)


def _work_by_input(study: Study, model: str) -> dict[str, Work]:
    scored = study.runs[STACKED].scored[model]
    names = list(study.candidates[model].inputs)
    if len(names) == 1:
        return {names[0]: scored}
    return {name: [fold.parts.get(name) or _unscored(fold) for fold in scored] for name in names}


def _together(study: Study, inputs: Sequence[Work]) -> HeldOut:
    """The predictions of some inputs' stack, for every row."""
    if len(inputs) == 1 and not any(np.isnan(fold.evidence).any() for fold in inputs[0]):
        return study.collect(inputs[0], study.runs[STACKED].folds)
    design = study.design
    stacked = [
        stack(parts, outcome=design.outcome, targets=design.targets.take(fold.train), pooled=False)
        for fold, *parts in zip(study.runs[STACKED].folds.folds, *inputs)
    ]
    return study.collect(stacked, study.runs[STACKED].folds)


def _gain(study: Study, whole: HeldOut, without: HeldOut) -> dict[str, Any]:
    """The paired difference, and the two figures that it comes from."""
    table = metric_table(study.design.outcome)
    with_draws = table.added_draws(whole)
    without_draws = table.added_draws(without)
    # Covariates on which the groups were matched score below chance, and noise would seem to add to them.
    without_draws += max(0.0, table.chance_added - estimate_of(without_draws))
    gap = difference(with_draws, without_draws, whole, study.design.fewest_persons)
    return gap | {"with": estimate_of(with_draws), "without": estimate_of(without_draws)}


def what_imaging_adds(study: Study, model: str, is_above_chance: bool) -> dict[str, Any]:
    """A model's imaging beside all else that is known: the covariates, and any columns of ``--with``."""
    work = _work_by_input(study, model)
    inputs = study.candidates[model].inputs
    others = [work[name] for name in work if not inputs[name].is_imaging]
    if study.baseline is not None:
        others.append(study.runs[STACKED].scored[study.baseline])
    if not others:
        return {}
    imaging = [work[name] for name in work if inputs[name].is_imaging]
    gain = _gain(study, _together(study, [*imaging, *others]), _together(study, others))
    metric = metric_table(study.design.outcome).added
    return {
        f"added_{metric}": gain["difference"],
        f"covariates_{metric}": gain["without"],
        f"stacked_{metric}": gain["with"],
        "imaging_adds": is_above_chance and bool(gain["interval"][0] > 0),
        "intervals": {f"added_{metric}": gain["interval"]},
    }


def _input_figures(study: Study, name: str, work: Mapping[str, Work], whole: HeldOut) -> dict[str, Any]:
    table = metric_table(study.design.outcome)
    held_out = study.collect(work[name], study.runs[STACKED].folds).scored_rows()
    alone = table.measure(held_out, study.design.outcome).summary
    gain = _gain(study, whole, _together(study, [work[other] for other in work if other != name]))
    figures = {"metric": table.added, "added": gain["difference"], "intervals": {"added": gain["interval"]}}
    figures["adds"] = beats_chance(study.design.outcome, alone) and bool(gain["interval"][0] > 0)
    if table.added in alone:
        figures["alone"] = alone[table.added]
        figures["intervals"]["alone"] = alone["intervals"][table.added]
    return figures | {"metrics_alone": alone}


def what_each_input_adds(study: Study, model: str) -> dict[str, Any]:
    """For each input of a stack: its figure alone, on those who have it, and what it adds to the rest."""
    work = _work_by_input(study, model)
    whole = study.held_out(model, STACKED)
    return {name: _input_figures(study, name, work, whole) for name in work}
