"""``evaluate``: a cross-validated study, then its files."""

from collections.abc import Mapping
from typing import Any

from eigenbrain.cohort.cohort import Cohort
from eigenbrain.options.declaration import Names, PathLike, documents, picked
from eigenbrain.options.plan import Plan, Workers
from eigenbrain.options.source import Source
from eigenbrain.options.splitter import split_option
from eigenbrain.runtime import running
from eigenbrain.storage.results import ResultFolder
from eigenbrain.study.design.design import make_design
from eigenbrain.study.evaluation.result import BY_SITE, METRICS, PATTERN, PREDICTIONS, Evaluation
from eigenbrain.study.evaluation.runs import run_study

#: The folder, inside the results, that holds finished work. It is subject data, and safe to delete.
CACHE = ".cache"


def evaluation_folder(out: PathLike, report: bool) -> ResultFolder:
    """The output folder of ``evaluate``, refused now if someone else's files are in the way."""
    names = [PREDICTIONS, BY_SITE, METRICS, PATTERN]
    if report:
        from eigenbrain.report.figures import REPORT_FILES  # Matplotlib is slow to import.

        names += REPORT_FILES
    return ResultFolder(out, "evaluate", names)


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
    prevalence: float | None = None,
    threshold: str | float | None = None,
    cv: Any = "5x5",
    by: Names | None = None,
    learning_curve: bool = False,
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

    Notes
    -----
    ``models`` may be a dict that holds your own scikit-learn estimators or pipelines, such as
    ``{"auto": "auto", "mine": pipeline}``. They get the same folds, intervals and report.

    ``cv`` may also be a scikit-learn splitter, which is given the persons as ``groups``, or an iterable of
    (training rows, test rows) that count the rows of ``cohort``.

    Examples
    --------
    >>> from eigenbrain.simulate import simulate_regional
    >>> simulated = simulate_regional(subjects=40, effect=2.0)
    >>> cohort = Cohort.from_arrays(simulated.data, {"group": simulated.labels})
    >>> result = evaluate(cohort, "group", positive="patient", models="glrt", cv="1x5")
    >>> result.metrics["models"]["glrt"]["auc"] > 0.8
    True
    """
    cv = split_option(cv)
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
