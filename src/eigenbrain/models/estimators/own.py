"""A user's own scikit-learn estimator or pipeline, as one member under the usual head."""

import warnings
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar, Literal

import numpy as np
from sklearn.base import clone

from eigenbrain.arrays import Array, Kind
from eigenbrain.data.inputs import Input
from eigenbrain.errors import InputError
from eigenbrain.models.bases import conditioned
from eigenbrain.models.heads.linear import Weighting
from eigenbrain.models.members import Embedding, Fit, Member, Scorer, Split, Views
from eigenbrain.models.stages import StagedClassifier, StagedEstimator, StagedRegressor
from eigenbrain.models.targets import Targets
from eigenbrain.models.tuning import cross_fitted

#: What the estimator is given as ``X``.
Form = Literal["vectors", "filled", "arrays"]
FORM_WORDS: dict[Form, str] = {
    "vectors": "one vector of features a subject",
    "filled": "one vector of features a subject, with training means for missing values",
    "arrays": "each subject's values as they were read",
}
#: Probabilities of 0 and 1, which forests give, would have infinite log odds.
_LEAST_PROBABILITY = 1e-12


def _no_scorer() -> Scorer:
    raise InputError("Your own estimator is for evaluation only", "Fit and keep it with scikit-learn.")


def _rows(data: Any, rows: Array) -> Any:
    if isinstance(data, list):
        return [data[row] for row in rows]
    return data[rows]


class OwnEstimator(StagedEstimator):
    """Clones ``estimator`` for each fold, and for each inner fold that calibrates it."""

    takes: ClassVar[tuple[Kind, ...]] = ("regional", "connectomes", "graphs")

    def __init__(self, estimator: Any, form: Form = "vectors", priors: Any = "training") -> None:
        self.estimator = estimator
        self.form = form
        self.priors = priors

    def _input_views(self, measured: Input) -> Views:
        if self.form == "arrays":
            return {"values": measured.values}
        return {"values": measured.vectors()}

    def _outputs(self, fitted: Any, data: Any) -> Array:
        """Rows x width scores of the fitted estimator."""
        raise NotImplementedError

    def _scores(self, training: Any, values: Array, test: Any) -> Array:
        fitted = clone(self.estimator).fit(training, values)
        # An intercept leans against the subject who was left out, so scores start from the training mean.
        outputs = self._outputs(fitted, training)
        first = outputs[0]  # Taken off first, so that a constant leaves no round-off.
        return np.asarray(self._outputs(fitted, test) - first - (outputs - first).mean(0))

    def _fold_data(self, embedding: Embedding, split: Split) -> tuple[Any, Any]:
        if self.form == "filled":
            vectors = conditioned(embedding, "values", split)
            return vectors.train, vectors.test
        values = embedding.views["values"]
        return _rows(values, split.train), _rows(values, split.test)

    def prepare(self, embedding: Embedding, split: Split) -> dict[str, Member]:
        if not split.test.size:
            _no_scorer()
        training, test = self._fold_data(embedding, split)

        def learn(targets: Targets) -> Fit:
            def inner_scores(train: Array, held_out: Array) -> Array:
                return self._scores(_rows(training, train), targets.values[train], _rows(training, held_out))

            return Fit(
                test=self._scores(training, targets.values, test),
                held_out=cache(lambda: cross_fitted(targets, inner_scores)),
                scorer=_no_scorer,
            )

        return {"estimator": learn}

    def rehearse(self, measured: Input, width: int) -> None:
        """Fit and apply the estimator once, on a made-up outcome. It raises if it cannot take this form."""
        embedding = self.embed(replace(measured, frames=None))
        rows = np.arange(len(measured))
        split = Split(train=rows, test=rows, persons=rows)
        training, test = self._fold_data(embedding, split)
        with warnings.catch_warnings(action="ignore"):
            self._scores(training, rows % max(width, 2), test)


class OwnClassifier(OwnEstimator, StagedClassifier):
    """Its scores are ``decision_function``, or else the logarithm of ``predict_proba``."""

    def _outputs(self, fitted: Any, data: Any) -> Array:
        if hasattr(fitted, "decision_function"):
            scores = np.asarray(fitted.decision_function(data), dtype=np.float64)
        else:
            scores = np.log(np.clip(fitted.predict_proba(data), _LEAST_PROBABILITY, 1))
        if scores.ndim == 1:
            return np.column_stack([np.zeros(len(scores)), scores])
        return np.asarray(scores)


class OwnRegressor(OwnEstimator, StagedRegressor):
    """Its predictions are not rescaled. The inner folds give a subject's range."""

    def _outputs(self, fitted: Any, data: Any) -> Array:
        return np.asarray(fitted.predict(data), dtype=np.float64).reshape(-1, 1)

    def _weighting(self) -> Weighting:
        return "raw"
