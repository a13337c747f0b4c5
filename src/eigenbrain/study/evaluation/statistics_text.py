"""The sentences of a Methods section on folds, metrics, intervals, permutations and what imaging adds."""

from eigenbrain.cohort.nouns import person_noun
from eigenbrain.errors import listing
from eigenbrain.models.outcomes import Classes
from eigenbrain.study.design.units import DRAWS
from eigenbrain.study.evaluation.folding import deals_anew_for_permutations
from eigenbrain.study.evaluation.learning_curve import N_PARTS
from eigenbrain.study.evaluation.runs import MAIN, SITES, STACKED, Study
from eigenbrain.study.evaluation.verdict import non_imaging_columns
from eigenbrain.study.metrics.tables import METRIC_TITLES, metric_table


def _folds(study: Study) -> list[str]:
    design = study.design
    scheme = study.runs[MAIN].folds.scheme
    sentences = [
        f"Models were assessed by {scheme.describe()} (seed {design.plan.seed}), with all imputation, "
        "scaling, tuning and calibration inside the training set."
    ]
    if scheme.kind == "stratified" and not design.counts:
        sentences.append(f"The strata were quantiles of {design.outcome.describe()}.")
    if scheme.kind == "stratified" and design.counts and design.sites is not None:
        sentences.append("Folds were also balanced within site.")
    if design.plan.person:
        sentences.append(f"Rows with the same {design.plan.person} stayed together, and counted once.")
    if SITES in study.runs and scheme.kind != "site":
        sentences.append("Each site was also held out in turn.")
    return sentences


def _class_metrics(study: Study) -> list[str]:
    sentences = ["AUC is the mean over folds."]
    if study.held_out(study.headline).is_fixed:
        sentences = ["AUC is that of the test set."]
    if study.runs[MAIN].folds.pooled:
        sentences = ["AUC pools the folds' scores, which hold no class prior."]
    if len(study.design.counts) > 2:
        sentences.append(
            "It is the macro average of each class against the rest; "
            "a pairwise AUC ranks the subjects of two classes by the odds between those two."
        )
    if study.design.outcome.kind == "ordered":
        sentences.append(
            "Cohen's κ has quadratic weights, and Spearman's ρ compares expected with true stages."
        )
    return sentences


def _continuous_metrics(study: Study) -> list[str]:
    sentences = ["Pearson's r, R², MAE and RMSE are taken over all held-out predictions of a repeat."]
    if study.runs[MAIN].folds.scheme.n_repeats > 1:
        sentences.append("They are averaged over repeats.")
    if SITES in study.runs:
        sentences.append("With sites held out, r is taken within sites.")
    sentences.append("A subject's 95% range comes from held-out errors within the training set.")
    return sentences


def _use(study: Study) -> list[str]:
    outcome = study.design.outcome
    if not isinstance(outcome, Classes):
        return ["Calibration is the slope of observed on predicted values, and their mean difference."]
    sentences = outcome.describe_use() or ["A subject is called the most probable class."]
    sentences.append(
        "The calibration slope is that of a logistic regression on the predicted log odds, "
        "and the intercept is fitted at a slope of 1."
    )
    if outcome.positive is not None:
        mix = "the cohort's mix of classes" if outcome.prevalence is None else "that prevalence"
        sentences.append(
            "Predictive values, the Brier score, calibration and net benefit (Vickers and Elkin 2006) "
            f"are for {mix}."
        )
    return sentences


def _intervals(study: Study) -> str:
    samples = f"{DRAWS} bootstrap samples of {person_noun(study.design.cohort.inputs.values())}"
    if study.design.counts:
        samples += " within class"
    held_out = study.held_out(study.headline)
    if held_out.is_fixed:
        return f"The 95% intervals use the variance over {samples}, and are those of the one trained model."
    if not held_out.repeats_show_training:
        return (
            f"The 95% intervals use twice the variance over {samples}, to allow for the variance of training."
        )
    return (
        f"The 95% intervals add the variance over {samples} "
        "and that of training, as estimated from the differences between repeats."
    )


def _permutations(study: Study) -> list[str]:
    if not study.null_values:
        return []
    design = study.design
    statistic = "AUC" if design.counts else "the correlation within folds"
    shuffled = f"whole {person_noun(design.cohort.inputs.values())}"
    if design.sites is not None:
        shuffled += " within site"
    if deals_anew_for_permutations(design, study.runs[MAIN].folds):
        shuffled += ", on folds that were dealt without the outcome"
    count = design.plan.permutations
    return [f"The p-value of {statistic} repeats the procedure on {count} permutations of {shuffled}."]


def _breakdowns(study: Study) -> list[str]:
    sentences = []
    columns = study.design.subgroup_columns
    if columns:
        sentences.append(
            f"Subgroups by {listing(columns, 20)} share the same held-out predictions; "
            "numbers were cut at round values near their median or tertiles."
        )
    if study.curve:
        scheme = study.curve[N_PARTS].folds.scheme
        sentences.append(
            "The learning curve trains on nested, stratified parts of each training set, "
            f"and keeps the test sets of {scheme.describe()}."
        )
    return sentences


def _additions(study: Study) -> list[str]:
    if STACKED not in study.runs:
        return []
    table = metric_table(study.design.outcome)
    metric = METRIC_TITLES[table.added]
    sentences = []
    columns = non_imaging_columns(study)
    if columns:
        sentences.append(
            f"The added {metric} is that of a stack of imaging with {listing(columns, 20)}, fitted on inner "
            f"held-out scores, less that of those columns alone or chance ({table.chance_added:g}), "
            "whichever is higher."
        )
    if any(len(candidate.inputs) > 1 for candidate in study.candidates.values()):
        sentences.append(f"What an input adds is the {metric} of all inputs, less that of the others' stack.")
    if study.runs[STACKED] is not study.runs[MAIN]:
        sentences.append(f"Additions were measured by {study.runs[STACKED].folds.scheme.describe()}.")
    return sentences


def describe_statistics(study: Study) -> list[str]:
    """How the study's figures were reached, a sentence an item."""
    metrics = _class_metrics(study) if study.design.counts else _continuous_metrics(study)
    return [
        *_folds(study),
        *metrics,
        *_use(study),
        _intervals(study),
        *_additions(study),
        *_permutations(study),
        *_breakdowns(study),
    ]
