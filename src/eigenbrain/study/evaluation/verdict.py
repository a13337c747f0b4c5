"""A result in plain sentences."""

from itertools import combinations
from typing import Any

from eigenbrain.cohort.nouns import person_noun
from eigenbrain.errors import listing
from eigenbrain.models.outcomes import Classes, Outcome
from eigenbrain.study.design.design import WITH
from eigenbrain.study.evaluation.folding import unmixed, varies_within
from eigenbrain.study.evaluation.runs import MAIN, Study
from eigenbrain.study.metrics.classes import pair_name
from eigenbrain.study.metrics.tables import METRIC_TITLES, beats_chance, metric_table, with_interval

#: A doubling of the training set that gains less than this, in AUC or r, is not worth its cost.
_SLIGHT_GAIN = 0.02
#: The metrics whose differences between subgroups are said.
_WATCHED = ("auc", "sensitivity", "specificity", "r")
_MOST_PAIRS = 10


def _task(outcome: Outcome) -> str:
    if not isinstance(outcome, Classes):
        return f"predicts {outcome.describe()} with"
    if outcome.positive is None:
        return f"ranks each of {outcome.describe()} against the rest with mean"
    positive = outcome.names[outcome.positive]
    return f"tells {positive} (the positive class) from {outcome.names[1 - outcome.positive]} with"


def _main_figure(model: str, outcome: Outcome, metrics: dict[str, Any], tested: str) -> str:
    table = metric_table(outcome)
    title = METRIC_TITLES[table.main]
    if table.main not in metrics:
        line = f"The model {model} has no {title} here, because its predictions or the outcome do not vary."
        for name in ("sensitivity", "specificity"):
            if name in metrics:
                line += f" Its {name} is {with_interval(metrics, name)}, in {tested}."
        return line
    low, high = metrics["intervals"][table.main]
    line = (
        f"The model {model} {_task(outcome)} {title} {metrics[table.main]:.3f} "
        f"(95% interval {low:.3f} to {high:.3f}), in {tested}."
    )
    if not beats_chance(outcome, metrics):
        line += f" That is not shown to be better than chance ({table.chance:g})."
    return line


def _pairs(outcome: Outcome, metrics: dict[str, Any]) -> list[str]:
    if not (isinstance(outcome, Classes) and "pairwise_auc" in metrics and beats_chance(outcome, metrics)):
        return []
    told: list[str] = []
    confused: list[str] = []
    for first, second in combinations(outcome.names, 2):
        name = pair_name(first, second)
        if name in metrics["pairwise_auc"]:
            is_told = metrics["intervals"]["pairwise_auc"][name][0] > metric_table(outcome).chance
            side = told if is_told else confused
            side.append(f"{first} from {second} (AUC {metrics['pairwise_auc'][name]:.2f})")
    sentences = []
    if told:
        sentences.append(f"It tells {listing(told, _MOST_PAIRS)}.")
    if confused:
        sentences.append(f"It is not shown to tell {listing(confused, _MOST_PAIRS)}.")
    return [" ".join(sentences)]


def _errors(metrics: dict[str, Any]) -> list[str]:
    """How far predictions of a number or a stage miss."""
    if "kappa" in metrics:
        return [
            f"Its stages agree with the true ones with a weighted kappa of {with_interval(metrics, 'kappa')}."
        ]
    if "mae" in metrics:
        return [
            f"Its mean absolute error is {metrics['mae']:.3g}; "
            f"guessing the mean gives {metrics['mae_of_mean']:.3g}."
        ]
    return []


def _use(outcome: Outcome, metrics: dict[str, Any]) -> list[str]:
    sentences = outcome.describe_use()
    if not sentences:
        return []
    titles = {"sensitivity": "sensitivity", "specificity": "specificity", "ppv": "PPV", "npv": "NPV"}
    figures = [f"{title} {with_interval(metrics, name)}" for name, title in titles.items() if name in metrics]
    sentences.append(f"That gives {listing(figures)}.")
    if outcome.population is None:
        sentences.append("PPV and NPV are for this cohort's mix of classes.")
    return [" ".join(sentences)]


def _subgroup_gaps(metrics: dict[str, Any]) -> list[str]:
    """The metrics whose intervals in two groups of a column do not meet."""
    lines = []
    for column, groups in metrics.get("subgroups", {}).items():
        for metric in _WATCHED:
            ends = {name: each["intervals"][metric] for name, each in groups.items() if metric in each}
            best = max(ends, key=lambda name: ends[name][0], default=None)
            worst = min(ends, key=lambda name: ends[name][1], default=None)
            if ends and ends[best][0] > ends[worst][1]:
                lines.append(
                    f"{METRIC_TITLES[metric]} differs with {column}: {groups[best][metric]:.2f} for {best}, "
                    f"and {groups[worst][metric]:.2f} for {worst}."
                )
    return lines


