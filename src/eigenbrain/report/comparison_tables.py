"""The tables of ``compare``, as text."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from eigenbrain.cohort.nouns import person_noun
from eigenbrain.errors import listing
from eigenbrain.report.tables import Table
from eigenbrain.study.comparison.result import Comparison
from eigenbrain.study.comparison.text import p_text, things

_MOST_COMPONENTS = 8
_MOST_HUBS = 4


def _test_header(result: Comparison) -> list[str]:
    contrast = result.compared.contrast
    effect = [contrast.effect_name, "Highest", "Lowest"]
    if contrast.directions:
        effect = [f"{contrast.effect_name} (95% interval)"]
    return [*effect, contrast.statistic_name, "p", "FDR p", "Family-wise p"]


def _test_cells(result: Comparison, row: Mapping[str, Any]) -> list[str]:
    contrast = result.compared.contrast
    if contrast.directions:
        text = f"{row['effect']:+.2f} ({row['effect_lower']:+.2f} to {row['effect_upper']:+.2f})"
        effect = [text.replace(" ", "\N{NO-BREAK SPACE}")]
    else:
        effect = [f"{row['effect']:.2f}", row["highest"], row["lowest"]]
    p_values = [p_text(row[name]) for name in ("p", "p_fdr", "p_fwe")]
    return [*effect, f"{row[contrast.statistic_name]:.2f}", *p_values]


def titles_of(result: Comparison, name: str, rows: Any) -> list[str]:
    """What some of an input's rows of ``statistics`` are called."""
    measured = result.design.inputs[name]
    first, second = measured.feature_headings
    return [measured.feature_title(parts) for parts in zip(rows[first], rows[second])]


def strongest_table(result: Comparison, name: str, count: int) -> Table:
    """The features of one input that have the smallest p."""
    strongest = result.strongest(count, name)
    rows = [
        [title, *_test_cells(result, row), str(row["persons"])]
        for title, row in zip(titles_of(result, name, strongest), strongest.to_dict("records"))
    ]
    heading = f"Strongest {things(result.design.inputs[name])}"
    if len(result.design.inputs) > 1:
        heading += f" of {name}"
    persons = person_noun(result.design.cohort.inputs.values())
    return Table([heading, *_test_header(result), persons.capitalize()], rows)


def components_table(result: Comparison, name: str) -> Table:
    """The largest connected sets of one input, each with the regions that most of its connections touch."""
    measured = result.design.inputs[name]
    rows = []
    if name in result.compared.components:
        records = result.components[result.components["input"] == name].to_dict("records")
        for component, row in zip(result.compared.components[name][:_MOST_COMPONENTS], records):
            touched = np.take(measured.region_titles, measured.feature_regions()[component.edges].ravel())
            hubs = listing(f"{title} ({count})" for title, count in Counter(touched).most_common(_MOST_HUBS))
            counts = [str(row[column]) for column in ("component", "connections", "regions")]
            rows.append([*counts, f"{row['mean_effect']:+.2f}", p_text(row["p_fwe"]), hubs])
    effect = f"Mean {result.compared.contrast.effect_name}"
    return Table(["Set", "Connections", "Regions", effect, "Family-wise p", "Regions with the most"], rows)


def networks_table(result: Comparison, name: str, count: int) -> Table:
    """The pairs of networks whose mean connection has the smallest p."""
    rows = []
    if name in result.compared.networks:
        strongest = result.networks[result.networks["input"] == name].dropna(subset="p").nsmallest(count, "p")
        for row in strongest.to_dict("records"):
            title = f"{row['network']} – {row['other_network']}"
            if row["network"] == row["other_network"]:
                title = f"Within {row['network']}"
            rows.append(
                [title, *_test_cells(result, row), f"{row['connections_fdr']} of {row['connections']}"]
            )
    return Table(["Mean connection", *_test_header(result), "Connections that pass FDR"], rows)
