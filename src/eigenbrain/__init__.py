"""Classify subjects from brain graphs with spectral methods. A research tool, not a medical device."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from eigenbrain.version import __version__

if TYPE_CHECKING:
    from eigenbrain.api import evaluate, extract, predict, train
    from eigenbrain.errors import EigenbrainWarning, InputError
    from eigenbrain.features.combat import ComBat
    from eigenbrain.features.connectivity import connectivity
    from eigenbrain.io.cohort import Cohort
    from eigenbrain.io.scans import regional_features
    from eigenbrain.models.catalogue import make_model
    from eigenbrain.models.entropy_classifier import EntropyKernelClassifier
    from eigenbrain.models.entropy_kernel import EntropyKernel
    from eigenbrain.models.filter_bank import FilterBankClassifier
    from eigenbrain.models.glrt import GLRTClassifier
    from eigenbrain.models.graph_spectrum import GraphSpectrumClassifier
    from eigenbrain.runtime import running
    from eigenbrain.study.model_file import load_model, save_model

# Loaded on first use, so that the command line starts without any numerical library.
_HOMES = {
    "api": ("evaluate", "extract", "predict", "train"),
    "errors": ("EigenbrainWarning", "InputError"),
    "features.combat": ("ComBat",),
    "features.connectivity": ("connectivity",),
    "io.cohort": ("Cohort",),
    "io.scans": ("regional_features",),
    "models.catalogue": ("make_model",),
    "models.entropy_classifier": ("EntropyKernelClassifier",),
    "models.entropy_kernel": ("EntropyKernel",),
    "models.filter_bank": ("FilterBankClassifier",),
    "models.glrt": ("GLRTClassifier",),
    "models.graph_spectrum": ("GraphSpectrumClassifier",),
    "runtime": ("running",),
    "study.model_file": ("load_model", "save_model"),
}
__all__ = [
    "Cohort",
    "ComBat",
    "EigenbrainWarning",
    "EntropyKernel",
    "EntropyKernelClassifier",
    "FilterBankClassifier",
    "GLRTClassifier",
    "GraphSpectrumClassifier",
    "InputError",
    "__version__",
    "connectivity",
    "evaluate",
    "extract",
    "load_model",
    "make_model",
    "predict",
    "regional_features",
    "running",
    "save_model",
    "train",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"eigenbrain.{module}"), name)
    raise AttributeError(f"module 'eigenbrain' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
