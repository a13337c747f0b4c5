"""``evaluate``, ``train``, ``predict`` and ``extract`` as users call them: a study, then its files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from eigenbrain.cohort.cohort import Cohort
from eigenbrain.options.declaration import PathLike
from eigenbrain.readers.extracted import EXTRACTED_FILES, PARTICIPANTS, extracted_files, feature_file
from eigenbrain.report.pages import REPORT, prediction_page
from eigenbrain.runtime import running
from eigenbrain.storage.results import ResultFolder
from eigenbrain.study.design import make_design
from eigenbrain.study.evaluation import run_study
from eigenbrain.study.model_file import load_model, require_replaceable, save_model
from eigenbrain.study.plan import Plan
from eigenbrain.study.prediction import Prediction, apply_model
from eigenbrain.study.result import BY_SITE, METRICS, PATTERN, PREDICTIONS, Evaluation, frame_bytes
from eigenbrain.study.trained import TrainedModel, train_model

#: The folder, inside the results, that holds finished work. It is subject data, and safe to delete.
CACHE = ".cache"


def result_folder(out: PathLike, command: str, report: bool = True) -> ResultFolder:
    """The output folder of a command, refused now if someone else's files are in the way."""
    names = {
        "evaluate": [PREDICTIONS, BY_SITE, METRICS, PATTERN],
        "predict": [PREDICTIONS, REPORT],
        "extract": list(EXTRACTED_FILES),
    }[command]
    if command == "evaluate" and report:
        from eigenbrain.report.figures import REPORT_FILES  # Matplotlib is slow to import.

        names += REPORT_FILES
    return ResultFolder(out, command, names)


def evaluate(
    cohort: Cohort,
    label: str | None = None,
    *,
    positive: Any = None,
    classes: str | Sequence[str] | None = None,
    models: str | Sequence[str] | None = None,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    cv: str = "5x5",
    person: str | None = None,
    site: str | None = None,
    covariates: str | Sequence[str] | None = None,
    regress: bool = False,
    harmonise: bool = False,
    permutations: int = 0,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
    report: bool = True,
    title: str | None = None,
) -> Evaluation:
    """Cross-validate models on a cohort. With ``out``, write the tables, metrics and report there.

    The options are the command line's. ``settings`` is ``--set``, as in ``{"glrt": {"graph": "knn"}}``.

    >>> from eigenbrain.simulate import simulate_regional
    >>> simulated = simulate_regional(subjects=40, effect=2.0)
    >>> cohort = Cohort.from_arrays(simulated.data, {"group": simulated.labels})
    >>> result = evaluate(cohort, "group", positive="patient", models="glrt", cv="1x5")
    >>> result.metrics["models"]["glrt"]["auc"] > 0.8
    True
    """
    confounds = (person, site, covariates, regress, harmonise)
    plan = Plan(label, positive, classes, models, settings or {}, cv, *confounds, permutations, seed)
    design, folder = (
        make_design(cohort, plan),
        None if out is None else result_folder(out, "evaluate", report),
    )
    with running(jobs, scheduler, folder.path / CACHE if folder else None):
        result = Evaluation(run_study(design))
        if folder and report:
            from eigenbrain.report.figures import report_files

            folder.publish(result.files() | report_files(result, title))
        elif folder:
            folder.publish(result.files())
    return result


def train(
    cohort: Cohort,
    label: str | None = None,
    *,
    model: str = "auto",
    out: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> TrainedModel:
    """Fit one model on everyone, and save it to ``out`` if that is given.

    ``options`` are ``positive``, ``classes``, ``settings``, ``person``, ``site``, ``covariates``, ``regress``
    and ``harmonise``, as for ``evaluate``.
    """
    design = make_design(cohort, Plan(label, models=model, **options))
    if out is not None:
        require_replaceable(out)
    with running(jobs, scheduler):
        trained = train_model(design)
    if out is not None:
        save_model(trained, out)
    return trained


def predict(
    model: TrainedModel | PathLike, cohort: Cohort, *, out: PathLike | None = None, jobs: int | None = None
) -> Prediction:
    """Score new subjects with a model or a model file. With ``out``, write a table and a page there."""
    trained = model if isinstance(model, TrainedModel) else load_model(model)
    folder = None if out is None else result_folder(out, "predict")
    with running(jobs):
        prediction = apply_model(trained, cohort)
    if folder:
        folder.publish(
            {PREDICTIONS: frame_bytes(prediction.predictions), REPORT: prediction_page(prediction)}
        )
    return prediction


def extract(cohort: Cohort, out: PathLike) -> dict[str, Path]:
    """Write a cohort's features to a folder. Returns the arguments of ``Cohort.read`` that read them back."""
    result_folder(out, "extract").publish(extracted_files(cohort.sheet, cohort.inputs))
    files = dict(feature_file(name, cohort.inputs) for name in cohort.inputs)
    return {"participants": Path(out, PARTICIPANTS)} | {key: Path(out, name) for key, name in files.items()}
