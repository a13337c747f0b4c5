"""How a result was made: its settings, versions and inputs, and the command that repeats it."""

import platform
import shlex
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from eigenbrain.cohort.cohort import Cohort
from eigenbrain.digests import fingerprint
from eigenbrain.options.declaration import declared, names_of
from eigenbrain.options.in_memory import is_path
from eigenbrain.options.inputs import APPLICABLE, is_given
from eigenbrain.options.plan import Plan
from eigenbrain.options.source import Source
from eigenbrain.options.splitter import Splitter
from eigenbrain.spelling import flag
from eigenbrain.study.design.candidates import Candidate
from eigenbrain.study.design.design import Design
from eigenbrain.study.evaluation.runs import Study
from eigenbrain.version import __version__

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "nibabel", "nilearn", "pyriemann")
_MOST_LISTED = 20
#: The options that take objects as well as paths.
_OF_OBJECTS = ("images", "timeseries", "confounds", "atlas", "atlas_labels", "reference")
_IN_MEMORY = "in memory"


def plain(value: Any) -> Any:
    """A setting as JSON can hold it. A large array is described, not listed."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, np.ndarray) and value.size > _MOST_LISTED:
        return f"array of shape {value.shape}"
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, bool | int | None) or (isinstance(value, float) and np.isfinite(value)):
        return value
    return str(value)


def _typed(value: Any) -> str:
    value = plain(value)
    if isinstance(value, list):
        return ",".join(map(str, value))
    return str(value)


def _setting(name: str, value: Any) -> Any:
    if name in _OF_OBJECTS and value is not None and not is_path(value):
        return _IN_MEMORY
    if isinstance(value, Splitter):  # Only Python can give it again.
        return value
    return plain(value)


def _given(holder: Any) -> dict[str, Any]:
    """The options of a dataclass that have a value."""
    values = {name: _setting(name, getattr(holder, name)) for name in declared(type(holder))}
    return {name: value for name, value in values.items() if is_given(value)}


def _study_options(plan: Plan) -> dict[str, Any]:
    options = _given(plan)
    if not plan.permutations:
        del options["permutations"]
    if plan.person:
        options["person"] = plan.person
    return options


def _input_words(source: Source) -> list[str]:
    """The options of every input, each named only where it has to be."""
    words: list[str] = []
    unnamed: dict[str, Any] = {}
    for name, options in source.inputs.items():
        for key, value in _given(options).items():
            if key in APPLICABLE:
                prefix = "" if name == key else f"{name}="
                files = options.tables or [value]
                words += [word for file in files for word in (flag(key), f"{prefix}{file}")]
            elif len(source.inputs) == 1 or key in options.shared or value is True:
                unnamed[key] = value
            else:
                words += [flag(key), f"{name}={_typed(value)}"]
    return words + [word for key, value in unnamed.items() for word in _option_words(key, value)]


def _option_words(name: str, value: Any) -> list[str]:
    if name == "settings":
        assignments = [
            f"{model}.{key}={_typed(item)}" for model in value for key, item in value[model].items()
        ]
        return [word for assignment in assignments for word in ("--set", assignment)]
    if name == "models":
        return [word for model in names_of(value) for word in ("--model", model)]
    if value is True:
        return [flag(name)]
    return [flag(name), _typed(value)]


def _is_in_files(source: Source) -> bool:
    """Whether a command line can name the sheet and every input."""
    if not (source.graphs or is_path(source.participants)):
        return False
    return not any(_IN_MEMORY in _given(options).values() for options in source.inputs.values())


def command_line(cohort: Cohort, command: str, options: Mapping[str, Any], model: str | None = None) -> str:
    """The command that repeats a run, or the Python call if it was given objects in memory."""
    source = cohort.source
    has_objects = isinstance(options.get("models"), Mapping) or isinstance(options.get("cv"), Splitter)
    if has_objects or cohort.is_selection or not _is_in_files(source):
        arguments = ", ".join(f"{name}={value!r}" for name, value in options.items())
        return f"eigenbrain.{command}({'model, ' if model else ''}cohort, {arguments})"
    words = ["eigenbrain", command]
    if model:
        words.append(model)
    if source.participants:
        words.append(str(source.participants))
    words += _input_words(source)
    for name, value in (_given(source) | dict(options)).items():
        words += _option_words(name, value)
    return shlex.join([*words, "--out", "results"])


def _parameters(candidate: Candidate) -> dict[str, Any]:
    by_input = {name: estimator.get_params() for name, estimator in candidate.estimators.items()}
    if len(by_input) == 1:
        return dict(next(iter(by_input.values())))
    return by_input


def _reading_settings(source: Source) -> dict[str, Any]:
    inputs = {name: _given(options) for name, options in source.inputs.items()}
    reading = next(iter(inputs.values())) if len(inputs) == 1 else {"inputs": inputs}
    return reading | _given(source)


def _hashes(cohort: Cohort) -> dict[str, str]:
    if cohort.hashes:
        return dict(sorted(cohort.hashes.items()))
    rows = (getattr(row, "adjacency", row) for each in cohort.inputs.values() for row in each.values)
    return {"data in memory": fingerprint(*rows)}


def run_record(
    design: Design, command: str, options: Mapping[str, Any], notes: Sequence[str], model: str | None = None
) -> dict[str, Any]:
    """Who took part in a run of any command, and all that it takes to repeat it with a ``model`` file."""
    options = {name: _setting(name, value) for name, value in options.items() if is_given(plain(value))}
    cohort = design.cohort
    subjects: dict[str, Any] = {"scans": len(cohort), "persons": design.n_persons}
    if design.counts:
        subjects["by_class"] = design.counts
    versions = {"eigenbrain": __version__, "python": platform.python_version()}
    return {
        "subjects": subjects,
        "exclusions": [{"participant_id": name, "reason": reason} for name, reason in cohort.excluded],
        "notes": list(notes),
        "command": command_line(cohort, command, options, model),
        "settings": _reading_settings(cohort.source) | plain(options),
        "seed": design.plan.seed,
        "versions": versions | {name: version(name) for name in _LIBRARIES},
        "input_sha256": _hashes(cohort),
    }


def provenance(study: Study) -> dict[str, Any]:
    """The part of ``metrics.json`` that is not a figure."""
    record = run_record(study.design, "evaluate", _study_options(study.design.plan), study.notes)
    parameters = {name: plain(_parameters(candidate)) for name, candidate in study.candidates.items()}
    record["settings"]["parameters"] = parameters
    return record
