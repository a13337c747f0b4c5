"""What the public functions refuse. The modules' own functions trust their callers, and so stay fast."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from eigenbrain.arrays import Array, is_symmetric, with_diagonal
from eigenbrain.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])
#: Single precision keeps errors below this share of the largest value.
ROUND_OFF = 1e-5


def real_array(name: str, value: Any, least_axes: int = 1) -> Array:
    """An argument as float64, or a refusal of what is not a regular array of real numbers."""
    remedy = "Give a NumPy array of real numbers; for a sparse matrix, its .toarray()."
    try:
        if np.iscomplexobj(value):
            raise TypeError
        array = np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} is not an array of real numbers", remedy) from None
    if array.ndim < least_axes or 0 in array.shape[array.ndim - least_axes :]:
        raise InputError(f"{name} has shape {array.shape}", f"Give values on at least {least_axes} axes.")
    return array


def finite_array(name: str, value: Any, least_axes: int = 1) -> Array:
    """``real_array``, without NaN or infinity."""
    array = real_array(name, value, least_axes)
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinite values", "Fill them in, or leave them out.")
    return array


def _square(name: str, value: Any) -> Array:
    matrices = real_array(name, value, least_axes=2)
    if matrices.shape[-1] != matrices.shape[-2]:
        raise InputError(f"{name} has shape {matrices.shape}, which is not square", "Give nodes x nodes.")
    return matrices


def _symmetric(name: str, value: Any) -> Array:
    matrices = finite_array(name, _square(name, value))
    if not is_symmetric(matrices, ROUND_OFF):
        raise InputError(
            f"{name} is not symmetric, as with a directed graph",
            "Make the graph undirected first, as with (W + W.T) / 2.",
        )
    return matrices


def _adjacency(name: str, value: Any) -> Array:
    weights = _symmetric(name, with_diagonal(_square(name, value), 0))
    if (weights < 0).any():
        raise InputError(f"{name} has a negative edge weight", "Keep the positive edges, as with W.clip(0).")
    return weights


def _energies(name: str, value: Any) -> Array:
    levels = real_array(name, value)
    if not np.isfinite(levels.min(-1)).all():
        raise InputError(
            f"{name} holds NaN or -inf, or a spectrum without a finite level",
            "Give the result of laplacian_spectrum; only inf may pad it.",
        )
    return levels


def _frequencies(name: str, value: Any) -> Array:
    frequencies = finite_array(name, value)
    slack = 10 * ROUND_OFF * np.abs(frequencies).max()
    if frequencies.ndim != 1 or (np.diff(frequencies, prepend=0) < -slack).any():
        cause = f"{name} must be one graph's, and rise from 0"
        raise InputError(cause, "Give the first result of fourier_basis.")
    return frequencies


def _matrix(name: str, value: Any) -> Array:
    return finite_array(name, value, least_axes=2)


def _cutoffs(name: str, value: Any) -> Array:
    cutoffs = finite_array(name, value)
    if cutoffs.ndim != 1 or (cutoffs < 0).any():
        raise InputError(f"{name} cannot be {value!r}", "Give a list of numbers of frequencies, such as [3].")
    return cutoffs


def _not_negative(name: str, value: Any) -> float | None:
    if value is None and name == "gamma":
        return None
    number = real_array(name, value, least_axes=0)
    if number.ndim or not 0 <= number < np.inf:
        raise InputError(f"{name} cannot be {value!r}", "Give a number that is not negative.")
    return float(number)


#: A parameter's name means the same in every function of the package.
_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "adjacency": _adjacency,
    "first": _adjacency,
    "second": _adjacency,
    "laplacian": _symmetric,
    "energies": _energies,
    "frequencies": _frequencies,
    "signals": finite_array,
    "coefficients": finite_array,
    "basis": _matrix,
    "weights": finite_array,
    "cutoffs": _cutoffs,
    "gamma": _not_negative,
    "noise": _not_negative,
    "isolated_energy": _not_negative,
}
#: The last axis of the first must be as long as this axis of the second.
_MATCHING_AXES = (
    ("signals", "basis", -2),
    ("coefficients", "basis", -1),
    ("weights", "basis", -1),
    ("coefficients", "frequencies", -1),
)


def _require_matching_axes(arguments: dict[str, Any]) -> None:
    for name, other, axis in _MATCHING_AXES:
        if name not in arguments or other not in arguments:
            continue
        shape = arguments[name].shape
        needed = arguments[other].shape[axis]
        if shape[-1] != needed:
            cause = f"{name} has shape {shape}, which does not fit {other}"
            raise InputError(cause, f"Give {needed} values on the last axis.")


def checked(function: Function) -> Function:
    """The public face of a function: the same, but for an ``InputError`` on arguments that it cannot take."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def public(*args: Any, **kwargs: Any) -> Any:
        arguments = signature.bind(*args, **kwargs).arguments
        for name, value in arguments.items():
            if name in _CHECKS:
                arguments[name] = _CHECKS[name](name, value)
        _require_matching_axes(arguments)
        return function(**arguments)

    public.__module__ = "eigenbrain.spectral"  # Where pickle and help() must look for it.
    return cast(Function, public)
