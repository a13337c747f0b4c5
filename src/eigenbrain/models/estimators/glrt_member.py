"""One likelihood ratio test: a graph for each class, and how well a signal fits each."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError
from eigenbrain.features.conditioning import Conditioner, Confounds
from eigenbrain.features.signals import class_graph
from eigenbrain.models.bases import conditioned
from eigenbrain.models.members import Embedding, Fit, Member, Split, Views
from eigenbrain.models.targets import ClassTargets
from eigenbrain.spectral.detectors import gaussian_variances, residual_energy, variation_gains
from eigenbrain.spectral.fourier import low_band
from eigenbrain.spectral.laplacians import LAPLACIANS
from eigenbrain.storage.records import record

SIGNAL_MODELS = ("bandlimited", "variation", "gaussian")
TIED_NOTE = (
    "A class graph has tied eigenvalues at the cut-off, so its low frequencies are not well defined and the "
    "scores are unreliable. Leave bandwidth unset, so that it scales with the data."
)
_FLOOR = 1e-10  # Of the signal's energy: below this, a residual is round-off.
_REMEMBERED = 16


@record("class-model")
class ClassModel:
    """One class's mean and Fourier basis, with the weight of each frequency for each cut-off."""

    signal_model: str
    mean: Array
    basis: Array
    weights: Array

    def log_likelihood(self, signals: Array) -> Array:
        signals = signals - self.mean
        if self.signal_model == "bandlimited":
            energies = residual_energy(signals, self.basis, self.weights)
        else:
            energies = (signals @ self.basis) ** 2 @ self.weights.T
        if self.signal_model == "gaussian":
            return np.asarray((np.log(self.weights).sum() - energies[:, 0]) / 2)
        floor = _FLOOR * (np.vecdot(signals, signals)[:, None] + 1e-10)
        return np.asarray(-len(self.mean) / 2 * np.log(np.maximum(energies, floor)).mean(1))


@record("likelihood-scorer")
class GraphScorer:
    """The class models of one signal."""

    view: str
    conditioner: Conditioner
    classes: tuple[ClassModel, ...]

    def __call__(self, views: Views, confounds: Confounds) -> Array:
        return _log_likelihoods(self.classes, self.conditioner(views[self.view], confounds))


def _log_likelihoods(models: tuple[ClassModel, ...], signals: Array) -> Array:
    return np.stack([model.log_likelihood(signals) for model in models], axis=1)


@dataclass(frozen=True)
class Detector:
    """How a class model is built. ``GLRTClassifier`` documents the settings."""

    signal_model: str
    graph: str | Array
    laplacian: str
    bandwidth: float | None
    quantile: float
    neighbours: int
    cutoffs: Array
    centre: bool
    gamma: float | None
    noise: float
    #: Leaving one subject out changes one class's graph only, so recent models are kept by content.
    recent: dict[tuple[int, bytes], ClassModel] = field(default_factory=dict)

    def adjacency(self, signals: Array, label: int) -> Array:
        """The graph of one class, from its training signals."""
        if not isinstance(self.graph, str):
            return self.graph if self.graph.ndim == 2 else np.asarray(self.graph[label])
        signals = signals - signals.mean(0) if self.centre else signals
        return class_graph(signals, self.graph, self.bandwidth, self.quantile, self.neighbours)

    def fit(self, signals: Array, labels: Array, count: int) -> tuple[ClassModel, ...]:
        if np.ndim(self.graph) == 3 and len(self.graph) != count:
            raise InputError(
                f"graph holds {len(self.graph)} matrices for {count} classes", "Give one a class."
            )
        return tuple(self._remembered(signals[labels == label], label) for label in range(count))

    def _remembered(self, signals: Array, label: int) -> ClassModel:
        key = (label, signals.tobytes())
        model = self.recent.pop(key, None) or self._fit_class(signals, label)
        self.recent[key] = model
        for old in list(self.recent)[:-_REMEMBERED]:
            self.recent.pop(old, None)
        return model

    def _fit_class(self, signals: Array, label: int) -> ClassModel:
        mean = signals.mean(0) if self.centre else np.zeros(signals.shape[1])
        laplacian = LAPLACIANS[self.laplacian](self.adjacency(signals, label))
        if self.signal_model == "bandlimited":
            return ClassModel(self.signal_model, mean, *low_band(laplacian, self.cutoffs))
        frequencies, basis = np.linalg.eigh(laplacian)
        if self.signal_model == "variation":
            return ClassModel(self.signal_model, mean, basis, variation_gains(frequencies, self.gamma)[None])
        variances = gaussian_variances(frequencies, self.noise)
        amplitude = max((((signals - mean) @ basis) ** 2 / variances).mean(), _FLOOR)
        return ClassModel(self.signal_model, mean, basis, 1 / (amplitude * variances)[None])


def glrt_member(detector: Detector, embedding: Embedding, view: str, split: Split) -> Member:
    """The test on one signal, cross-fitted on the inner folds."""
    conditioner, train, test = conditioned(embedding, view, split, standardise=False)

    def learn(targets: ClassTargets) -> Fit:
        @cache
        def held_out() -> Array:
            scores = np.full((len(train), targets.n_classes), np.nan)
            for inner, out in targets.splits:
                fitted = detector.fit(train[inner], targets.values[inner], targets.n_classes)
                scores[out] = _log_likelihoods(fitted, train[out])
            return scores

        models = detector.fit(train, targets.values, targets.n_classes)
        single_cut = detector.signal_model == "bandlimited" and len(detector.cutoffs) == 1
        tied = single_cut and any((model.weights < 1).any() for model in models)
        return Fit(
            _log_likelihoods(models, test),
            held_out,
            lambda: GraphScorer(view, conditioner, models),
            notes=(TIED_NOTE,) if tied else (),
        )

    return learn
