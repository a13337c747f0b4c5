"""The table from a model's name to its estimator."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from eigenbrain.arrays import Kind
from eigenbrain.errors import InputError, listing
from eigenbrain.models.estimators.baselines import LogisticBaseline, SVMBaseline
from eigenbrain.models.estimators.columns import CovariateClassifier
from eigenbrain.models.estimators.entropy_classifier import EntropyKernelClassifier
from eigenbrain.models.estimators.filter_bank import FilterBankClassifier
from eigenbrain.models.estimators.glrt import GLRTClassifier
from eigenbrain.models.estimators.graph_spectrum import GraphSpectrumClassifier
from eigenbrain.models.estimators.neural import NeuralBaseline
from eigenbrain.models.estimators.tangent import TangentBaseline
from eigenbrain.models.stages import StagedClassifier


@dataclass(frozen=True)
class Entry:
    """A named model. A name may have several entries, for different kinds of input."""

    name: str
    estimator: type[StagedClassifier]
    description: str
    settings: dict[str, Any] = field(default_factory=dict)
    #: Whether it is given the covariates and the site instead of imaging.
    reads_covariates: bool = False


_GLRT = "a graph-Fourier likelihood ratio test on each regional feature (Hu et al. 2016)"
_FILTER_BANK = "ridge regression on the square root, logarithm and heat kernel of each connectome"
_ENTROPY = "Fisher's discriminant on principal components of a Jensen-Shannon entropy kernel"
_GLRT_PUBLISHED = {
    "alpha": 0.2,
    "n_frequencies": 3,
    "bandwidth": 1.0,
    "laplacian": "combinatorial",
    "centre": False,
    "threshold": "zero",
    "priors": "equal",
}
_ENTROPY_PUBLISHED = {"beta": 10, "n_components": 3, "shrinkage": 0, "recalibrate": False, "priors": "equal"}

MODELS = (
    Entry("auto", GLRTClassifier, f"{_GLRT}, with ridge regression on the same features", {"ridge": True}),
    Entry("auto", FilterBankClassifier, _FILTER_BANK),
    Entry(
        "auto", GraphSpectrumClassifier, "kernel ridge regression on graph sizes and Bose-Einstein entropies"
    ),
    Entry("glrt", GLRTClassifier, _GLRT),
    Entry(
        "glrt-published", GLRTClassifier, "the likelihood ratio test as Pohl published it", _GLRT_PUBLISHED
    ),
    Entry("entropy-kernel", EntropyKernelClassifier, _ENTROPY),
    Entry(
        "entropy-kernel-published", EntropyKernelClassifier, f"{_ENTROPY}, as published", _ENTROPY_PUBLISHED
    ),
    Entry("filter-bank", FilterBankClassifier, _FILTER_BANK),
    Entry("logistic", LogisticBaseline, "L2 logistic regression on standardised values"),
    Entry("svm", SVMBaseline, "a support vector machine on standardised values"),
    Entry("tangent", TangentBaseline, "logistic regression in the tangent space of the connectomes"),
    Entry("chebnet", NeuralBaseline, "a Chebyshev graph convolutional network"),
    Entry("gcn", NeuralBaseline, "a graph convolutional network", {"layer": "gcn"}),
    Entry("covariates", CovariateClassifier, "ridge regression without imaging", reads_covariates=True),
)
#: What ``evaluate`` runs when no model is named: the recommended model, the papers' method and a baseline.
DEFAULT_MODELS: dict[Kind, tuple[str, ...]] = {
    "regional": ("auto", "glrt-published", "logistic"),
    "connectomes": ("auto", "entropy-kernel-published", "logistic"),
    "graphs": ("auto", "entropy-kernel-published", "logistic"),
}


def find_entry(name: str, kind: Kind) -> Entry:
    """The entry of a name for a kind of input."""
    usable = {
        entry.name: entry for entry in MODELS if kind in entry.estimator.takes or entry.reads_covariates
    }
    if name not in usable:
        known = any(entry.name == name for entry in MODELS)
        cause = f"The model {name} does not take {kind} input" if known else f"There is no model {name!r}"
        raise InputError(cause, f"Choose from {listing(usable, 20)}.")
    return usable[name]


def make_model(name: str, kind: Kind, settings: Mapping[str, Any] | None = None) -> StagedClassifier:
    """The estimator for a model name and a kind of input: "regional", "connectomes" or "graphs".

    >>> make_model("auto", "regional")
    GLRTClassifier(ridge=True)
    """
    entry = find_entry(name, kind)
    model = entry.estimator(**entry.settings)
    if unknown := set(settings or {}) - set(model.get_params()):
        raise InputError(
            f"The model {name} has no parameter {listing(sorted(unknown))}",
            f"Its parameters are {listing(model.get_params(), 20)}.",
        )
    model.set_params(**(settings or {})).check_parameters()
    return model
