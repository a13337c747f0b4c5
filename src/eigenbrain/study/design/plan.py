"""A plan completed from the sheet, and the checks that need no imaging."""

from dataclasses import replace

from eigenbrain.data.participants import Sheet
from eigenbrain.errors import Findings, InputError, listing, require_number
from eigenbrain.formats.tables.table import name_key
from eigenbrain.models.catalogue import MODELS
from eigenbrain.options.declaration import names_of
from eigenbrain.options.plan import Plan
from eigenbrain.options.source import Source, label_column
from eigenbrain.study.design.outcome_choice import choose_outcome
from eigenbrain.study.evaluation.splits import parse_cv
from eigenbrain.study.metrics.subgroups import require_groups

MOST_PERMUTATIONS = 100_000
_SITE_HEADINGS = ("site", "site_id", "site_name")
_NO_SITE = "none"


def completed(plan: Plan, source: Source) -> Plan:
    """A plan in which what was left open is taken from how the cohort was read."""
    plan = replace(plan, person=plan.person or source.person)
    if plan.target or (source.target and not plan.label):
        return replace(plan, target=plan.target or source.target)
    classes = source.classes if plan.classes is None else plan.classes
    return replace(plan, label=label_column(source, plan.label), classes=classes)


def site_column(sheet: Sheet, plan: Plan) -> str | None:
    """The column of ``--site``; else one that is called site, has several sites and has no other role."""
    if plan.site:
        return None if plan.site.casefold() == _NO_SITE else plan.site
    name = sheet.first_named(*_SITE_HEADINGS)
    taken = [name_key(other) for other in (plan.label, plan.target, plan.person) if other]
    if name is None or name in taken or len(set(sheet.categories(name)) - {""}) < 2:
        return None
    return next(heading for heading in sheet.table.header if name_key(heading) == name)


def _check_columns(sheet: Sheet, plan: Plan, findings: Findings, check_presence: bool) -> None:
    site = site_column(sheet, plan)
    fold_column = None
    with findings.collecting():
        fold_column = parse_cv(plan.cv, site).column
    outcome = plan.target or plan.label
    for name in (plan.person, site, fold_column, *names_of(plan.covariates), *names_of(plan.with_)):
        with findings.collecting():
            if name and check_presence:
                sheet.text(name)
            if name and outcome and name_key(name) == name_key(outcome):
                raise InputError(f"The column to predict, {name}, cannot have another role", "Name another.")
    for name in names_of(plan.by):
        with findings.collecting():
            if check_presence:
                require_groups(sheet, name)


def _check_settings(sheet: Sheet, plan: Plan) -> None:
    require_number("--seed", plan.seed, above=-1, whole=True)
    require_number("--permutations", plan.permutations, above=-1, most=MOST_PERMUTATIONS, whole=True)
    site = site_column(sheet, plan)
    if plan.regress and not covariate_columns(plan):
        raise InputError("--regress needs covariates", "Name them with --covariates.")
    if plan.harmonise and not site:
        raise InputError("--harmonise needs the sites", "Name their column with --site.")


def _check_model_names(plan: Plan) -> None:
    known = dict.fromkeys(entry.name for entry in MODELS)
    given = plan.models if isinstance(plan.models, list | tuple) else [plan.models]
    if any(hasattr(model, "fit") for model in given):
        raise InputError("A model has no name", 'Give your own by name, as in models={"mine": pipeline}.')
    for name in plan.own_models:
        if name in known:
            raise InputError(f"{name} is the name of one of eigenbrain's models", "Give yours another name.")
    for name in (*plan.named_models, *(plan.settings or {})):
        if name not in known and name not in plan.own_models:
            raise InputError(f"There is no model {name!r}", f"Choose from {listing(known, 20)}.")


def covariate_columns(plan: Plan) -> tuple[str, ...]:
    """The covariates, less the column of ``--site``, which is handled apart."""
    return tuple(name for name in names_of(plan.covariates) if name_key(name) != name_key(plan.site or ""))


def check_plan(
    sheet: Sheet,
    plan: Plan,
    findings: Findings,
    *,
    graphs: bool = False,
    with_outcome: bool = True,
    with_columns: bool = True,
) -> None:
    """Add every problem that the options and the sheet show.

    Before a regional table is read, leave ``with_columns`` off: the table may bring columns of its own.
    """
    with findings.collecting():
        if with_outcome:
            choose_outcome(sheet, plan, graphs)
    _check_columns(sheet, plan, findings, with_columns)
    with findings.collecting():
        _check_settings(sheet, plan)
    with findings.collecting():
        _check_model_names(plan)