def model_verdict(
    model: str, outcome: Outcome, metrics: dict[str, Any], n_persons: int, noun: str = "persons"
) -> list[str]:
    """The sentences that follow from one model's metrics alone, however it was tested."""
    return [
        _main_figure(model, outcome, metrics, f"{n_persons} {noun}"),
        *_pairs(outcome, metrics),
        *_errors(metrics),
        *_use(outcome, metrics),
        *_subgroup_gaps(metrics),
    ]


def non_imaging_columns(study: Study) -> list[str]:
    """All that the headline model's imaging was set against."""
    inputs = list(study.candidates[study.headline].inputs.values())
    if study.baseline is not None:
        inputs += study.candidates[study.baseline].inputs.values()
    return list(
        dict.fromkeys(name for each in inputs if not each.is_imaging for name in each.description.regions)
    )


def _imaging(study: Study, metrics: dict[str, Any]) -> list[str]:
    if "imaging_adds" in metrics:
        table = metric_table(study.design.outcome)
        adds = "adds" if metrics["imaging_adds"] else "is not shown to add anything"
        title = METRIC_TITLES[table.added]
        without = metrics[f"covariates_{table.added}"]
        columns = non_imaging_columns(study)
        gives, does = ("gives", "does") if len(columns) == 1 else ("give", "do")
        alone = f"{gives} {title} {without:.3f}"
        if without <= table.chance_added + 1e-9:
            alone = f"{does} no better than chance"
        return [
            f"Imaging {adds} to {listing(columns)}, which alone {alone}: "
            f"the added {title} is {with_interval(metrics, f'added_{table.added}')}."
        ]
    if study.baseline is None and not study.design.cohort.source.graphs:
        return [
            "No covariate or site was given, so this does not show that imaging adds to age, sex or site."
        ]
    return []


def _inputs(metrics: dict[str, Any]) -> list[str]:
    sentences = []
    for name, figures in metrics.get("inputs", {}).items():
        adds = "adds" if figures["adds"] else "is not shown to add"
        title = METRIC_TITLES[figures["metric"]]
        subject = "The input of sheet columns" if name == WITH else f"The input {name}"
        sentences.append(f"{subject} {adds} to the rest ({title} {figures['added']:+z.3f}).")
    return [" ".join(sentences)] if sentences else []


def _sites(study: Study, metrics: dict[str, Any]) -> list[str]:
    design = study.design
    main = metric_table(design.outcome).main
    if design.sites is not None and not varies_within(design.sites, design.targets.values):
        return [f"{unmixed(design, 'site')}. There is no figure for a new site."]
    if main in metrics.get("held_out_sites", {}) and study.runs[MAIN].folds.scheme.kind != "site":
        figure = with_interval(metrics["held_out_sites"], main)
        return [f"With each site held out, {METRIC_TITLES[main]} is {figure}."]
    return []


def more_subjects(curve: dict[str, Any], noun: str) -> str:
    """Whether more subjects would help, from a model's ``learning_curve``."""
    gain = curve["gain"]
    low, high = gain["interval"]
    answer = "It is not clear whether more subjects would help"
    if low > 0:
        answer = "More subjects would probably help"
    elif min(high, 1 - curve["points"][-1]["value"]) < _SLIGHT_GAIN:
        answer = "More subjects are unlikely to help much"
    return (
        f"{answer}: going from {gain['from']} to {gain['to']} training {noun} changed "
        f"{METRIC_TITLES[curve['metric']]} by {gain['difference']:+.3f} ({low:+.3f} to {high:+.3f})."
    )


def verdict(study: Study, metrics: dict[str, Any]) -> list[str]:
    """From the headline model's metrics."""
    is_tested = (study.runs[MAIN].folds.assignment >= 0).any(0)
    n_persons = len(set(study.design.targets.persons[is_tested].tolist()))
    noun = person_noun(study.design.cohort.inputs.values())
    first, *details = model_verdict(study.headline, study.design.outcome, metrics, n_persons, noun)
    table = metric_table(study.design.outcome)
    if metrics.get(table.main, table.chance) < table.chance and not study.held_out(study.headline).is_fixed:
        first += " Cross-validation often falls below chance where there is nothing to find."
    lines = [first]
    if "p_value" in metrics:
        lines.append(f"Against {study.design.plan.permutations} permutations, p = {metrics['p_value']:.3g}.")
    lines += [*details, *_imaging(study, metrics), *_inputs(metrics), *_sites(study, metrics)]
    if "learning_curve" in metrics:
        lines.append(more_subjects(metrics["learning_curve"], noun))
    return lines
