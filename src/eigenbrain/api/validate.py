"""``validate``: a saved model on a labelled cohort, then its files."""

from eigenbrain.cohort.cohort import Cohort
from eigenbrain.options.declaration import Names, PathLike, documents, picked
from eigenbrain.options.plan import Plan, Workers
from eigenbrain.options.source import Source
from eigenbrain.runtime import running
from eigenbrain.storage.results import ResultFolder
from eigenbrain.study.evaluation.result import METRICS, PREDICTIONS
from eigenbrain.study.trained.model import TrainedModel
from eigenbrain.study.trained.model_file import load_model
from eigenbrain.study.validation.result import Validation, validate_model


def validation_folder(out: PathLike, report: bool) -> ResultFolder:
    """The output folder of ``validate``, refused now if someone else's files are in the way."""
    names = [PREDICTIONS, METRICS]
    if report:
        from eigenbrain.report.validation import VALIDATION_FILES  # Matplotlib is slow to import.

        names += VALIDATION_FILES
    return ResultFolder(out, "validate", names)


def _validation_files(result: Validation, report: bool, title: str | None) -> dict[str, bytes]:
    files = result.files()
    if report:
        from eigenbrain.report.validation import validation_files

        files |= validation_files(result, title)
    return files


@documents(Source, Plan, Workers)
def validate(
    model: TrainedModel | PathLike,
    cohort: Cohort,
    label: str | None = None,
    *,
    target: str | None = None,
    classes: Names | None = None,
    person: str | None = None,
    site: str | None = None,
    by: Names | None = None,
    seed: int = 0,
    jobs: int | None = None,
    out: PathLike | None = None,
    report: bool = True,
    title: str | None = None,
) -> Validation:
    """Measure a trained model on a labelled cohort that it never saw.

    Parameters
    ----------
    model : TrainedModel or path
        The result of ``train``, or a model file.
    cohort : Cohort
        Best read with ``like=model``. Its outcome is in the column that the model learnt, unless ``label``
        or ``target`` names another.
    {options}
    out : path, optional
        A folder for the table, the metrics and the report.
    report : bool
        Whether ``out`` gets report.html and its figures.
    title : str, optional
        The report's title.

    Returns
    -------
    Validation

    Raises
    ------
    InputError
        If the cohort holds any of the model's training subjects.
    """
    plan = Plan(person=person, **picked(Plan, locals()))
    model_file = None
    if not isinstance(model, TrainedModel):
        model_file = str(model)
        model = load_model(model)
    folder = None if out is None else validation_folder(out, report)
    with running(jobs):
        result = validate_model(model, cohort, plan, model_file)
        if folder is not None:
            folder.publish(_validation_files(result, report, title))
    return result
