"""The scorers that many models share: fitted members, reduced to what new subjects need."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from eigenbrain.arrays import Array
from eigenbrain.features.conditioning import Conditioner, Confounds
from eigenbrain.models.members import Scorer, Views
from eigenbrain.storage.records import record


@record("linear-scorer")
class LinearScorer:
    """Features x width weights on one view."""

    view: str
    conditioner: Conditioner
    weights: Array
    intercepts: Array

    def __call__(self, views: Views, confounds: Confounds) -> Array:
        vectors = self.conditioner(views[self.view], confounds)
        return np.asarray(vectors @ self.weights + self.intercepts)


@record("radial-scorer")
class RadialScorer:
    """Weights on a Gaussian kernel with each training subject, whose vectors it therefore keeps."""

    view: str
    conditioner: Conditioner
    subjects: Array
    bandwidth: float
    weights: Array
    intercepts: Array

    def __call__(self, views: Views, confounds: Confounds) -> Array:
        vectors = self.conditioner(views[self.view], confounds)
        kernel = np.exp(-cdist(vectors, self.subjects, "sqeuclidean") / self.bandwidth)
        return np.asarray(kernel @ self.weights + self.intercepts)


@record("sum-scorer")
class SumScorer:
    """The sum of scorers on several views."""

    terms: tuple[Scorer, ...]

    def __call__(self, views: Views, confounds: Confounds) -> Array:
        return np.asarray(sum(term(views, confounds) for term in self.terms))


@record("derived-scorer")
class DerivedScorer:
    """A scorer whose view is made by a step that was fitted on the training set. The step is a record."""

    derive: Callable[[Views], Views]
    scorer: Scorer

    def __call__(self, views: Views, confounds: Confounds) -> Array:
        return self.scorer(self.derive(views), confounds)
