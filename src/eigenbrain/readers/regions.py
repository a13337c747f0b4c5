"""One list of regions for a whole cohort, from its files, its atlas or its model."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from eigenbrain.arrays import Array, Kind, natural_key
from eigenbrain.data.description import Description
from eigenbrain.data.names import numbered, order_by_name
from eigenbrain.errors import InputError
from eigenbrain.formats.cells import commonest
from eigenbrain.formats.region_names import read_names
from eigenbrain.limits import require_within
from eigenbrain.readers.atlas import read_atlas
from eigenbrain.readers.reading import Reading, Scan


def stated_regions(reading: Reading, kind: Kind) -> Description | None:
    """The regions that ``--atlas`` or ``--atlas-labels`` give."""
    options = reading.options
    for path in filter(None, (options.atlas, options.atlas_labels)):
        reading.digest(path)
    if options.atlas:
        atlas = read_atlas(options.atlas, options.atlas_labels)
        return Description(kind, atlas.names, coordinates=atlas.centres, atlas=atlas)
    return Description(kind, read_names(options.atlas_labels)) if options.atlas_labels else None


def with_atlas(description: Description, stated: Description | None) -> Description:
    """Named regions with the atlas's coordinates, and its names where they are label values."""
    if stated is None or stated.atlas is None:
        return description
    atlas = stated.atlas
    for keys in (atlas.names, tuple(map(str, atlas.values))):
        place = {key.casefold(): index for index, key in enumerate(keys)}
        if all(name.casefold() in place for name in description.regions):
            order = [place[name.casefold()] for name in description.regions]
            names = tuple(atlas.names[index] for index in order)
            return replace(description, regions=names, coordinates=atlas.centres[order], atlas=atlas)
    stray = next(
        name for name in description.regions if name.casefold() not in map(str.casefold, atlas.names)
    )
    raise InputError(
        f"The region {stray!r} is not in the atlas", "Give its names with --atlas-labels, or no --atlas."
    )


def common_regions(
    reading: Reading, kind: Kind, stated: Description | None, found: Mapping[Scan, tuple[str, ...] | int]
) -> tuple[Description, dict[Scan, Array]]:
    """From each scan's region names, or their number, the cohort's regions and each scan's order for them."""
    named = [names for names in found.values() if isinstance(names, tuple)]
    if named:
        usual = Counter(map(frozenset, named)).most_common(1)[0][0]
        orders = Counter(names for names in named if frozenset(names) == usual)
        description = with_atlas(Description(kind, regions := orders.most_common(1)[0][0]), stated)
    else:
        counts = (count for count in found.values() if isinstance(count, int))
        regions = stated.regions if stated else numbered(commonest(counts)[0])
        description, orders = stated or Description(kind, regions, named=False), Counter()
    whose = "the atlas" if stated and not named else "the other files"

    def order(scan: Scan) -> Array:
        names = found[scan]
        if isinstance(names, tuple):
            return order_by_name(names, regions, "regions", whose)
        if names != len(regions):
            raise InputError(
                f"There are {names} regions, not the {len(regions)} of {whose}", "Use one atlas for all."
            )
        if len(orders) > 1:
            raise InputError("This file names no regions, and the others differ in order", "Add a header.")
        return np.arange(len(regions))

    if len(regions) < 2:
        raise InputError("There is only one region", "Give two or more.", next(iter(found)).place)
    return description, reading.each(list(found), order)


def node_places(nodes: Collection[str], known: Description | None) -> tuple[dict[str, int], tuple[str, ...]]:
    """Where each node goes, and the regions: those that are known if the nodes fit them, else the nodes."""
    if known is not None and known.named:
        keys: list[Sequence[object]] = [known.regions]
        if known.atlas and known.atlas.names == known.regions:
            keys.append(known.atlas.values)
        # Positions count only if the first or the last of them shows where the counting starts.
        count = len(known.regions)
        keys += [range(count)] * ("0" in nodes) + [range(1, count + 1)] * (str(count) in nodes)
        for key in keys:
            place = {str(name): index for index, name in enumerate(key)}
            if place.keys() >= set(nodes):
                return place, known.regions
    regions = tuple(sorted(nodes, key=natural_key))
    if all(node.isdecimal() for node in regions) and int(regions[-1]) < 2 * len(regions):
        regions = tuple(map(str, range(min(1, int(regions[0])), int(regions[-1]) + 1)))
    require_within("regions", len(regions))
    return {name: index for index, name in enumerate(regions)}, regions
