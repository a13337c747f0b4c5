"""A cohort under a plan: who takes part, with what outcome, and beside which covariates."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eigenbrain.arrays import Array, natural_key
from eigenbrain.cohort.cohort import Cohort
from eigenbrain.cohort.copies import signatures
from eigenbrain.cohort.persons import find_persons
from eigenbrain.data.description import Description
from eigenbrain.data.inputs import Input
from eigenbrain.errors import Findings, InputError, listing
from eigenbrain.formats.tables.table import name_key
from eigenbrain.models.outcomes import Classes, Outcome
from eigenbrain.models.targets import Targets
from eigenbrain.options.declaration import names_of
from eigenbrain.options.plan import Plan
from eigenbrain.spelling import spelt
from eigenbrain.study.design.covariates import (
    Adjustment,
    describe_baseline,
    describe_columns,
    learn_adjustment,
    read_columns,
)
from eigenbrain.study.design.outcome_choice import choose_outcome, rows_without_outcome
from eigenbrain.study.design.plan import check_plan, completed, covariate_columns, site_column
from eigenbrain.study.design.sparse_regions import without_sparse_regions

#: The input that ``--with`` makes is called after its option.
WITH = "with"


@dataclass(frozen=True, kw_only=True)
class Design:
    """The cohort holds the rows with an outcome, sorted by ID so that the order of files changes nothing."""

    cohort: Cohort
    plan: Plan
    outcome: Outcome
    #: The outcome and the person of every row.
    targets: Targets
    #: What the models are given: the inputs less their sparse regions, and any columns of ``--with``.
    inputs: dict[str, Input]
    adjustment: Adjustment
    #: Each row's position in the cohort as it was given, which had ``n_given`` rows.
    given_rows: Array
    n_given: int

    @cached_property
    def sites(self) -> Array | None:
        """Each row's site, if the study has sites."""
        if self.adjustment.site is None:
            return None
        return self.adjustment.site_of(self.cohort.sheet)

    @cached_property
    def baseline(self) -> Description:
        """The columns that imaging has to add to."""
        return describe_baseline(self.cohort, self.adjustment)

    @property
    def has_baseline(self) -> bool:
        """Whether a study runs the baseline unasked: with covariates, sites or known head motion."""
        return bool({"sheet", "motion"} & set(self.baseline.origins))

    @property
    def subgroup_columns(self) -> tuple[str, ...]:
        """The covariates and the columns of ``--by``, each once."""
        names = [*self.adjustment.covariate_names, *names_of(self.plan.by)]
        return tuple({name_key(name): name for name in names}.values())

    @property
    def n_persons(self) -> int:
        """How many persons take part."""
        return int(self.targets.persons.max()) + 1

    @property
    def counts(self) -> dict[str, int]:
        """Persons in each class; empty for a continuous outcome."""
        return self.outcome.counts(self.targets)

    @property
    def fewest_persons(self) -> int:
        """Those of the smallest class, or everyone without classes."""
        return min([self.n_persons, *self.counts.values()])


def _in_fixed_order(cohort: Cohort, rows: list[int], outcome_text: Array) -> Array:
    """Rows by ID. Those of one ID go by session, and then by their data, which always differ."""
    ties = np.zeros(len(cohort))
    if len(set(cohort.ids)) < len(cohort):
        ties = sum((signatures(each.values) for each in cohort.inputs.values()), ties)
    sessions = cohort.sessions

    def place(row: int) -> tuple[object, ...]:
        session = None if sessions is None else natural_key(str(sessions[row]))
        return natural_key(str(cohort.ids[row])), session, ties[row], outcome_text[row]

    return np.array(sorted(rows, key=place))


def _with_outcome(cohort: Cohort, plan: Plan, outcome: Outcome) -> tuple[Cohort, Array]:
    """The rows that have an outcome, as a cohort and as positions."""
    left_out = rows_without_outcome(cohort.sheet, plan)
    excluded = [*cohort.excluded, *((cohort.ids[row], reason) for row, reason in left_out.items())]
    excluded.sort(key=lambda pair: natural_key(pair[0]))
    kept = [row for row in range(len(cohort)) if row not in left_out]
    rows = _in_fixed_order(cohort, kept, cohort.sheet.categories(str(outcome.column)))
    return replace(cohort.take(rows), excluded=tuple(excluded)), rows


