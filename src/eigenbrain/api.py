"""``evaluate``, ``train``, ``predict`` and ``extract`` as users call them: a study, then its files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from eigenbrain.cohort.cohort import Cohort
from eigenbrain.options.declaration import Names, PathLike, documents, picked
from eigenbrain.options.plan import Plan, Workers
from eigenbrain.options.source import Source
from eigenbrain.readers.extracted import PARTICIPANTS, extracted_files, feature_file
from eigenbrain.report.pages import REPORT, prediction_page
from eigenbrain.runtime import running
from eigenbrain.storage.results import ResultFolder
from eigenbrain.study.design import make_design, require_cohort
from eigenbrain.study.evaluation import run_study
from eigenbrain.study.model_file import load_model, require_replaceable, save_model
from eigenbrain.study.prediction import Prediction, apply_model
from eigenbrain.study.result import BY_SITE, METRICS, PATTERN, PREDICTIONS, Evaluation, frame_bytes
from eigenbrain.study.trained import TrainedModel
from eigenbrain.study.training import train_model

#: The folder, inside the results, that holds finished work. It is subject data, and safe to delete.
CACHE = ".cache"


def evaluation_folder(out: PathLike, report: bool) -> ResultFolder:
    """The output folder of ``evaluate``, refused now if someone else's files are in the way."""
    names = [PREDICTIONS, BY_SITE, METRICS, PATTERN]
    if report:
        from eigenbrain.report.figures import REPORT_FILES  # Matplotlib is slow to import.

        names += REPORT_FILES
    return ResultFolder(out, "evaluate", names)


def prediction_folder(out: PathLike) -> ResultFolder:
    """The same for ``predict``."""
    return ResultFolder(out, "predict", [PREDICTIONS, REPORT])


def extraction_folder(out: PathLike) -> ResultFolder:
    """The same for ``extract``, whose other files are known only once the cohort is read."""
    return ResultFolder(out, "extract", [PARTICIPANTS])


def _evaluation_files(result: Evaluation, report: bool, title: str | None) -> dict[str, bytes]:
    files = result.files()
    if report:
        from eigenbrain.report.figures import report_files

        files |= report_files(result, title)
    return files


@documents(Source, Plan, Workers)
def evaluate(
    cohort: Cohort,
    label: str | None = None,
    *,
    target: str | None = None,
    positive: Any = None,
    classes: Names | None = None,
    order: Names | None = None,
    controls: Any = None,
    models: Names | None = None,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    with_: Names | None = None,
    person: str | None = None,
    site: str | None = None,
    covariates: Names | None = None,
    regress: bool = False,
    harmonise: bool = False,
    cv: str = "5x5",
    permutations: int = 0,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
    report: bool = True,
    title: str | None = None,
) -> Evaluation:
    """Cross-validate models on a cohort.

    Parameters
    ----------
    cohort : Cohort
    {options}
    out : path, optional
        A folder for the tables, the metrics and the report.
    report : bool
        Whether ``out`` gets report.html and its figures.
    title : str, optional
        The report's title.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> from eigenbrain.simulate import simulate_regional
    >>> simulated = simulate_regional(subjects=40, effect=2.0)
    >>> cohort = Cohort.from_arrays(simulated.data, {"group": simulated.labels})
    >>> result = evaluate(cohort, "group", positive="patient", models="glrt", cv="1x5")
    >>> result.metrics["models"]["glrt"]["auc"] > 0.8
    True
    """
    plan = Plan(person=person, **picked(Plan, locals()))
    design = make_design(cohort, plan)
    if out is None:
        with running(jobs, scheduler):
            return Evaluation(run_study(design))
    folder = evaluation_folder(out, report)
    with running(jobs, scheduler, cache=folder.path / CACHE):
        result = Evaluation(run_study(design))
        folder.publish(_evaluation_files(result, report, title))
    return result


@documents(Source, Plan, Workers)
def train(
    cohort: Cohort,
    label: str | None = None,
    *,
    target: str | None = None,
    positive: Any = None,
    classes: Names | None = None,
    order: Names | None = None,
    controls: Any = None,
    model: str = "auto",
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    with_: Names | None = None,
    person: str | None = None,
    site: str | None = None,
    covariates: Names | None = None,
    regress: bool = False,
    harmonise: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
) -> TrainedModel:
    """Fit one model on everyone. Only ``evaluate`` measures its accuracy.

    Parameters
    ----------
    cohort : Cohort
    {options}
    model : str
        One of the names that ``evaluate`` takes.
    out : path, optional
        The model file to write.

    Returns
    -------
    TrainedModel
    """
    plan = Plan(models=model, person=person, **picked(Plan, locals()))
    design = make_design(cohort, plan)
    if out is not None:
        require_replaceable(out)
    with running(jobs, scheduler):
        trained = train_model(design)
    if out is not None:
        save_model(trained, out)
    return trained


@documents(Workers)
def predict(
    model: TrainedModel | PathLike, cohort: Cohort, *, out: PathLike | None = None, jobs: int | None = None
) -> Prediction:
    """Score new subjects, and flag those whose score should not be trusted.

    Parameters
    ----------
    model : TrainedModel or path
        The result of ``train``, or a model file.
    cohort : Cohort
        Best read with ``like=model``. It needs no outcome.
    out : path, optional
        A folder for a table and a page.
    {options}

    Returns
    -------
    Prediction
    """
    require_cohort(cohort)
    trained = model if isinstance(model, TrainedModel) else load_model(model)
    folder = None if out is None else prediction_folder(out)
    with running(jobs):
        prediction = apply_model(trained, cohort)
    if folder is not None:
        folder.publish(
            {PREDICTIONS: frame_bytes(prediction.predictions), REPORT: prediction_page(prediction)}
        )
    return prediction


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
