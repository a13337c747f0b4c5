"""Predictions in words, for the page and the terminal."""

from collections.abc import Iterable
from typing import cast

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.cohort.nouns import person_noun
from eigenbrain.data.inputs import Input
from eigenbrain.errors import listing
from eigenbrain.maps.norms import FEWEST_CONTROLS, Norms, has_regions, measure_names
from eigenbrain.models.outcomes import Classes
from eigenbrain.report.tables import Table
from eigenbrain.spelling import spelt
from eigenbrain.study.metrics.tables import METRIC_TITLES
from eigenbrain.study.prediction.deviations import layout_of
from eigenbrain.study.prediction.result import LACKING, Prediction
from eigenbrain.study.trained.model import TrainedModel

_MOST_CLASSES = 50
#: Shares that differ by less than this print alike.
_SAME_SHARE = 0.005


def _input_words(model: TrainedModel, name: str) -> str:
    if name in model.imaging:
        return f"the input {name}"
    return f"the sheet's {listing(model.parts[name].rule.description.regions)}"


def model_sentence(model: TrainedModel) -> str:
    """What the model is, and what it was trained on."""
    sentence = f"The model is {model.name}"
    if len(model.parts) > 1:
        inputs = [_input_words(model, name) for name in model.parts]
        sentence += f", on {' and '.join(inputs)}"
    if model.counts:
        counts = [f"{name} (n = {count})" for name, count in model.counts.items()]
        return f"{sentence}. It was trained on {listing(counts, _MOST_CLASSES)}."
    if model.n_persons:
        persons = f"{model.n_persons} {person_noun(model.imaging.values())}"
        return f"{sentence}. It was trained on {persons} to predict {model.outcome.describe()}."
    return f"{sentence}. It predicts {model.outcome.describe()}."


def _shares_text(names: Iterable[object], shares: Array) -> str:
    return listing([f"{100 * share:.3g}% {name}" for name, share in zip(names, shares)], _MOST_CLASSES)


def _source_of_priors(model: TrainedModel, priors: Array) -> str:
    if not model.counts:
        return ""
    sizes = np.array(list(model.counts.values()))
    shares = sizes / sizes.sum()
    if np.abs(priors - shares).max() < _SAME_SHARE:
        return " That is the training set's mix."
    mix = _shares_text(model.counts, shares)
    setting = next(iter(model.parts.values())).parameters.get("priors", "training")
    if isinstance(setting, str) and setting == "training":
        return f" The training set had {mix}, drawn toward equal shares as far as chance explains the gap."
    return f" That is the model's setting; the training set had {mix}."


def assumption_sentence(model: TrainedModel) -> str:
    """What the probabilities, or the ranges, take for granted."""
    if not isinstance(model.outcome, Classes):
        return (
            "Each range holds the true value of 95% of subjects like those of the training set. Predictions "
            "lean toward the training mean, so ranges miss more often at either extreme."
        )
    if model.outcome.prevalence is not None:
        return " ".join(model.describe_use())
    no_evidence = np.zeros((1, len(model.outcome.names)))
    [priors] = model.head.estimates(no_evidence)
    mix = _shares_text(model.outcome.names, priors)
    sentence = f"Probabilities assume a population of {mix}.{_source_of_priors(model, priors)}"
    return " ".join([sentence, *model.describe_use()])


def probability_text(probability: float) -> str:
    """Three decimals, and never certainty."""
    return {"0.000": "<0.001", "1.000": ">0.999"}.get(f"{probability:.3f}", f"{probability:.3f}")


def _estimate_columns(prediction: Prediction) -> dict[str, list[str]]:
    table = prediction.predictions
    outcome = prediction.model.outcome
    if isinstance(outcome, Classes):
        columns = {"Predicted": [str(name) for name in table["predicted"]]}
        for name in outcome.names:
            columns[f"P({name})"] = list(map(probability_text, table[f"probability_{name}"]))
        return columns
    # Two or three digits of the narrowest range.
    narrowest = max((table["upper"] - table["lower"]).min(), 1e-9)
    style = f".{max(0, 2 - int(np.floor(np.log10(narrowest))))}f"
    return {
        f"Predicted {outcome.column or 'value'}": [format(value, style) for value in table["predicted"]],
        "95% range": [
            f"{low:{style}} to {high:{style}}" for low, high in zip(table["lower"], table["upper"])
        ],
    }


