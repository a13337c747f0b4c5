"""One list of regions for a whole cohort, from its files, its atlas or its model."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from eigenbrain.arrays import Array, Kind
from eigenbrain.errors import InputError
from eigenbrain.io.atlas import read_atlas
from eigenbrain.io.atlas_names import read_names
from eigenbrain.io.grid import commonest
from eigenbrain.io.reading import Reading, Scan
from eigenbrain.io.schema import Schema, numbered, order_by_name


def stated_regions(reading: Reading, kind: Kind) -> Schema | None:
    """The regions that ``--atlas`` or ``--atlas-labels`` give."""
    source = reading.source
    for path in filter(None, (source.atlas, source.atlas_labels)):
        reading.digest(path)
    if source.atlas:
        atlas = read_atlas(source.atlas, source.atlas_labels)
        return Schema(kind, atlas.names, coordinates=atlas.centres, atlas=atlas)
    return Schema(kind, read_names(source.atlas_labels)) if source.atlas_labels else None


def with_atlas(schema: Schema, stated: Schema | None) -> Schema:
    """Named regions with the atlas's coordinates, and its names where they are label values."""
    if stated is None or stated.atlas is None:
        return schema
    atlas = stated.atlas
    for keys in (atlas.names, tuple(map(str, atlas.values))):
        place = {key.casefold(): index for index, key in enumerate(keys)}
        if all(name.casefold() in place for name in schema.regions):
            order = [place[name.casefold()] for name in schema.regions]
            names = tuple(atlas.names[index] for index in order)
            return replace(schema, regions=names, coordinates=atlas.centres[order], atlas=atlas)
    stray = next(name for name in schema.regions if name.casefold() not in map(str.casefold, atlas.names))
    raise InputError(
        f"The region {stray!r} is not in the atlas", "Give its names with --atlas-labels, or no --atlas."
    )


def common_regions(
    reading: Reading, kind: Kind, stated: Schema | None, found: Mapping[Scan, tuple[str, ...] | int]
) -> tuple[Schema, dict[Scan, Array]]:
    """From each scan's region names, or their number, the cohort's regions and each scan's order for them."""
    named = [names for names in found.values() if isinstance(names, tuple)]
    if named:
        usual = Counter(map(frozenset, named)).most_common(1)[0][0]
        orders = Counter(names for names in named if frozenset(names) == usual)
        schema = with_atlas(Schema(kind, regions := orders.most_common(1)[0][0]), stated)
    else:
        counts = (count for count in found.values() if isinstance(count, int))
        regions = stated.regions if stated else numbered(commonest(counts)[0])
        schema, orders = stated or Schema(kind, regions, named=False), Counter()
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
    return schema, reading.each(list(found), order)
