"""An atlas with its names and networks, as the description of its regions."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from eigenbrain.data.atlas import Atlas
from eigenbrain.data.description import Description
from eigenbrain.data.surface_atlas import SurfaceAtlas
from eigenbrain.formats.images.cifti import Cifti, DenseLabels, read_dense_labels
from eigenbrain.formats.images.loading import file_of, loaded
from eigenbrain.options.in_memory import is_path
from eigenbrain.readers.atlas.given import GivenAtlas, given_atlas
from eigenbrain.readers.atlas.labels import surface_atlas, volume_atlas
from eigenbrain.readers.atlas.names import files_beside, given_names, list_beside
from eigenbrain.readers.reading import Reading


def _regions_of(atlas: Atlas | SurfaceAtlas, name: str | None) -> Description:
    """All of an atlas's regions."""
    regions = Description("regional", atlas.names, atlas_name=name)
    if isinstance(atlas, SurfaceAtlas):
        return replace(regions, surface=atlas)
    return replace(regions, atlas=atlas, coordinates=atlas.centres)


def _renamed(atlas: Atlas | SurfaceAtlas, name: str | None, labels: Any) -> Description:
    if labels is None:
        return _regions_of(atlas, name)
    named = given_names(labels, atlas.values)
    regions = _regions_of(replace(atlas, names=named.names), name)
    return replace(regions, listed_networks=named.networks or None)


def _unnamed(given: GivenAtlas) -> tuple[Atlas | SurfaceAtlas, DenseLabels | None]:
    """The atlas, with label values for names; and what else its file holds, if that is a dlabel."""
    with loaded(given.image) as image:
        if not isinstance(image, Cifti):
            return replace(volume_atlas(image), space=given.space), None
        dense = read_dense_labels(image)
        return replace(surface_atlas(dense), space=given.space), dense


def _own_labels(given: GivenAtlas, atlas: Atlas | SurfaceAtlas, dense: DenseLabels | None) -> Any:
    """The names that came with an atlas, lie beside it or are inside it; None if there are none."""
    if given.labels is not None:
        return given.labels
    file = file_of(given.image)
    if file and (beside := list_beside(file, atlas.values)):
        return beside
    if dense is None:
        return None
    return {value: dense.names.get(value) or str(value) for value in atlas.values}


def read_atlas(atlas: Any, labels: Any = None) -> Atlas | SurfaceAtlas:
    """Read a label image. Without ``labels``, names come with it or from beside it, else from the values."""
    given = given_atlas(atlas)
    unnamed, dense = _unnamed(given)
    if labels is None:
        labels = _own_labels(given, unnamed, dense)
    if labels is None:
        return unnamed
    return replace(unnamed, names=given_names(labels, unnamed.values).names)


def record_names(reading: Reading, labels: Any) -> None:
    """Say where the region names came from."""
    basis = reading.basis("atlas_labels")
    if is_path(labels):
        reading.digest(labels)
        reading.record("Region names", Path(labels).name, basis)
    elif basis == "stated":
        reading.record("Region names", "the list given", basis)
    else:
        reading.record("Region names", "the atlas's own", basis)


def _record_numbering(reading: Reading, image_file: Path | None) -> None:
    reading.record("Region names", "the atlas's label values", "default")
    if image_file is None:
        return
    for file in files_beside(image_file):
        note = f"{file.name} lies beside the atlas but is no list of its names, so regions go by number."
        reading.findings.notes.append(note)


def stated_atlas(reading: Reading) -> Description:
    """The regions of ``--atlas``. It joins the reader's record, and so does the source of its names."""
    given = given_atlas(reading.options.atlas)
    atlas, dense = _unnamed(given)
    labels = reading.options.atlas_labels
    if labels is None:
        labels = _own_labels(given, atlas, dense)
    regions = _renamed(atlas, given.name, labels)

    file = file_of(given.image)
    if file:
        reading.digest(file)
    summary = f"{given.name or 'in memory'}, {len(atlas.values)} regions"
    reading.record("Atlas", summary, "stated", given.method)
    if dense and len(dense.maps) > 1:
        method = f"Of the atlas's {len(dense.maps)} maps, the first was used."
        reading.record("Atlas map", f"the first of {len(dense.maps)}, {dense.maps[0]}", "default", method)
    if labels is None:
        _record_numbering(reading, file)
    else:
        record_names(reading, labels)
    return regions


def model_atlas(reading: Reading) -> Description | None:
    """The regions of the atlas of the model that subjects are read for, if it has one."""
    trained = reading.like
    if trained is None or trained.parcellation is None:
        return None
    atlas = trained.parcellation
    reading.record("Atlas", f"the model's, {len(atlas.values)} regions", "recognised")
    labels = reading.options.atlas_labels
    if labels is None:
        return replace(_regions_of(atlas, trained.atlas_name), listed_networks=trained.listed_networks)
    record_names(reading, labels)
    return _renamed(atlas, trained.atlas_name, labels)
