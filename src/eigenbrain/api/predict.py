"""``predict``: a model on new subjects, then their table and pages."""

from eigenbrain.cohort.cohort import Cohort
from eigenbrain.options.declaration import PathLike, documents
from eigenbrain.options.plan import Workers
from eigenbrain.report.pages import REPORT, prediction_page
from eigenbrain.runtime import running
from eigenbrain.storage.results import ResultFolder
from eigenbrain.study.design import require_cohort
from eigenbrain.study.model_file import load_model
from eigenbrain.study.prediction import Prediction, apply_model
from eigenbrain.study.result import PREDICTIONS, frame_bytes
from eigenbrain.study.trained import TrainedModel


def prediction_folder(out: PathLike) -> ResultFolder:
    """The output folder of ``predict``, refused now if someone else's files are in the way."""
    return ResultFolder(out, "predict", [PREDICTIONS, REPORT])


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
