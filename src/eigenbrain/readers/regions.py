"""One list of regions for a whole cohort, from its files, its atlas or its model."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from statistics import mode

import numpy as np

from eigenbrain.arrays import Array, Kind, natural_key
from eigenbrain.data.atlas import Atlas
from eigenbrain.data.description import Description
from eigenbrain.data.names import numbered, order_by_name
from eigenbrain.data.surface_atlas import SurfaceAtlas
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.tables.cells import commonest
from eigenbrain.limits import require_within
from eigenbrain.readers.atlas.names import given_names
from eigenbrain.readers.atlas.reader import record_names, stated_atlas
from eigenbrain.readers.reading import Reading, Scan

#: A scan's region names in its own order; or, where it has none, how many regions it has.
ScanRegions = tuple[str, ...] | int
#: What tools put before a label value or a name.
_PREFIX = re.compile(r"^((nz)?mean_|(roi|label)[_ ]?(?=\d+$))", re.IGNORECASE)


def stated_regions(reading: Reading, kind: Kind) -> Description | None:
    """The regions that ``--atlas`` or ``--atlas-labels`` give."""
    options = reading.options
    if options.atlas is not None:
        return replace(stated_atlas(reading), kind=kind)
    if options.atlas_labels is not None:
        named = given_names(options.atlas_labels)
        record_names(reading, options.atlas_labels)
        return Description(kind, named.names, listed_networks=named.networks or None)
    return None


def _bare(name: str) -> str:
    """A region's name or label value without a tool's prefix: ``Mean_007`` is ``7``."""
    bare = _PREFIX.sub("", name)
    return str(int(bare)) if bare.isdecimal() else bare


def _places_in(atlas: Atlas | SurfaceAtlas, regions: Sequence[str]) -> list[int] | None:
    """Where each region is in the atlas, by name or by label value. None if any is not there."""
    for keys in (atlas.names, map(str, atlas.values)):
        places = {key.casefold(): place for place, key in enumerate(keys)}
        for names in (regions, [_bare(name) for name in regions]):
            if all(name.casefold() in places for name in names):
                return [places[name.casefold()] for name in names]
    return None


def fits_atlas(description: Description, stated: Description | None) -> bool:
    """Whether every region is one of the stated atlas's, if there is one."""
    if stated is None or stated.parcellation is None:
        return True
    return _places_in(stated.parcellation, description.regions) is not None


def _on_atlas(
    description: Description, source: Description, atlas: Atlas | SurfaceAtlas, places: list[int]
) -> Description:
    """The regions as some ``places`` in the atlas of another description."""
    return replace(
        description,
        regions=tuple(atlas.names[place] for place in places),
        named=True,
        coordinates=source.atlas.centres[places] if source.atlas else None,
        atlas=source.atlas,
        surface=source.surface,
        atlas_name=source.atlas_name,
        listed_networks=source.listed_networks or description.listed_networks,
    )


def with_atlas(description: Description, stated: Description | None) -> Description:
    """Regions with the atlas's coordinates and networks, and its names where they are label values or none.

    Everything else that the description says is kept.
    """
    if stated is None:
        return description
    atlas = stated.parcellation
    if not description.named:
        if len(description.regions) != len(stated.regions):
            cause = (
                f"There are {len(description.regions)} regions, not the {len(stated.regions)} of the atlas"
            )
            raise InputError(cause, "Give the atlas that these data were made with.")
        if atlas is not None:
            return _on_atlas(description, stated, atlas, list(range(len(atlas.values))))
        description = replace(description, regions=stated.regions, named=True)
    if atlas is None:
        return replace(description, listed_networks=stated.listed_networks or description.listed_networks)
    own_atlas = description.parcellation
    if own_atlas and not own_atlas.is_like(atlas):
        raise InputError("The features were extracted with another atlas", "Leave out --atlas.")
    places = _places_in(atlas, description.regions)
    if places is None and own_atlas:
        return description  # The same atlas, given without the names that it had.
    if places is None:
        strays = [name for name in description.regions if _places_in(atlas, [name]) is None]
        cause = f"The region {(strays or description.regions)[0]!r} is not in the atlas"
        remedy = "Give the atlas's names with --atlas-labels, or no --atlas; if it is no region, --drop it."
        raise InputError(cause, remedy)
    return _on_atlas(description, stated, atlas, places)


