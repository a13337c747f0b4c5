"""The steps that commands share: start the workers, check the sheet, and read the cohort."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from eigenbrain.api.evaluate import CACHE
from eigenbrain.cli.parsing import arguments_of
from eigenbrain.cli.terminal import progress_display
from eigenbrain.cohort.cohort import Cohort, read_cohort
from eigenbrain.cohort.from_files import open_sheet
from eigenbrain.data.description import Description
from eigenbrain.errors import Findings
from eigenbrain.options.declaration import picked
from eigenbrain.options.plan import Plan
from eigenbrain.options.source import Source, make_source
from eigenbrain.runtime import running
from eigenbrain.study.design.plan import check_plan, completed


@dataclass(frozen=True)
class Request:
    """What a command was asked to do."""

    source: Source
    arguments: dict[str, Any]

    @classmethod
    def typed(cls, participants: str | None, typed: Mapping[str, Any]) -> "Request":
        """From a command's options as they were typed."""
        arguments = arguments_of(typed)
        return cls(make_source(participants, arguments), arguments)

    @property
    def study_arguments(self) -> dict[str, Any]:
        """The arguments that ``evaluate`` and ``train`` share with the command."""
        return picked(Plan, self.arguments)

    @property
    def plan(self) -> Plan:
        """The study, completed from the source."""
        return completed(Plan(**self.study_arguments), self.source)

    @contextmanager
    def working(self, out: Path | None = None) -> Iterator[None]:
        """A block with workers. Finished work is cached only where there is a results folder."""
        cache = None if out is None else out / CACHE
        with (
            progress_display() as progress,
            running(self.arguments["jobs"], self.arguments.get("scheduler"), cache, progress),
        ):
            yield

    def check_sheet(self, findings: Findings, with_outcome: bool = True) -> None:
        """Add the problems of the study that show before any imaging is read."""
        # Tables bring columns of their own, and confounds bring each scan's motion.
        may_gain_columns = any(
            options.given(["regional", "confounds", "bids"]) for options in self.source.inputs.values()
        )
        check_plan(
            open_sheet(self.source),
            self.plan,
            findings,
            graphs=bool(self.source.graphs),
            with_outcome=with_outcome,
            with_columns=not may_gain_columns,
        )

    def read(self, like: Mapping[str, Description] | None = None) -> Cohort:
        """The cohort, or every problem."""
        findings = Findings()
        cohort = read_cohort(self.source, findings, like)
        findings.raise_problems()
        return cohort

    def read_for_study(self) -> Cohort:
        """``read``, once the study's options have been checked."""
        findings = Findings()
        self.check_sheet(findings)
        findings.raise_problems()
        cohort = read_cohort(self.source, findings, for_study=True)
        findings.raise_problems()
        return cohort
