"""What texts call the rows of a cohort. Graphs with unrelated nodes need be neither scans nor persons."""

from collections.abc import Iterable

from eigenbrain.data.description import Description
from eigenbrain.data.inputs import Input


def _are_graphs(inputs: Iterable[Input | Description]) -> bool:
    descriptions = [each.description if isinstance(each, Input) else each for each in inputs]
    return {description.kind for description in descriptions} == {"graphs"}


def scan_noun(inputs: Iterable[Input | Description]) -> str:
    """The plural for the rows of some imaging inputs."""
    return "graphs" if _are_graphs(inputs) else "scans"


def person_noun(inputs: Iterable[Input | Description]) -> str:
    """The plural for the units that metrics count."""
    return "graphs" if _are_graphs(inputs) else "persons"