def named_regions(reading: Reading, description: Description, stated: Description | None) -> Description:
    """``with_atlas``; and failing an atlas, label values get their names from a list or from the model."""
    trained = reading.like
    is_as_trained = trained is not None and set(trained.regions) == set(description.regions)
    if not description.named or description.parcellation or is_as_trained or (stated and stated.parcellation):
        return with_atlas(description, stated)
    values = [_bare(name) for name in description.regions]
    if stated and all(map(str.isdecimal, values)) and stated.regions != description.regions:
        rising = sorted(map(int, values))
        named = given_names(reading.options.atlas_labels, rising)
        names = dict(zip(rising, named.names))
        regions = tuple(names[int(value)] for value in values)
        return replace(description, regions=regions, listed_networks=named.networks or None)
    if trained and trained.parcellation:
        places = _places_in(trained.parcellation, description.regions)
        if places is not None:
            return _on_atlas(description, trained, trained.parcellation, places)
    return with_atlas(description, stated)


def common_regions(
    reading: Reading, kind: Kind, stated: Description | None, of_scans: Mapping[Scan, ScanRegions]
) -> tuple[Description, dict[Scan, Array]]:
    """The regions as most files give them, and each scan's order for them."""
    name_lists = Counter(names for names in of_scans.values() if isinstance(names, tuple))
    orderings: list[tuple[str, ...]] = []
    whose = "the other files"
    if name_lists:
        usual = mode(map(frozenset, name_lists.elements()))
        orderings = [names for names, _ in name_lists.most_common() if frozenset(names) == usual]
        regions = orderings[0]
    else:
        counts = [count for count in of_scans.values() if isinstance(count, int)]
        regions = numbered(commonest(counts)[0])
        if stated and len(stated.regions) in counts:
            regions = numbered(len(stated.regions))
            whose = "the atlas"
    if len(regions) < 2:
        raise InputError("There is only one region", "Give two or more.", next(iter(of_scans)).place)
    require_within("regions", len(regions), next(iter(of_scans)).place)

    def order(scan: Scan) -> Array:
        names = of_scans[scan]
        if isinstance(names, tuple):
            return order_by_name(names, regions, "regions", whose)
        if names != len(regions):
            cause = f"There are {names} regions, not the {len(regions)} of {whose}"
            raise InputError(cause, "Use one atlas for all.")
        if len(orderings) > 1:
            raise InputError("This file names no regions, and the others differ in order", "Add a header.")
        return np.arange(len(regions))

    return Description(kind, regions, named=bool(name_lists)), reading.each(list(of_scans), order)


def record_regions(reading: Reading, in_files: Description, description: Description) -> None:
    """Say what the regions are, and where their names came from."""
    count = len(description.regions)
    names = listing(description.regions, 3)
    if not description.named:
        reading.record("Regions", f"{count}, numbered by their order in the files", "default")
    elif not in_files.named:
        reading.record("Regions", f"{count}, taken to be in the atlas's order: {names}", "stated")
    elif in_files.regions != description.regions:
        reading.record("Regions", f"{count}, matched to the atlas's labels: {names}", "recognised")
    else:
        reading.record("Regions", f"{count}, named by the files: {names}", "recognised")


def regions_phrase(description: Description) -> str:
    """The regions, for the Methods text."""
    phrase = f"{len(description.regions)} regions"
    if description.atlas_name:
        return f"{phrase} of the atlas {description.atlas_name}"
    return phrase


def _node_keys(nodes: Collection[str], known: Description) -> list[Sequence[object]]:
    """The ways in which an edge list may refer to known regions."""
    keys: list[Sequence[object]] = [known.regions]
    if known.parcellation and known.parcellation.names == known.regions:
        keys.append(known.parcellation.values)
    # Positions count only if the first or the last of them shows where the counting starts.
    count = len(known.regions)
    if "0" in nodes:
        keys.append(range(count))
    if str(count) in nodes:
        keys.append(range(1, count + 1))
    return keys


def node_places(nodes: Collection[str], known: Description | None) -> tuple[dict[str, int], tuple[str, ...]]:
    """Where each node goes, and the regions: those that are known if the nodes fit them, else the nodes."""
    if known is not None and known.named:
        for key in _node_keys(nodes, known):
            places = {str(name): place for place, name in enumerate(key)}
            if places.keys() >= set(nodes):
                return places, known.regions
    regions = tuple(sorted(nodes, key=natural_key))
    are_positions = all(map(str.isdecimal, regions)) and int(regions[-1]) < 2 * len(regions)
    if are_positions:  # A node without edges is not listed, but keeps its place.
        first = min(1, int(regions[0]))
        regions = tuple(map(str, range(first, int(regions[-1]) + 1)))
    require_within("regions", len(regions))
    return {name: place for place, name in enumerate(regions)}, regions
