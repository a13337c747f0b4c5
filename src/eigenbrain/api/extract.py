"""``extract``: a cohort's features as files."""

from pathlib import Path
from typing import Any

from eigenbrain.cohort.cohort import Cohort
from eigenbrain.options.declaration import PathLike
from eigenbrain.readers.extracted import PARTICIPANTS, extracted_files, feature_file
from eigenbrain.storage.results import ResultFolder
from eigenbrain.study.design import require_cohort


def extraction_folder(out: PathLike) -> ResultFolder:
    """The output folder of ``extract``, whose other files are known only once the cohort is read."""
    return ResultFolder(out, "extract", [PARTICIPANTS])


def extract(cohort: Cohort, out: PathLike) -> dict[str, Any]:
    """Write a cohort's regional values or connectomes, in a form that ``Cohort.read`` takes.

    Parameters
    ----------
    cohort : Cohort
    out : path
        The folder to write.

    Returns
    -------
    dict
        The arguments of ``Cohort.read`` that read them back.
    """
    require_cohort(cohort)
    extraction_folder(out).publish(extracted_files(cohort.sheet, cohort.inputs))
    arguments: dict[str, Any] = {"participants": Path(out, PARTICIPANTS)}
    for name in cohort.inputs:
        option, file = feature_file(name, cohort.inputs)
        if len(cohort.inputs) == 1:
            arguments[option] = Path(out, file)
        else:
            arguments.setdefault(option, {})[name] = Path(out, file)
    return arguments
