"""``eigenbrain check``."""

from typing import TYPE_CHECKING, Any

from eigenbrain.cli.options import COHORT, STUDY, Participants, with_options
from eigenbrain.cli.terminal import say, show_notes, show_table
from eigenbrain.errors import Findings
from eigenbrain.options.declaration import names_of
from eigenbrain.options.plan import Plan

if TYPE_CHECKING:
    from eigenbrain.cohort.cohort import Cohort


def _show_cohort(cohort: "Cohort", plan: Plan) -> None:
    from eigenbrain.cohort.census import usual_label
    from eigenbrain.cohort.nouns import scan_noun
    from eigenbrain.study.design.plan import site_column

    say(f"Read {len(cohort)} {scan_noun(cohort.inputs.values())}: {cohort.summary()}")
    for name, measured in cohort.inputs.items():
        if measured.choices:
            rows = [[choice.topic, choice.value, choice.basis] for choice in measured.choices]
            show_table([f"Input {name}", "Taken as", "Basis"], rows)
    show_notes(cohort.notes, cohort.excluded)
    label = plan.label
    if not (label or plan.target):
        label = usual_label(cohort.sheet)
    named = [plan.target, *names_of(plan.covariates), *names_of(plan.with_)]
    columns = [name for name in named if name and cohort.sheet.first_named(name)]
    census = cohort.census(label, site_column(cohort.sheet, plan), columns=columns)
    show_table(census.header, census.rows)


@with_options(*COHORT, *STUDY, "Running")
def check(participants: Participants = None, **typed: Any) -> None:
    """Read everything, say what was taken for what, and list every problem."""
    from eigenbrain.cli.work import Request
    from eigenbrain.cohort.cohort import read_cohort
    from eigenbrain.study.design.rehearsal import names_outcome, rehearse

    request = Request.typed(participants, typed)
    findings = Findings()
    request.check_sheet(findings, with_outcome=names_outcome(request.plan))
    with findings.collecting():
        with request.working():
            cohort = read_cohort(request.source, findings)
        _show_cohort(cohort, request.plan)
        show_notes(rehearse(cohort, request.plan, findings))
    findings.raise_problems()
    say("No problems found.")
