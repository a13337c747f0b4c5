"""``eigenbrain check``."""

from typing import Any

from eigenbrain.cli.options import Participants, with_options
from eigenbrain.cli.terminal import say, show_notes, show_table


@with_options("Cohort", "Reading", "Study", "Running")
def check(participants: Participants = None, **options: Any) -> None:
    """Read everything, list every problem, and summarise the cohort."""
    from eigenbrain.cli.work import plan_of, source_of, working
    from eigenbrain.cohort.cohort import read_cohort
    from eigenbrain.cohort.from_files import open_sheet
    from eigenbrain.errors import Findings
    from eigenbrain.study.design import make_design
    from eigenbrain.study.plan import check_plan

    source, findings = source_of(participants, options), Findings()
    plan = plan_of(source, options)
    check_plan(open_sheet(source), plan, findings, bool(source.graphs), labelled=plan.positive is not None)
    with findings.collecting():
        with working(options):
            cohort = read_cohort(source, findings)
        say(f"Read {len(cohort)} scans: {cohort.summary()}")
        for name, measured in cohort.inputs.items():
            rows = [[choice.topic, choice.value, choice.basis] for choice in measured.choices]
            show_table([f"Input {name}", "Taken as", "Basis"], rows)
        show_notes(cohort.notes, cohort.excluded)
        census = cohort.census(
            plan.label or cohort.sheet.first_named("diagnosis", "group", "dx", "label"), plan.site
        )
        show_table(census.header, census.rows)
        if plan.positive is not None and not findings.problems:
            design = make_design(cohort, plan)
            for name in design.model_names([]):
                design.candidate(name)
    findings.raise_problems()
    say("No problems found.")