def _lacking_words(model: TrainedModel, names: str) -> str:
    """The input of sheet columns is called by its columns."""
    words: list[str] = []
    for name in names.split(", "):
        if name in model.parts and name not in model.imaging:
            words += model.parts[name].rule.description.regions
        else:
            words.append(name)
    return ", ".join(words)


def predictions_table(prediction: Prediction) -> Table:
    """A row for each scan, in the order of the cohort. The flags come last."""
    table = prediction.predictions
    columns = {"Subject": prediction.names} | _estimate_columns(prediction)
    if LACKING in table and table[LACKING].any():
        columns["Lacks"] = [_lacking_words(prediction.model, names) for names in table[LACKING]]
    columns["Flags"] = list(table["flags"])
    return Table(list(columns), list(zip(*columns.values())))


def accuracy_sentence(model: TrainedModel) -> str:
    """How well the model did in training, and what may flatter it."""
    if model.standing is None:
        return "This model holds no measure of its accuracy. For one, use evaluate or validate."
    figures = [
        f"{METRIC_TITLES[name]} {value:.2f} ({low:.2f} to {high:.2f})"
        for name, (value, low, high) in model.standing.metrics.items()
    ]
    listed = "; ".join(figures)
    sentences = [
        f"On its training subjects, each scored while held out, with 95% intervals: {listed}.",
        "These may flatter it a little, since the same scores tuned it.",
    ]
    if model.standing.is_cross_validated:
        sentences = [f"In one cross-validation of its training set, with 95% intervals: {listed}."]
    if model.stacks:
        sentences.append("Each subject was scored on all the inputs that they had.")
    sentences.append("It may do worse at another site, or in other people; validate measures that.")
    return " ".join(sentences)


def _reference_sentence(model: TrainedModel, name: str, *, broad: bool = False) -> str:
    profile = model.parts[name].profile
    if profile is None or profile.referenced is None:
        return ""
    reference = profile.referenced.broad if broad else profile.referenced.reference
    return f" {model.prefix(name)}Each scan is relative to {reference.in_words(layout_of(model, name))}."


def reasons_sentence(model: TrainedModel) -> str:
    """What the figures behind a score are."""
    return (
        "Where the subject departs from the training mean, in standard deviations, in the way that goes with "
        "the prediction in the model's activation pattern."
        + "".join(_reference_sentence(model, name) for name in model.parts)
    )


def _term_words(model: TrainedModel, norms: Norms, terms: Array) -> str:
    """What the norms allow for in one subject."""
    names = np.array(list(model.terms or {}))
    is_known = ~np.isnan(terms)
    is_beyond = (terms < norms.trend.lows - 1e-9) | (terms > norms.trend.highs + 1e-9)
    words = "."
    if is_known.any():
        words = f", allowing for {' and '.join(names[is_known])}."
    if not is_known.all():
        words += f" This subject's {' and '.join(names[~is_known])} could not be allowed for."
    if not len(names):
        words += " The training sheet gave no age or sex for them."
    if is_beyond.any():
        words += f" None of them had this subject's {' or '.join(names[is_beyond])}; the nearest was used."
    return words


def norms_sentence(model: TrainedModel, layout: Input, name: str, terms: Array) -> str:
    """What one subject's deviations in an input are of, and who the norms are."""
    norms = cast(Norms, model.parts[name].norms)
    outcome = model.outcome
    whom = f"all {norms.n_persons} training subjects, who need not be healthy"
    if isinstance(outcome, Classes):
        whom = f"the {norms.n_persons} training subjects of the class {outcome.names[outcome.controls or 0]}"
    if model.adjustment and len(model.adjustment.sites) > 1:
        whom += " (from all sites together)"
    measures = " and ".join(measure_names(layout))
    return (
        f"Each region's {measures}, against {whom}{_term_words(model, norms, terms)}"
        f"{_reference_sentence(model, name, broad=True)}"
    )


def no_norms_sentence(model: TrainedModel) -> str:
    """Why a subject has no deviations."""
    if any(part.norms for part in model.parts.values()):
        return "This subject has none of the inputs that the model has norms for."
    if not any(has_regions(layout_of(model, name)) for name in model.parts.keys() & model.imaging.keys()):
        return "This model reads no brain regions, so it has no norms."
    if model.standing is None:
        return "This model holds no norms. To get them, train it again with train."
    if isinstance(model.outcome, Classes) and model.outcome.controls is None:
        return spelt(
            "This model holds no norms. To get them, train it again, and name a class with --controls."
        )
    return f"This model holds no norms: they need {FEWEST_CONTROLS} controls or more."
