"""``predict``: a model on new subjects, then their table and pages."""

from eigenbrain.cohort.cohort import Cohort
from eigenbrain.options.declaration import PathLike, documents
from eigenbrain.options.plan import Workers
from eigenbrain.report.pages import REPORT
from eigenbrain.report.subjects.pages import prediction_pages
from eigenbrain.runtime import running
from eigenbrain.storage.results import ResultFolder
from eigenbrain.study.design.design import require_cohort
from eigenbrain.study.evaluation.result import PREDICTIONS, frame_bytes
from eigenbrain.study.prediction.result import Prediction, apply_model
from eigenbrain.study.trained.model import TrainedModel
from eigenbrain.study.trained.model_file import load_model

DEVIATIONS = "deviations.tsv"


def prediction_folder(out: PathLike, report: bool) -> ResultFolder:
    """The output folder of ``predict``, refused now if someone else's files are in the way."""
    names = [PREDICTIONS, DEVIATIONS]
    if report:
        names.append(REPORT)
    return ResultFolder(out, "predict", names)


def prediction_files(prediction: Prediction, report: bool) -> dict[str, bytes]:
    """What ``predict`` writes, by file name."""
    files = {PREDICTIONS: frame_bytes(prediction.predictions)}
    if prediction.maps:
        files[DEVIATIONS] = frame_bytes(prediction.deviations)
    if report:
        files |= prediction_pages(prediction)
    return files


@documents(Workers)
def predict(
    model: TrainedModel | PathLike,
    cohort: Cohort,
    *,
    out: PathLike | None = None,
    report: bool = True,
    jobs: int | None = None,
) -> Prediction:
    """Score new subjects, and flag those whose score should not be trusted.

    Parameters
    ----------
    model : TrainedModel or path
        The result of ``train``, or a model file.
    cohort : Cohort
        Best read with ``like=model``. It needs no outcome.
    out : path, optional
        A folder for the tables, the report, and a page for each subject.
    report : bool
        Whether ``out`` gets the report and the pages.
    {options}

    Returns
    -------
    Prediction
    """
    require_cohort(cohort)
    trained = model if isinstance(model, TrainedModel) else load_model(model)
    folder = None if out is None else prediction_folder(out, report)
    with running(jobs):
        prediction = apply_model(trained, cohort)
    if folder is not None:
        folder.publish(prediction_files(prediction, report))
    return prediction
