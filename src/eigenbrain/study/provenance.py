"""How a result was made: its settings, versions and inputs, and the command that repeats it."""

import os
import platform
import shlex
from collections.abc import Mapping
from dataclasses import fields
from importlib.metadata import version
from typing import Any

import numpy as np

from eigenbrain.digests import fingerprint
from eigenbrain.options.declaration import names_of
from eigenbrain.options.source import Source
from eigenbrain.spelling import flag
from eigenbrain.study.evaluation import Study
from eigenbrain.study.plan import Plan
from eigenbrain.version import __version__

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "nibabel", "nilearn", "pyriemann")
_REPEATED = {"regional": "--regional", "models": "--model"}


def plain(value: Any) -> Any:
    """A setting as JSON can hold it. A large array is described, not listed."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray) and value.size > 20:
        return f"array of shape {value.shape}"
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    finite = not isinstance(value, float) or np.isfinite(value)
    return value if isinstance(value, bool | int | float | None) and finite else str(value)


def _typed(value: Any) -> str:
    value = plain(value)
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def _options(source: Source, plan: Plan) -> dict[str, Any]:
    given = {
        field.name: value
        for holder in (source, *source.inputs.values(), plan)
        for field in fields(holder)
        if field.name not in ("participants", "inputs")
        and _typed(value := getattr(holder, field.name)) not in ("None", "False", "", "{}")
    }
    return {name: value for name, value in given.items() if (name, str(value)) != ("permutations", "0")}


def command_line(source: Source, plan: Plan) -> str:
    """The command that repeats an evaluation, or the Python call if its cohort was in memory."""
    options = _options(source, plan)
    if not (source.graphs or isinstance(source.participants, str | os.PathLike)):
        own = {field.name for field in fields(plan)}
        arguments = [f"{name}={plain(value)!r}" for name, value in options.items() if name in own]
        return f"eigenbrain.evaluate(cohort, {', '.join(arguments)})"
    words = ["eigenbrain", "evaluate", *([str(source.participants)] if source.participants else [])]
    for name, value in options.items():
        if name == "settings":
            pairs = [(f"{model}.{key}", item) for model, own in value.items() for key, item in own.items()]
            words += [word for key, item in pairs for word in ("--set", f"{key}={_typed(item)}")]
        elif name in _REPEATED:
            items = source.inputs["regional"].tables if name == "regional" else names_of(value)
            words += [word for item in items for word in (_REPEATED[name], str(item))]
        else:
            words += [flag(name)] if value is True else [flag(name), _typed(value)]
    return shlex.join([*words, "--out", "results"])


def provenance(study: Study) -> dict[str, Any]:
    """The part of ``metrics.json`` that is not a figure."""
    design, cohort = study.design, study.design.cohort
    in_memory = (
        fingerprint(*(getattr(item, "adjacency", item) for item in cohort.data)) if not cohort.hashes else ""
    )
    parameters = {name: candidate.estimator.get_params() for name, candidate in study.candidates.items()}
    return {
        "subjects": {
            "scans": len(cohort),
            "persons": int(design.persons.max()) + 1,
            "by_class": design.counts,
        },
        "exclusions": [{"participant_id": name, "reason": reason} for name, reason in cohort.excluded],
        "notes": study.notes,
        "command": command_line(cohort.source, design.plan),
        "settings": plain(_options(cohort.source, design.plan) | {"parameters": parameters}),
        "seed": design.plan.seed,
        "versions": {"eigenbrain": __version__, "python": platform.python_version()}
        | {name: version(name) for name in _LIBRARIES},
        "input_sha256": dict(sorted(cohort.hashes.items())) or {"data in memory": in_memory},
    }
