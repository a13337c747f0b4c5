"""The options that commands share, declared once."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, TypeVar

import typer

from eigenbrain.errors import InputError

Command = TypeVar("Command", bound=Callable[..., None])
#: For each option: its type, default, placeholder and help.
Options = dict[str, tuple[Any, Any, str | None, str]]
Text = str | None
Texts = list[str] | None
Number = float | None

COHORT: Options = {
    "id": (Text, None, "COLUMN", "The sheet's ID column. Default: participant_id, else the first."),
    "images": (Text, None, "PATTERN", "3D or 4D NIfTI files, such as 'scans/{id}.nii.gz'."),
    "regional": (Texts, None, "TABLE", "A table of regional values. Repeat it to join several."),
    "timeseries": (Text, None, "PATTERN", "Regional time series, a file for each scan."),
    "connectomes": (Text, None, "PATTERN", "Matrices or edge lists; or one stack, in the sheet's order."),
    "graphs": (Text, None, "FOLDER", "Graphs in the TU format, without a sheet."),
    "atlas": (Text, None, "FILE", "A label image. It gives any input names and coordinates."),
    "atlas_labels": (Text, None, "FILE", "Region names: TSV, text, XML or a FreeSurfer lookup table."),
    "person": (Text, None, "COLUMN", "Rows with one value here are one person or family."),
    "skip_missing": (bool, False, None, "Leave out, and list, subjects who have no data."),
}
READING: Options = {
    "columns": (Text, None, "PATTERNS", "Only these columns are regions."),
    "drop": (Text, None, "PATTERNS", "These columns are not regions."),
    "frames": (Text, None, "USE", "average or series."),
    "symmetrise": (bool, False, None, "Average each matrix with its transpose."),
    "reference": (
        Text,
        None,
        "MASK",
        "Divide 3D scans by this mask or regions A,B; or none. Default: the atlas.",
    ),
    "connectivity": (Text, None, "KIND", "correlation (default), partial or covariance."),
    "matrices": (
        Text,
        None,
        "KIND",
        "correlation, fisher-z, covariance or weights. Default: from the values.",
    ),
    "time_axis": (Text, None, "AXIS", "rows or columns, where the files do not show it."),
    "variable": (Text, None, "NAME", "The array to take from a .mat or .npz file."),
    "confounds": (Text, None, "PATTERN", "Confound tables to regress out, such as fMRIPrep's."),
    "confound_columns": (
        Text,
        None,
        "A,B",
        "Which confounds; * is a wildcard. Default: motion, CSF, WM, cosines.",
    ),
    "fd_limit": (Number, None, "MM", "Censor frames that moved more than this. Default: 0.5."),
    "high_pass": (Number, None, "HZ", "Filter out slower change."),
    "low_pass": (Number, None, "HZ", "Filter out faster change."),
    "tr": (Number, None, "SECONDS", "The repetition time, for filters. Default: from the image."),
}
STUDY: Options = {
    "label": (Text, None, "COLUMN", "The column to predict."),
    "positive": (Text, None, "VALUE", "Which of two classes is positive, such as the patients."),
    "classes": (Texts, None, "A,B", "Use only these classes."),
    "model": (
        Texts,
        None,
        "NAME",
        "auto (recommended), glrt, glrt-published, filter-bank, entropy-kernel, "
        "entropy-kernel-published, logistic, "
        "svm, tangent, chebnet, gcn or covariates. To compare, repeat it; the first is the headline.",
    ),
    "set": (Texts, None, "MODEL.NAME=VALUE", "Change a model's parameter, as in glrt.graph=knn."),
    "site": (Text, None, "COLUMN", "Each subject's site or scanner."),
    "covariates": (Texts, None, "A,B", "Columns, such as age and sex, that imaging must add to."),
    "regress": (bool, False, None, "Regress the covariates out of the features."),
    "harmonise": (bool, False, None, "Remove site effects with ComBat."),
}
VALIDATION: Options = {
    "cv": (str, "5x5", "SPLIT", "REPEATSxFOLDS, loo, site or column:NAME."),
    "permutations": (int, 0, "N", "Shuffle the labels this often, for a p-value."),
    "seed": (int, 0, "N", "Sets the folds, the bootstrap and the permutations."),
}
RUNNING: Options = {
    "jobs": (int, -1, "N", "Cores to use; -1 for all."),
    "scheduler": (Text, None, "ADDRESS", "Spread the work over this Dask scheduler's workers."),
}
_PANELS = {"Cohort": COHORT, "Reading": READING, "Study": STUDY, "Validation": VALIDATION, "Running": RUNNING}
Participants = Annotated[
    Text, typer.Argument(help="The sheet: CSV, TSV or XLSX, with a row for each subject.")
]


def with_options(*panels: str) -> Callable[[Command], Command]:
    """Give a command's ``**options`` the options of these panels."""

    def extend(command: Command) -> Command:
        parameters = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        for panel in panels:
            for name, (kind, default, metavar, text) in _PANELS[panel].items():
                option = typer.Option(
                    f"--{name.replace('_', '-')}", metavar=metavar, help=text, rich_help_panel=panel
                )
                keyword = inspect.Parameter.KEYWORD_ONLY
                parameters.append(
                    inspect.Parameter(name, keyword, default=default, annotation=Annotated[kind, option])
                )
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return extend


def _value(text: str) -> Any:
    text = text.strip()
    if "," in text or text.startswith(("[", "(")):
        return [_value(part) for part in text.strip("[]()").split(",") if part.strip()]
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False, "none": None, "null": None}.get(text.lower(), text)


def _settings(assignments: list[str]) -> dict[str, dict[str, Any]]:
    settings: dict[str, dict[str, Any]] = {}
    for assignment in assignments:
        target, equals, value = assignment.partition("=")
        model, _, name = target.strip().partition(".")
        if not (equals and model and name):
            raise InputError(
                f"--set cannot be {assignment!r}", "Write MODEL.NAME=VALUE, as in glrt.graph=knn."
            )
        settings.setdefault(model, {})[name] = _value(value)
    return settings


def study_options(options: dict[str, Any]) -> dict[str, Any]:
    """The options that ``evaluate`` and ``train`` take in Python."""
    study = {name: options[name] for name in (*STUDY, *VALIDATION, "person") if name in options}
    study |= {name: ",".join(study.get(name) or ()) or None for name in ("classes", "covariates", "model")}
    study["models"], study["settings"] = study.pop("model"), _settings(study.pop("set", None) or [])
    return study
