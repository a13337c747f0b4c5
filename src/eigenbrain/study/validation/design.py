"""A labelled cohort set out for a saved model, and checked for that model's training subjects."""

import shlex
from dataclasses import replace

import numpy as np

from eigenbrain.cohort.cohort import Cohort
from eigenbrain.cohort.copies import are_repeats
from eigenbrain.data.participants import Sheet
from eigenbrain.errors import InputError, listing
from eigenbrain.models.outcomes import Classes, Continuous, Outcome
from eigenbrain.options.plan import Plan
from eigenbrain.options.source import Source, label_column
from eigenbrain.study.design.design import Design, make_design, require_cohort
from eigenbrain.study.design.outcome_choice import rows_without_outcome
from eigenbrain.study.design.plan import completed
from eigenbrain.study.trained.fingerprints import find_trained
from eigenbrain.study.trained.model import TrainedModel

_MOST_NAMED = 200
UNCHECKED = (
    "This model holds no fingerprints of its training subjects, so eigenbrain cannot check that none of "
    "them is in this cohort. If any is, the figures are too good."
)


def outcome_option(model: TrainedModel, source: Source, plan: Plan) -> dict[str, str]:
    """``label`` or ``target`` with its column: as it was named, or else the one that the model learnt."""
    named = {"label": plan.label, "target": plan.target}
    if not any(named.values()):
        named = {"label": label_column(source, None), "target": source.target}
    option, other = ("label", "target") if isinstance(model.outcome, Classes) else ("target", "label")
    if named[other]:
        cause = f"The model predicts {model.outcome.describe()}, so --{other} does not apply"
        raise InputError(cause, f"Name the column with --{option}.")
    column = named[option] or model.outcome.column
    if not column:
        raise InputError("The model does not know the name of its outcome", f"Name it with --{option}.")
    return {option: column}


def _require_known_labels(outcome: Classes, sheet: Sheet, plan: Plan) -> None:
    known = list(outcome.positions)
    labels = np.delete(sheet.levels_as(str(plan.label), known), list(rows_without_outcome(sheet, plan)))
    unknown = sorted(set(labels) - set(known))
    if not unknown:
        return
    remedy = "Write the labels as in training."
    shared = [name for name in known if name in labels]
    if shared:
        remedy += f" To leave the others out, give `--classes {shlex.quote(','.join(shared))}`."
    cause = f"The column {plan.label} has {listing(unknown)}, and the model knows only {listing(known, 20)}"
    raise InputError(cause, remedy, sheet.table.path)


def _outcome(model: TrainedModel, sheet: Sheet, plan: Plan) -> Outcome:
    """The model's outcome, as this sheet holds it."""
    if not sheet.first_named(str(plan.label or plan.target)):
        option = "--label" if plan.label else "--target"
        remedy = (
            f"Name the column that holds the truth with {option}, from {listing(sheet.table.header, 20)}."
        )
        raise InputError(f"There is no column {plan.label or plan.target}", remedy, sheet.table.path)
    if len(rows_without_outcome(sheet, plan)) == len(sheet.ids):
        cause = f"No row has a value of {plan.label or plan.target}"
        raise InputError(cause, "To score subjects without one, use predict.", sheet.table.path)
    if not isinstance(model.outcome, Classes):
        return Continuous(plan.target)
    outcome = replace(model.outcome, names=tuple(map(str, model.outcome.names)), column=plan.label)
    _require_known_labels(outcome, sheet, plan)
    return outcome


def validation_design(model: TrainedModel, cohort: Cohort, plan: Plan) -> Design:
    """Subgroups are by age and by the model's covariates, as far as the sheet has them."""
    require_cohort(cohort)
    sheet = cohort.sheet
    plan = replace(plan, **outcome_option(model, cohort.source, plan))  # type: ignore[arg-type]
    covariates = ["age"]
    site = plan.site
    if model.adjustment:
        covariates = [*model.adjustment.covariate_names] or covariates
        site = site or sheet.first_named(*filter(None, [model.adjustment.site]))
    outcome_column = str(plan.label or plan.target).casefold()
    usable = [name for name in covariates if sheet.first_named(name) and name.casefold() != outcome_column]
    plan = completed(replace(plan, covariates=usable, site=site), cohort.source)
    return make_design(cohort, plan, set_aside=False, outcome=_outcome(model, sheet, plan))


def check_unseen(model: TrainedModel, cohort: Cohort) -> str:
    """Refuse a cohort that holds training subjects. Otherwise, say what was checked."""
    fingerprints = model.training_set.fingerprints if model.training_set else {}
    inputs = model.inputs_of(cohort, notes=[])
    checked = [name for name in fingerprints if name in inputs]
    if not checked:
        return UNCHECKED
    ratios: dict[int, float] = {}
    for name in checked:
        rows = np.flatnonzero(inputs[name].available)
        if rows.size:
            for row, ratio in find_trained(fingerprints[name], inputs[name].take(rows)).items():
                ratios[int(rows[row])] = min(ratio, ratios.get(int(rows[row]), ratio))
    if not ratios and not all(inputs[name].description.shape for name in checked):
        return "By their fingerprints, no more of these graphs equal a training graph than chance explains."
    if not ratios:
        return "By fingerprints of their data, none of these scans was found among the training scans."
    names = listing(cohort.ids[sorted(ratios)], _MOST_NAMED)
    if are_repeats(list(ratios.values()), len(cohort)):
        cause = (
            f"The model was trained on {len(ratios)} of these scans, by fingerprints of their data: {names}"
        )
        remedy = "Remove them from the sheet, with any other scans of those persons. Or train without them."
        raise InputError(cause, remedy)
    return f"These scans are so like training scans that they may be of the same persons: {names}."
