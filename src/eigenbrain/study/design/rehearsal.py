"""A study set up and not run, which shows its faults and its notes."""

from dataclasses import replace

from eigenbrain.cohort.cohort import Cohort
from eigenbrain.errors import Findings
from eigenbrain.options.plan import Plan
from eigenbrain.study.design.candidates import check_without_outcome, study_candidates
from eigenbrain.study.design.design import make_design
from eigenbrain.study.design.outcome_choice import class_of_labels
from eigenbrain.study.design.plan import check_plan


def names_outcome(plan: Plan) -> bool:
    """Whether a plan goes beyond naming a label to count subjects by."""
    return bool(plan.target or plan.order) or plan.positive is not None or plan.controls is not None


def _with_any_positive(cohort: Cohort, plan: Plan) -> Plan:
    """Which of two classes is positive makes no fault, so it need not be said yet."""
    if names_outcome(plan):
        return plan
    labels = set(class_of_labels(cohort.sheet, plan))
    if len(labels) != 2:
        return plan
    return replace(plan, positive=min(labels))


def rehearse(cohort: Cohort, plan: Plan, findings: Findings) -> list[str]:
    """Add what would stop the study to ``findings``, and return the notes that it would add."""
    check_plan(cohort.sheet, plan, findings, with_outcome=False)
    if findings.problems:
        return []
    if not (plan.label or plan.target):
        check_without_outcome(cohort, plan)
        return []
    design = make_design(cohort, _with_any_positive(cohort, plan))
    notes = [note for note in design.cohort.notes if note not in cohort.notes]
    study_candidates(design, notes)
    return notes
