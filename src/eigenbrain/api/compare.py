"""``compare``: tests of every region or connection, then their files."""

from typing import Any

from eigenbrain.cohort.cohort import Cohort
from eigenbrain.options.comparison import EDGE_P, PERMUTATIONS, Testing
from eigenbrain.options.declaration import Names, PathLike, documents, picked
from eigenbrain.options.plan import Plan, Workers
from eigenbrain.options.source import Source
from eigenbrain.runtime import running
from eigenbrain.storage.results import ResultFolder
from eigenbrain.study.comparison.result import COMPONENTS, NETWORKS, STATISTICS, SUMMARY, Comparison
from eigenbrain.study.comparison.run import complete_design, require_edge_p, run_comparison


def comparison_folder(out: PathLike, report: bool) -> ResultFolder:
    """The output folder of ``compare``, refused now if someone else's files are in the way."""
    names = [STATISTICS, COMPONENTS, NETWORKS, SUMMARY]
    if report:
        from eigenbrain.report.pages import REPORT

        names.append(REPORT)
    return ResultFolder(out, "compare", names)


def _comparison_files(result: Comparison, report: bool, title: str | None) -> dict[str, bytes]:
    files = result.files()
    if report:
        from eigenbrain.report.comparison import comparison_files  # Matplotlib is slow to import.

        files |= comparison_files(result, title)
    return files


@documents(Source, Plan, Testing, Workers)
def compare(
    cohort: Cohort,
    label: str | None = None,
    *,
    target: str | None = None,
    positive: Any = None,
    classes: Names | None = None,
    order: Names | None = None,
    controls: Any = None,
    person: str | None = None,
    covariates: Names | None = None,
    site: str | None = None,
    permutations: int = PERMUTATIONS,
    edge_p: float = EDGE_P,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
    report: bool = True,
    title: str | None = None,
) -> Comparison:
    """Test which regions or connections differ between groups, or go with a score.

    Parameters
    ----------
    cohort : Cohort
    {options}
    out : path, optional
        A folder for the tables, the maps and the report.
    report : bool
        Whether ``out`` gets report.html and its figures.
    title : str, optional
        The report's title.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from eigenbrain.simulate import simulate_regional
    >>> simulated = simulate_regional(subjects=60, effect=3.0)
    >>> cohort = Cohort.from_arrays(simulated.data, {"group": simulated.labels})
    >>> result = compare(cohort, "group", positive="patient", permutations=199)
    >>> result.strongest(1).p_fwe.tolist()
    [0.005]
    """
    plan = Plan(person=person, **picked(Plan, locals()))
    require_edge_p(edge_p)
    design = complete_design(cohort, plan)
    folder = None if out is None else comparison_folder(out, report)
    with running(jobs, scheduler):
        result = Comparison(run_comparison(design, edge_p))
        if folder:
            folder.publish(_comparison_files(result, report, title))
    return result
