"""``train``: one model fitted on everyone, then its file."""

from collections.abc import Mapping
from typing import Any

from eigenbrain.cohort.cohort import Cohort
from eigenbrain.errors import InputError
from eigenbrain.options.declaration import Names, PathLike, documents, picked
from eigenbrain.options.plan import Plan, Workers
from eigenbrain.options.source import Source
from eigenbrain.runtime import running
from eigenbrain.study.design.design import make_design
from eigenbrain.study.trained.model import TrainedModel
from eigenbrain.study.trained.model_file import require_replaceable, save_model
from eigenbrain.study.trained.training import train_model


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
    prevalence: float | None = None,
    threshold: str | float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
) -> TrainedModel:
    """Fit one model on everyone. For a fair measure of its accuracy, use ``evaluate``.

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
    if not isinstance(model, str):
        cause = "Your own models are for evaluation only; train takes one of eigenbrain's, by name"
        raise InputError(cause, "Fit your own with scikit-learn, and keep it with joblib.")
    plan = Plan(models=model, person=person, **picked(Plan, locals()))
    design = make_design(cohort, plan)
    if out is not None:
        require_replaceable(out)
    with running(jobs, scheduler):
        trained = train_model(design)
    if out is not None:
        save_model(trained, out)
    return trained
