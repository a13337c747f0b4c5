"""Each new subject's deviations from the norms that a model holds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from eigenbrain.arrays import Array
from eigenbrain.cohort.sessions import SESSION
from eigenbrain.data.id_column import ID
from eigenbrain.data.inputs import Input
from eigenbrain.data.inputs.from_arrays import make_input
from eigenbrain.maps.norms import Deviations, measure_names, regional_measures
from eigenbrain.study.trained.model import TrainedModel


def find_deviations(model: TrainedModel, inputs: Mapping[str, Input], terms: Array) -> dict[str, Deviations]:
    """For each input that has norms. ``terms`` holds each row's age and sex."""
    found = {}
    for name, measured in inputs.items():
        part = model.parts[name]
        if part.norms and part.profile:
            found[name] = part.norms.deviations(regional_measures(measured, part.profile), terms)
    return found


def joined(batches: list[dict[str, Deviations]]) -> dict[str, Deviations]:
    """The deviations of several batches of subjects, as one."""
    return {
        name: Deviations(
            z=np.concatenate([batch[name].z for batch in batches]),
            graph_z=np.concatenate([batch[name].graph_z for batch in batches]),
        )
        for name in batches[0]
    }


def layout_of(model: TrainedModel, name: str) -> Input:
    """An input without subjects, which knows the names of a part's regions."""
    description = model.imaging[name].without_voxels()
    return make_input(np.empty((0, *description.shape)), description)


def deviation_titles(layout: Input) -> Array:
    """Regions x measures names. A region names its measure only where it has several."""
    measures = measure_names(layout)
    if len(measures) == 1:
        return np.array(layout.region_titles, dtype=object)[:, None]
    titles = [[f"{region} ({measure})" for measure in measures] for region in layout.region_titles]
    return np.array(titles, dtype=object)


def deviations_table(model: TrainedModel, predictions: Any, found: Mapping[str, Deviations]) -> Any:
    """The content of ``deviations.tsv``: for each row of ``predictions``, every region that has a z-score."""
    keys = predictions.filter([ID, SESSION])
    blocks = []
    for name, deviations in found.items():
        is_known = ~np.isnan(deviations.z)
        rows, regions, measures = np.nonzero(is_known)
        block = keys.iloc[rows].assign(
            input=name,
            region=deviation_titles(layout_of(model, name))[regions, measures],
            z=deviations.z[is_known].round(4),
            graph_z=deviations.graph_z[is_known].round(4),
        )
        blocks.append(block)
    if not blocks:
        return pd.DataFrame(columns=[*keys, "input", "region", "z", "graph_z"])
    return pd.concat(blocks).sort_index(kind="stable").reset_index(drop=True)
