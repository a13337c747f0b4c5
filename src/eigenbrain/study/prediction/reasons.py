"""The features behind each new subject's prediction."""

from collections.abc import Mapping

import numpy as np

from eigenbrain.arrays import Array, divide
from eigenbrain.data.inputs import Input
from eigenbrain.maps.profile import Profile
from eigenbrain.models.outcomes import Classes, OrderedClasses, Outcome
from eigenbrain.study.trained.model import TrainedModel
from eigenbrain.study.trained.standing import Outputs

#: A feature, and the subject's z-score in it.
Reason = tuple[str, float]
_N_REASONS = 5
#: Past this z-score, only the pattern ranks a subject's features.
_LARGEST_Z = 3
#: The power of the pattern, so that a large departure in a feature that matters little does not come first.
_SHARPNESS = 6


def _leanings(outcome: Outcome, outputs: Outputs) -> Array:
    """Rows x width: how to sum a profile's patterns into the one that goes with each prediction."""
    if not isinstance(outcome, Classes):
        return np.asarray(np.sign(outputs.evidence))
    classes = np.eye(len(outcome.names))
    called = outputs.guesses[:, 0].astype(np.intp)
    if not isinstance(outcome, OrderedClasses):
        return np.asarray(classes[called])
    # A middle stage has no pattern of its own: its subjects lean toward one end or the other.
    stages = np.arange(len(classes)) - (len(classes) - 1) / 2
    sides = np.sign(stages[called])
    sides = np.where(sides == 0, np.sign(outputs.estimates @ stages), sides)
    return np.outer(sides / 2, classes[-1] - classes[0])


def _input_weights(model: TrainedModel, inputs: Mapping[str, Input], n_rows: int) -> Array:
    """Rows x the model's parts: the weight that each row's stack gives each input."""
    if model.stacks is None:
        return np.ones((n_rows, 1))
    weights = np.zeros((n_rows, len(model.parts)))
    available = {name: measured.available for name, measured in inputs.items()}
    for row in range(n_rows):
        held = [place for place, name in enumerate(model.parts) if name in inputs and available[name][row]]
        weights[row, held] = model.stacks[tuple(held)].weights
    return weights


def _pulls(
    profile: Profile, measured: Input, leanings: Array, weights: Array
) -> list[list[tuple[float, Reason]]]:
    """For each row, the strongest features of one input, each after the size of its pull."""
    names = measured.feature_names()
    pulls_by_row = []
    for departures, leaning, weight in zip(profile.shown_departures(measured), leanings, weights):
        pattern = leaning @ profile.pattern
        relevance = np.sign(pattern) * divide(np.abs(pattern), np.abs(pattern).max()) ** _SHARPNESS
        pulls = weight * relevance * np.nan_to_num(departures.clip(-_LARGEST_Z, _LARGEST_Z))
        strongest = np.argpartition(-pulls, min(_N_REASONS, len(pulls) - 1))[:_N_REASONS]
        pulls_by_row.append(
            [
                (float(pulls[feature]), (measured.feature_title(names[feature]), float(departures[feature])))
                for feature in strongest
                if pulls[feature] > 0
            ]
        )
    return pulls_by_row


def find_reasons(model: TrainedModel, inputs: Mapping[str, Input], outputs: Outputs) -> list[list[Reason]]:
    """For each row, where it departs from the training mean in the way that goes with its prediction."""
    leanings = _leanings(model.outcome, outputs)
    weights = _input_weights(model, inputs, len(leanings))
    candidates: list[list[tuple[float, Reason]]] = [[] for _ in leanings]
    for (name, part), input_weights in zip(model.parts.items(), weights.T):
        if name not in inputs or part.profile is None:
            continue
        prefix = model.prefix(name)
        for row, pulls in enumerate(_pulls(part.profile, inputs[name], leanings, input_weights)):
            candidates[row] += [(pull, (prefix + title, z)) for pull, (title, z) in pulls]
    return [[reason for _, reason in sorted(pulls, reverse=True)[:_N_REASONS]] for pulls in candidates]