def _note_spellings(cohort: Cohort, column: str, findings: Findings) -> None:
    spellings = set(cohort.sheet.text(column))
    classes = set(cohort.sheet.categories(column))
    if spellings - classes:
        findings.notes.append(
            f"The labels {listing(sorted(spellings))} were read as the classes {listing(sorted(classes))}."
        )


def _note_unreachable_aim(outcome: Outcome, counts: dict[str, int], findings: Findings) -> None:
    if not isinstance(outcome, Classes) or outcome.threshold is None or outcome.positive is None:
        return
    threshold = outcome.threshold
    name = outcome.names[threshold.aimed_class(outcome.positive)]
    size = counts[name]
    most = size / (size + 1)
    if threshold.aim != "probability" and threshold.value > most:
        findings.notes.append(
            f"The {size} persons of the class {name} are too few to set a {threshold.aim} of "
            f"{threshold.value:g}. A threshold that calls them all right gives about {most:.2f}."
        )


def _inputs(
    cohort: Cohort, plan: Plan, targets: Targets, notes: list[str], set_aside: bool
) -> dict[str, Input]:
    inputs = dict(cohort.inputs)
    if set_aside:
        inputs = {name: without_sparse_regions(name, each, targets, notes) for name, each in inputs.items()}
    if not names_of(plan.with_):
        return inputs
    if WITH in inputs:
        raise InputError(f"An input is called {WITH}, as the columns of --with are", "Give it another name.")
    return inputs | {WITH: read_columns(cohort, describe_columns(cohort.sheet, names_of(plan.with_)))}


def require_cohort(cohort: object) -> None:
    """Refuse anything but a cohort."""
    if not isinstance(cohort, Cohort):
        cause = f"Expected a Cohort, got {type(cohort).__name__}"
        raise InputError(cause, "Make one with Cohort.read or Cohort.from_arrays.")


def make_design(
    cohort: Cohort, plan: Plan, *, set_aside: bool = True, outcome: Outcome | None = None
) -> Design:
    """Check a plan against a cohort. What the plan leaves open is taken from how the cohort was read.

    With ``set_aside``, regions that many subjects lack are left out of the inputs. A saved model
    brings its own ``outcome``.
    """
    require_cohort(cohort)
    plan = completed(plan, cohort.source)
    graphs = any("graphs" in each.kinds for each in cohort.inputs.values())
    findings = Findings()
    check_plan(cohort.sheet, plan, findings, graphs=graphs, with_outcome=outcome is None)
    findings.raise_problems()
    outcome = outcome or choose_outcome(cohort.sheet, plan, graphs)
    site = site_column(cohort.sheet, plan)
    n_given = len(cohort)
    cohort, given_rows = _with_outcome(cohort, plan, outcome)
    persons = find_persons(cohort.sheet, cohort.inputs, plan.person, findings)
    targets = outcome.targets(outcome.values(cohort.sheet), persons)
    with findings.collecting():
        adjustment = learn_adjustment(
            cohort.sheet,
            covariates=covariate_columns(plan),
            site=site,
            regress=plan.regress,
            harmonise=plan.harmonise,
        )
        inputs = _inputs(cohort, plan, targets, findings.notes, set_aside)
    findings.raise_problems()
    if outcome.counts(targets):
        _note_spellings(cohort, str(outcome.column), findings)
    _note_unreachable_aim(outcome, outcome.counts(targets), findings)
    if site and not plan.site:
        findings.notes.append(f"The column {site} was used as the site. To do without, give `--site none`.")
    notes = tuple(dict.fromkeys([*cohort.notes, *map(spelt, findings.notes)]))
    return Design(
        cohort=replace(cohort, notes=notes),
        plan=plan,
        outcome=outcome,
        targets=targets,
        inputs=inputs,
        adjustment=adjustment,
        given_rows=given_rows,
        n_given=n_given,
    )
