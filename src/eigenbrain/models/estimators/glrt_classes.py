"""The likelihood ratio test's model of one class: its graph, and how well a signal fits that graph."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from eigenbrain.arrays import Array, divide, mean_present
from eigenbrain.errors import InputError
from eigenbrain.features.signals import class_graph
from eigenbrain.models.targets import ClassTargets
from eigenbrain.spectral.detectors import (
    gaussian_energy,
    gaussian_variances,
    residual_energy,
    variation_energy,
    variation_gains,
)
from eigenbrain.spectral.fourier import fourier_transform, low_band
from eigenbrain.spectral.laplacians import LAPLACIANS
from eigenbrain.storage.records import record

SIGNAL_MODELS = ("bandlimited", "variation", "gaussian")
MOST_CUTOFFS = 30
_FLOOR = 1e-10  # Of the signal's energy: below this, a residual is round-off.
_REMEMBERED = 16


def _deviations(signals: Array, mean: Array) -> Array:
    """Signals less a class's mean. A gap deviates from no class, and the other regions stand in for it."""
    deviations = signals - mean
    is_gap = np.isnan(deviations)
    if is_gap.any():
        deviations[is_gap] = 0
        deviations *= np.sqrt(divide(1.0, (~is_gap).mean(1, keepdims=True)))
    return np.asarray(deviations)


@record("class-model")
class ClassModel:
    """One class's mean signal, and its graph's Fourier basis as regions x frequencies."""

    signal_model: str
    mean: Array
    basis: Array
    #: Bands x frequencies. For the variation and Gaussian models there is one row: the frequencies of a
    #: graph on which the plain misfit is this class's, with its smoothing, noise and amplitude.
    weights: Array

    def log_likelihood(self, signals: Array) -> Array:
        """Of each of subjects x regions signals, but for a constant."""
        deviations = _deviations(signals, self.mean)
        if self.signal_model == "bandlimited":
            energies = residual_energy(deviations, self.basis, self.weights)
        else:
            coefficients = fourier_transform(deviations, self.basis)
            if self.signal_model == "gaussian":
                return -gaussian_energy(coefficients, self.weights[0], noise=0) / 2
            energies = variation_energy(coefficients, self.weights[0])[:, None]
        floor = _FLOOR * (np.vecdot(deviations, deviations)[:, None] + 1e-10)
        return np.asarray(-len(self.mean) / 2 * np.log(np.maximum(energies, floor)).mean(1))

    @property
    def has_tied_cut(self) -> bool:
        """Whether its only band ends among equal eigenvalues."""
        is_one_band = self.signal_model == "bandlimited" and len(self.weights) == 1
        return is_one_band and bool((self.weights < 1).any())


@dataclass(frozen=True, kw_only=True)
class Detector:
    """How a class model is built. ``GLRTClassifier`` documents the settings."""

    signal_model: str
    graph: str | Array
    laplacian: str
    bandwidth: float | None
    quantile: float
    n_neighbours: int
    n_frequencies: int | None
    centre: bool
    gamma: float | None
    noise: float
    #: Leaving one subject out changes one class's graph only, so recent models are kept by content.
    recent: dict[tuple[int, bytes], ClassModel] = field(default_factory=dict)

    def can_test(self, n_regions: int) -> bool:
        """Whether a graph of this size has a frequency outside the band."""
        return n_regions > (self.n_frequencies or 1)

    def on_regions(self, regions: Array) -> Self:
        """The same detector for signals on some of the regions."""
        if isinstance(self.graph, str):
            return self
        return replace(self, graph=self.graph[..., regions[:, None], regions], recent={})

    def fit(self, signals: Array, targets: ClassTargets) -> tuple[ClassModel, ...]:
        """A model for each class, from subjects x regions signals."""
        n_classes = targets.n_classes
        if np.ndim(self.graph) == 3 and len(self.graph) != n_classes:
            cause = f"graph holds {len(self.graph)} matrices for {n_classes} classes"
            raise InputError(cause, "Give one a class.")
        return tuple(self._remembered(signals[targets.values == label], label) for label in range(n_classes))

    def _remembered(self, signals: Array, label: int) -> ClassModel:
        key = (label, signals.tobytes())
        model = self.recent.pop(key, None) or self._fit_class(signals, label)
        self.recent[key] = model
        for old_key in list(self.recent)[:-_REMEMBERED]:
            self.recent.pop(old_key, None)
        return model

    def _adjacency(self, deviations: Array, label: int) -> Array:
        if isinstance(self.graph, str):
            return class_graph(
                deviations,
                kind=self.graph,
                bandwidth=self.bandwidth,
                quantile=self.quantile,
                neighbours=self.n_neighbours,
            )
        if self.graph.ndim == 2:
            return self.graph
        return np.asarray(self.graph[label])

    def _cutoffs(self, n_regions: int) -> Array:
        if self.n_frequencies:
            return np.array([self.n_frequencies])
        return np.arange(1, min(MOST_CUTOFFS, n_regions // 2) + 1)

    def _fit_class(self, signals: Array, label: int) -> ClassModel:
        n_regions = signals.shape[1]
        mean = mean_present(signals) if self.centre else np.zeros(n_regions)
        deviations = _deviations(signals, mean)
        laplacian = LAPLACIANS[self.laplacian](self._adjacency(deviations, label))
        if self.signal_model == "bandlimited":
            basis, weights = low_band(laplacian, self._cutoffs(n_regions))
            return ClassModel(self.signal_model, mean, basis, weights)
        frequencies, basis = np.linalg.eigh(laplacian)
        if self.signal_model == "variation":
            return ClassModel(self.signal_model, mean, basis, variation_gains(frequencies, self.gamma)[None])
        variances = gaussian_variances(frequencies, self.noise)
        amplitude = max((fourier_transform(deviations, basis) ** 2 / variances).mean(), _FLOOR)
        return ClassModel(self.signal_model, mean, basis, 1 / (amplitude * variances)[None])
