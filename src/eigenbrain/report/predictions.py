"""Predictions in words, for the page and the terminal."""

from collections.abc import Iterable

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import listing
from eigenbrain.models.heads.linear import Head
from eigenbrain.models.outcomes import Classes
from eigenbrain.report.tables import Table
from eigenbrain.study.prediction import LACKING, Prediction
from eigenbrain.study.trained import TrainedModel

_MOST_CLASSES = 50
#: Shares that differ by less than this print alike.
_SAME_SHARE = 0.005


def model_sentence(model: TrainedModel) -> str:
    """What the model is, and what it was trained on."""
    sentence = f"The model is {model.name}"
    if len(model.parts) > 1:
        sentence += f", on the inputs {listing(model.parts, len(model.parts))}"
    if model.counts:
        counts = [f"{name} (n = {count})" for name, count in model.counts.items()]
        return f"{sentence}. It was trained on {listing(counts, _MOST_CLASSES)}."
    if model.n_persons:
        return (
            f"{sentence}. It was trained on {model.n_persons} persons to predict {model.outcome.describe()}."
        )
    return f"{sentence}. It predicts {model.outcome.describe()}."


def _final_head(model: TrainedModel) -> Head:
    if model.stacks:
        return model.stacks[()]
    return next(iter(model.parts.values())).rule.head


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
            "Each range holds the true value of 95% of subjects like those it was trained on. Predictions "
            "lean toward the training mean, so ranges miss more often at either extreme."
        )
    no_evidence = np.zeros((1, len(model.outcome.names)))
    [priors] = _final_head(model).estimates(no_evidence)
    mix = _shares_text(model.outcome.names, priors)
    return f"Its probabilities assume a population of {mix}.{_source_of_priors(model, priors)}"


def _estimate_columns(prediction: Prediction) -> dict[str, list[str]]:
    table = prediction.predictions
    outcome = prediction.model.outcome
    if isinstance(outcome, Classes):
        columns = {"Predicted": [str(name) for name in table["predicted"]]}
        for name in outcome.names:
            columns[f"P({name})"] = [f"{share:.3f}" for share in table[f"probability_{name}"]]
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


def predictions_table(prediction: Prediction) -> Table:
    """A row for each scan, in the order of the cohort. The flags come last."""
    table = prediction.predictions
    columns = {"Subject": list(table["participant_id"])} | _estimate_columns(prediction)
    if LACKING in table and table[LACKING].any():
        columns["Lacks"] = list(table[LACKING])
    columns["Flags"] = list(table["flags"])
    return Table(list(columns), list(zip(*columns.values())))
