"""Measures of each subject's graph, as regional inputs of their own."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from eigenbrain.arrays import Array, chunks
from eigenbrain.data.description import Description
from eigenbrain.data.inputs import Input, Regional
from eigenbrain.errors import InputError, require_choice
from eigenbrain.features.connectivity import as_strengths, present_regions
from eigenbrain.features.graphs import edge_weights
from eigenbrain.options.declaration import Names, names_of
from eigenbrain.options.measures import MEASURES
from eigenbrain.runtime import parallel_map
from eigenbrain.spectral.measures import Measures, graph_measures

#: The one "region" of the measures of a whole graph.
WHOLE = "graph"
_ALL = "all"
_SUBJECTS_A_TASK = 16


def chosen_measures(typed: Names | None) -> tuple[str, ...]:
    """The measures that an option names, each once."""
    names = [re.sub(r"[ -]", "_", name.lower()) for name in names_of(typed)]
    for name in names:
        require_choice("--measures", name, (*MEASURES, _ALL))
    if _ALL in names:
        return MEASURES
    return tuple(dict.fromkeys(names))


def _measure_one(values: Any, matrices: str | None) -> Measures:
    if matrices is None:
        return graph_measures(edge_weights(values.adjacency), np.ones(len(values.adjacency), dtype=bool))
    return graph_measures(as_strengths(values, matrices).clip(0), present_regions(values))


def _measure(subjects: Sequence[Any], matrices: str | None) -> list[Measures]:
    return [_measure_one(values, matrices) for values in subjects]


def _as_input(values: Array, description: Description, has_input: Array) -> Input:
    spread = np.full((len(has_input), *description.shape), np.nan)
    spread[has_input] = values
    return Regional(values=spread, description=description)


def _on_same_regions(source: Description, features: Sequence[str]) -> Description:
    """The regions and the atlas stay. What is said of the matrices does not hold for their measures."""
    return replace(
        source,
        kind="regional",
        features=tuple(features),
        connectivity=None,
        cleaning=None,
        matrices=None,
        z_diagonal=None,
        symmetrised=False,
    )


def _measures_of(measured: Input, names: Sequence[str]) -> dict[str, Input]:
    source = measured.description
    has_input = measured.available
    subjects = measured.take(np.flatnonzero(has_input)).values
    tasks = [(subjects[chunk], source.matrices) for chunk in chunks(len(subjects), _SUBJECTS_A_TASK)]
    results = [each for batch in parallel_map(_measure, tasks, "Graph measures") for each in batch]
    whole = np.array([[[result.whole[name] for name in names]] for result in results])
    description = Description("regional", regions=(WHOLE,), features=tuple(names))
    inputs = {"measures": _as_input(whole, description, has_input)}
    regional_names = [name for name in names if name in results[0].by_node]
    if source.regions and regional_names:
        by_region = np.array([[result.by_node[name] for name in regional_names] for result in results]).mT
        inputs["measures_by_region"] = _as_input(
            by_region, _on_same_regions(source, regional_names), has_input
        )
    return inputs


def measure_graphs(inputs: Mapping[str, Input], names: Sequence[str]) -> dict[str, Input]:
    """For each input of connectomes or graphs: its whole graphs' measures, and those of shared regions."""
    with_graphs = {name: each for name, each in inputs.items() if {"connectomes", "graphs"} & {*each.kinds}}
    if not with_graphs:
        cause = "--measures needs a graph for each subject, and this cohort has only regional values"
        raise InputError(cause, "Give time series, connectomes or graphs.")
    measures: dict[str, Input] = {}
    for name, measured in with_graphs.items():
        prefix = f"{name}_" if len(with_graphs) > 1 else ""
        measures |= {prefix + title: each for title, each in _measures_of(measured, names).items()}
    return measures
