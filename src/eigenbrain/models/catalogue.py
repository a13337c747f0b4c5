"""The table from a model's name to its estimators."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from eigenbrain.arrays import Kind
from eigenbrain.data.description import Description
from eigenbrain.data.inputs import Input
from eigenbrain.errors import InputError, listing, require_choice
from eigenbrain.models.bases import MOST_EXACT_RADIAL, RADIAL_LANDMARKS
from eigenbrain.models.estimators.columns import ColumnsClassifier, ColumnsRegressor
from eigenbrain.models.estimators.cpm import CPMRegressor
from eigenbrain.models.estimators.entropy_classifier import EntropyKernelClassifier
from eigenbrain.models.estimators.filter_bank import FilterBankClassifier, FilterBankRegressor
from eigenbrain.models.estimators.glrt import GLRTClassifier
from eigenbrain.models.estimators.graph_spectrum import GraphSpectrumClassifier, GraphSpectrumRegressor
from eigenbrain.models.estimators.logistic import LogisticBaseline
from eigenbrain.models.estimators.neural import NeuralBaseline
from eigenbrain.models.estimators.occupation import OccupationClassifier, OccupationRegressor
from eigenbrain.models.estimators.plain_ridge import RidgeBaseline, RidgeRegressor
from eigenbrain.models.estimators.regional_ridge import RegionalRegressor
from eigenbrain.models.estimators.svm import SVMBaseline
from eigenbrain.models.estimators.tangent import TangentBaseline, TangentRegressor
from eigenbrain.models.estimators.voxel import VoxelClassifier, VoxelRegressor
from eigenbrain.models.estimators.voxel_svm import VoxelSVMBaseline
from eigenbrain.models.outcomes import Outcome, OutcomeKind
from eigenbrain.models.stages import StagedEstimator
from eigenbrain.models.targets import Targets


@dataclass(frozen=True)
class Entry:
    """A named model. A name has an entry for each estimator, which lists the inputs and outcomes it takes."""

    name: str
    estimator: type[StagedEstimator]
    description: str
    settings: dict[str, Any] = field(default_factory=dict)
    #: What a study gives it: the cohort's inputs, or the covariates and the site.
    reads: Literal["inputs", "covariates"] = "inputs"
    #: For a model whose members depend on the cohort, the rest of its description.
    details: Callable[[Any, Description, Any, Any], str] | None = None

    def in_words(
        self, estimator: StagedEstimator, measured: Input, outcome: Outcome, targets: Targets
    ) -> str:
        """What the model is on one cohort, as the Methods text says it."""
        details = self.details and self.details(estimator, measured.description, outcome, targets)
        if not details:
            return self.description
        return f"{self.description}: {details}"


def _sampled_kernel(estimator: Any, description: Description, outcome: Outcome, targets: Targets) -> str:
    if getattr(estimator, "kernel", "rbf") != "rbf" or len(targets.values) <= MOST_EXACT_RADIAL:
        return ""
    return (
        f"in training sets of over {MOST_EXACT_RADIAL:,} rows, the Gaussian kernel was Nyström's "
        f"approximation from {RADIAL_LANDMARKS:,} of them"
    )


_GLRT = "a graph-Fourier likelihood ratio test on each regional feature (Hu et al. 2016)"
_FILTER_BANK = "ridge regression on the square root, logarithm and heat kernel of each connectome"
_ENTROPY = "Fisher's discriminant on principal components of a Jensen-Shannon entropy kernel"
_SPECTRUM = "kernel ridge regression on graph sizes and Bose-Einstein entropies"
_VOXEL = "the mean of several models of each scan"
_OCCUPATION = "ridge regression on the matrix of Bose-Einstein occupations of each connectome"
_RIDGE = "ridge regression on standardised values"
_COLUMNS = "ridge regression on sheet columns, together and each alone, with splines for numbers"
_GLRT_PUBLISHED = {
    "alpha": 0.2,
    "n_frequencies": 3,
    "bandwidth": 1.0,
    "laplacian": "combinatorial",
    "centre": False,
    "threshold": "zero",
    "rescale": False,
    "priors": "equal",
}
_ENTROPY_PUBLISHED = {"beta": 10, "n_components": 3, "shrinkage": 0, "recalibrate": False, "priors": "equal"}

MODELS = (
    Entry("auto", GLRTClassifier, f"{_GLRT}, with ridge regression on the same features", {"ridge": True}),
    Entry(
        "auto",
        RegionalRegressor,
        "linear and Gaussian-kernel ridge regression on regional values",
        details=_sampled_kernel,
    ),
    Entry("auto", VoxelClassifier, _VOXEL, details=VoxelClassifier.in_words),
    Entry("auto", VoxelRegressor, _VOXEL, details=VoxelRegressor.in_words),
    Entry("auto", FilterBankClassifier, _FILTER_BANK),
    Entry("auto", FilterBankRegressor, _FILTER_BANK),
    Entry("auto", GraphSpectrumClassifier, _SPECTRUM),
    Entry("auto", GraphSpectrumRegressor, _SPECTRUM),
    Entry("auto", ColumnsClassifier, _COLUMNS),
    Entry("auto", ColumnsRegressor, _COLUMNS),
    Entry("glrt", GLRTClassifier, _GLRT),
    Entry(
        "glrt-published", GLRTClassifier, "the likelihood ratio test as Pohl published it", _GLRT_PUBLISHED
    ),
    Entry("entropy-kernel", EntropyKernelClassifier, _ENTROPY),
    Entry(
        "entropy-kernel-published", EntropyKernelClassifier, f"{_ENTROPY}, as published", _ENTROPY_PUBLISHED
    ),
    Entry("filter-bank", FilterBankClassifier, _FILTER_BANK),
    Entry("filter-bank", FilterBankRegressor, _FILTER_BANK),
    Entry("voxel", VoxelClassifier, _VOXEL, details=VoxelClassifier.in_words),
    Entry("voxel", VoxelRegressor, _VOXEL, details=VoxelRegressor.in_words),
    Entry("voxel-svm", VoxelSVMBaseline, "a linear support vector machine on voxels"),
    Entry("occupation", OccupationClassifier, _OCCUPATION),
    Entry("occupation", OccupationRegressor, _OCCUPATION),
    Entry("ridge", RidgeBaseline, _RIDGE),
    Entry("ridge", RidgeRegressor, _RIDGE),
    Entry("cpm", CPMRegressor, "connectome-based predictive modelling (Shen et al. 2017)"),
    Entry("logistic", LogisticBaseline, "L2 logistic regression on standardised values"),
    Entry("svm", SVMBaseline, "a support vector machine on standardised values", details=_sampled_kernel),
    Entry("tangent", TangentBaseline, "logistic regression in the tangent space of the connectomes"),
    Entry("tangent", TangentRegressor, "ridge regression in the tangent space of the connectomes"),
    Entry("chebnet", NeuralBaseline, "a Chebyshev graph convolutional network"),
    Entry("gcn", NeuralBaseline, "a graph convolutional network", {"layer": "gcn"}),
    Entry("covariates", ColumnsClassifier, f"{_COLUMNS}, without imaging", reads="covariates"),
    Entry("covariates", ColumnsRegressor, f"{_COLUMNS}, without imaging", reads="covariates"),
)
#: The estimators that a model file can hold.
BY_TAG = {entry.estimator.tag: entry.estimator for entry in MODELS if entry.estimator.tag}
RECOMMENDED = "auto"
#: The model that imaging has to add to.
BASELINE = "covariates"
_DEFAULT_CLASSIFIERS = (RECOMMENDED, "glrt-published", "entropy-kernel-published", "logistic")
#: What ``evaluate`` runs when no model is named, as far as each takes the cohort's inputs and the outcome:
#: the recommended model, the papers' method and a baseline.
DEFAULT_MODELS: dict[OutcomeKind, tuple[str, ...]] = {
    "classes": _DEFAULT_CLASSIFIERS,
    "ordered": _DEFAULT_CLASSIFIERS,
    "continuous": (RECOMMENDED, "ridge", "cpm"),
}
_OUTCOME_WORDS = {"classes": "classes", "ordered": "ordered classes", "continuous": "a number"}


def entries_for(kinds: Sequence[Kind], outcome: OutcomeKind) -> dict[str, Entry]:
    """The entry of each name that takes an outcome, and an input that serves as these kinds."""
    entries: dict[str, Entry] = {}
    for kind in kinds:  # The richest kind comes first, and wins.
        for entry in MODELS:
            if kind in entry.estimator.takes and outcome in entry.estimator.outcomes:
                entries.setdefault(entry.name, entry)
    return entries


def unusable(name: str, kinds: Sequence[Kind], outcome: OutcomeKind) -> InputError:
    """Why a name has no entry for these kinds of input and this outcome."""
    named = [entry for entry in MODELS if entry.name == name]
    if not named:
        cause = f"There is no model {name!r}"
    elif not any(outcome in entry.estimator.outcomes for entry in named):
        cause = f"The model {name} does not predict {_OUTCOME_WORDS[outcome]}"
    else:
        cause = f"The model {name} does not take {' or '.join(dict.fromkeys(kinds))} input"
    choices = dict.fromkeys([*entries_for(kinds, outcome), BASELINE])
    return InputError(cause, f"Choose from {listing(choices, 20)}.")


def build(name: str, entries: Sequence[Entry], settings: Mapping[str, Any]) -> list[StagedEstimator]:
    """The estimators of some entries. A setting goes to each that has it, and must reach at least one."""
    estimators = [entry.estimator(**entry.settings) for entry in entries]
    parameters = dict.fromkeys(key for estimator in estimators for key in estimator.get_params())
    unknown = sorted(set(settings) - set(parameters))
    if unknown:
        cause = f"The model {name} has no parameter {listing(unknown)}"
        raise InputError(cause, f"Its parameters are {listing(parameters, 20) or 'none'}.")
    for estimator in estimators:
        accepted = {key: value for key, value in settings.items() if key in estimator.get_params()}
        estimator.set_params(**accepted)
        estimator.check_parameters()
    return estimators


def make_model(
    name: str, kind: Kind, settings: Mapping[str, Any] | None = None, *, outcome: OutcomeKind = "classes"
) -> Any:
    """The scikit-learn estimator behind a model's name.

    Parameters
    ----------
    name : str
        As for ``--model``, such as "auto".
    kind : {"regional", "voxels", "connectomes", "graphs", "columns"}
        The kind of input.
    settings : dict, optional
        Parameters to change.
    outcome : {"classes", "ordered", "continuous"}
        "continuous" gives a regressor. A classifier learns of an order in ``fit``.

    Returns
    -------
    estimator
        Not yet fitted.

    Examples
    --------
    >>> make_model("auto", "regional")
    GLRTClassifier(ridge=True)
    """
    require_choice("outcome", outcome, _OUTCOME_WORDS)
    kinds: list[Kind] = [kind]
    if kind == "voxels":
        kinds.append("regional")
    entries = entries_for(kinds, outcome) | entries_for_covariates(outcome)
    if name not in entries:
        raise unusable(name, kinds, outcome)
    return build(name, [entries[name]], settings or {})[0]


def entries_for_covariates(outcome: OutcomeKind) -> dict[str, Entry]:
    """The entries that read covariates, and so run on any cohort."""
    entries = entries_for(("columns",), outcome)
    return {name: entry for name, entry in entries.items() if entry.reads == "covariates"}
