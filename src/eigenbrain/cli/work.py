"""The steps that commands share: start the workers, check the sheet, and read the cohort."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from eigenbrain.api import CACHE
from eigenbrain.cli.options import COHORT, READING, study_options
from eigenbrain.cli.terminal import progress_display
from eigenbrain.cohort.cohort import Cohort, label_column, read_cohort
from eigenbrain.cohort.from_files import open_sheet
from eigenbrain.data.description import Description
from eigenbrain.errors import Findings
from eigenbrain.options.source import Source, make_source
from eigenbrain.runtime import running
from eigenbrain.study.plan import Plan, check_plan


@contextmanager
def working(options: dict[str, Any], out: Path | None = None) -> Iterator[None]:
    """Finished work is cached only where there is a results folder to keep it in."""
    with (
        progress_display() as progress,
        running(options["jobs"], options["scheduler"], out and out / CACHE, progress),
    ):
        yield


def source_of(participants: str | None, options: dict[str, Any]) -> Source:
    given = {name: options[name] for name in (*COHORT, *READING)}
    return make_source(
        participants, given | {"label": options.get("label"), "classes": study_options(options)["classes"]}
    )


def plan_of(source: Source, options: dict[str, Any]) -> Plan:
    return replace(Plan(**study_options(options)), label=label_column(source, None))


def load(participants: str | None, options: dict[str, Any], like: Description | None = None) -> Cohort:
    """The cohort, or every problem. A study's options are checked before any imaging is read."""
    source, findings = source_of(participants, options), Findings()
    if "label" in options:
        check_plan(open_sheet(source), plan_of(source, options), findings, graphs=bool(source.graphs))
        findings.raise_problems()
    cohort = read_cohort(source, findings, like and {"input": like})
    findings.raise_problems()
    return cohort
