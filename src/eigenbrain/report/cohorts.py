"""The table of how a validation cohort differs from the training set."""

from typing import Any

from eigenbrain.report.tables import Row, Table
from eigenbrain.study.validation.differences import trait_title
from eigenbrain.study.validation.result import Validation


def _cell(row: dict[str, Any], cohort: str) -> str:
    figures = row[cohort]
    if row["level"] is not None:
        return f"{figures['mean']:.0%}"
    return f"{figures['mean']:.3g} (SD {figures['sd']:.2g})"


def cohorts_table(result: Validation) -> Table:
    """Means and shares of scans in both cohorts, with each gap in pooled standard deviations."""
    cohorts = result.metrics["cohorts"]
    rows: list[Row] = [["Persons", str(cohorts["training_persons"] or "-"), str(result.design.n_persons), ""]]
    for row in cohorts["traits"]:
        gap = "-"
        if "standardised_difference" in row:
            gap = f"{row['standardised_difference']:+z.2f}"
        rows.append([trait_title(row), _cell(row, "training"), _cell(row, "validation"), gap])
    for name, shift in cohorts["imaging_shift"].items():
        gap = f"{shift['median']:.2f} (by chance, {shift['by_chance']:.2f})"
        rows.append([f"{name}: median over features", "", "", gap])
    rows.append(["Scans flagged", "", str(cohorts["flagged_scans"]), ""])
    return Table(["", "Training", "This cohort", "Standardised difference"], rows)
