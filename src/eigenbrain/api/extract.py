"""``extract``: a cohort's features as files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from eigenbrain.cohort.cohort import Cohort
from eigenbrain.data.inputs import Input
from eigenbrain.maps.measures import chosen_measures, measure_graphs
from eigenbrain.options.declaration import Names, PathLike, documents
from eigenbrain.options.measures import Measuring
from eigenbrain.readers.extracted import PARTICIPANTS, extracted_files, file_names, named_file, reading_option
from eigenbrain.runtime import running
from eigenbrain.storage.results import ResultFolder
from eigenbrain.study.design.design import require_cohort


def extraction_folder(out: PathLike) -> ResultFolder:
    """The output folder of ``extract``, whose other files are known only once the cohort is read."""
    return ResultFolder(out, "extract", [PARTICIPANTS])


def _reading_arguments(
    out: PathLike, inputs: Mapping[str, Input], files: Mapping[str, str]
) -> dict[str, Any]:
    arguments: dict[str, Any] = {"participants": Path(out, PARTICIPANTS)}
    for name, measured in inputs.items():
        option = reading_option(measured)
        if len(inputs) == 1:
            arguments[option] = Path(out, files[name])
        else:
            arguments.setdefault(option, {})[name] = Path(out, files[name])
    return arguments


@documents(Measuring)
def extract(cohort: Cohort, out: PathLike, *, measures: Names | None = None) -> dict[str, Any]:
    """Write a cohort's regional values or connectomes, in a form that ``Cohort.read`` takes.

    Parameters
    ----------
    cohort : Cohort
    out : path
        The folder to write.
    {options}

    Returns
    -------
    dict
        The arguments of ``Cohort.read`` that read them back; or the measures, if any were asked for.
    """
    require_cohort(cohort)
    names = chosen_measures(measures)
    folder = extraction_folder(out)
    inputs = {name: each for name, each in cohort.inputs.items() if not (names and "graphs" in each.kinds)}
    files = file_names(inputs)
    written = [(files[name], each) for name, each in inputs.items()]
    if names:
        with running():
            inputs = measure_graphs(cohort.inputs, names)
        files = {name: named_file(name, each) for name, each in inputs.items()}
        written += [(files[name], each) for name, each in inputs.items()]
    folder.publish(extracted_files(cohort.sheet, written))
    return _reading_arguments(out, inputs, files)
