"""New subjects in the order of a model's training data, or a refusal that says how they differ."""

from collections.abc import Collection, Mapping

import numpy as np

from eigenbrain.arrays import Array, Kind
from eigenbrain.data.description import Description
from eigenbrain.data.names import FEATURES, are_unnamed, order_by_name
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.headings.layouts import recognised_keys

_SAME_OPTIONS = "Leave the option out, so that the model's own is used; in Python, read with like=model."
#: The share of voxels in which two copies of one reference mask may differ.
_MASK_TOLERANCE = 0.01


def pair_inputs(
    offered: Mapping[str, Collection[Kind]], trained: Mapping[str, Description]
) -> dict[str, str]:
    """For each new input, given the kinds that it can serve as, the model's input that it stands for."""
    pairs = {name: name for name in offered if name in trained}
    for name, kinds in offered.items():
        if name in pairs:
            continue
        free = [other for other in trained if other not in pairs.values()]
        fitting = [other for other in free if trained[other].without_voxels().kind in kinds]
        if len(trained) == len(offered) == 1:
            fitting = free  # The one input's own check says what is wrong with it.
        if len(fitting) != 1:
            cause = f"The model's inputs are {listing(trained)}, and {name} is not plainly one of them"
            raise InputError(cause, "Give each input the name that it had in training.")
        pairs[name] = fitting[0]
    return pairs


def _differ(new: object, trained: object) -> bool:
    """Whether both sides say, and say otherwise."""
    return bool(new and trained and new != trained)


def _require_same_scaling(new: Description, trained: Description) -> None:
    cause = f"The new data are relative to {new.relative_to}, and the training data to {trained.relative_to}"
    if _differ(new.scaling, trained.scaling):
        raise InputError(cause, _SAME_OPTIONS)
    if new.reference and trained.reference and not new.reference.is_like(trained.reference, _MASK_TOLERANCE):
        raise InputError(f"{cause}, which has other voxels", _SAME_OPTIONS)


def _require_same_cleaning(new: Description, trained: Description) -> None:
    if new.cleaning and trained.cleaning and not new.cleaning.is_like(trained.cleaning):
        cause = (
            f"The new data had {new.cleaning.describe()}, but the training data {trained.cleaning.describe()}"
        )
        raise InputError(cause, "Give --confounds if training did, and no other cleaning option.")


def require_same_making(new: Description, trained: Description) -> None:
    """Refuse values that were not made as the training values were."""
    if new.without_voxels().kind != trained.without_voxels().kind:
        cause = f"The model takes {trained.kind} input, not {new.kind}"
        raise InputError(cause, "Give data like its training data.")
    if new.parcellation and trained.parcellation and not new.parcellation.is_like(trained.parcellation):
        raise InputError("The atlas is not the one that the model was trained with", _SAME_OPTIONS)
    _require_same_scaling(new, trained)
    _require_same_cleaning(new, trained)
    if _differ(new.matrices, trained.as_read().matrices):
        cause = f"The new data hold {new.matrices}, but the training data hold {trained.matrices}"
        raise InputError(cause, _SAME_OPTIONS)
    if _differ(new.connectivity, trained.connectivity):
        cause = f"The new connectivity is {new.connectivity}, but that of training was {trained.connectivity}"
        raise InputError(cause, _SAME_OPTIONS)


def _label_values(description: Description) -> tuple[str, ...]:
    """The regions by their label values, where an atlas gives these; else by their names."""
    atlas = description.parcellation
    if atlas is None:
        return description.regions
    values = dict(zip(atlas.names, map(str, atlas.values)))
    return tuple(values.get(name, name) for name in description.regions)


def _order_of_named(new: Description, trained: Description, notes: list[str]) -> Array:
    """With the atlas on both sides, label values decide, since a name list can be anyone's."""
    new_values = _label_values(new)
    trained_values = _label_values(trained)
    both_have_atlas = new.parcellation is not None and trained.parcellation is not None
    names_fit = set(new.regions) == set(trained.regions)
    if set(new_values) != set(trained_values) or (names_fit and not both_have_atlas):
        return order_by_name(new.regions, trained.regions, "regions", "the model's atlas")
    order = order_by_name(new_values, trained_values, "regions", "the model's atlas")
    renamed = [
        f"{new.regions[index]} is its {name}"
        for index, name, value in zip(order, trained.regions, trained_values)
        if new.regions[index] not in (name, value) and name != value
    ]
    if renamed:
        notes.append(f"Regions were matched to the model's by label value: {listing(renamed, 2)}.")
    return order


def region_order(new: Description, trained: Description, notes: list[str]) -> Array:
    """Where each of the training regions is among the new ones."""
    if new.named and trained.named:
        return _order_of_named(new, trained, notes)
    if len(new.regions) != len(trained.regions):
        cause = f"There are {len(new.regions)} regions, and the model has {len(trained.regions)}"
        raise InputError(cause, "Use the model's atlas.")
    if new.named != trained.named:
        notes.append("Regions were matched to the model's by order, because one side has no names.")
    return np.arange(len(new.regions))


def feature_order(new: Description, trained: Description, notes: list[str]) -> list[int]:
    """Where each of the training features is among the new ones. Order counts only where names do not."""
    offered = new.features
    wanted = trained.features
    # Numbers are no names: the first two of three unnamed features need not be the model's two.
    only_numbered = are_unnamed(offered) and len(offered) != len(wanted)
    if set(wanted) <= set(offered) and not only_numbered:
        return [offered.index(name) for name in wanted]
    if len(offered) == len(wanted) and (are_unnamed(offered) or are_unnamed(wanted)):
        if len(wanted) > 1:
            notes.append("Features were matched to the model's by order, because one side has no names.")
        return list(range(len(offered)))
    if offered == FEATURES and len(wanted) == 1 and are_unnamed(wanted):
        notes.append("The model's one value for each region was taken to be the mean.")
        return [0]
    cause = f"The model needs the features {listing(wanted)}, not {listing(offered)}"
    raise InputError(cause, "Give the same ones.")


def _places_of_headings(new: Description, trained: Description) -> Array | None:
    """Regions x 2 places, for a model that knows whole headings such as "lh cuneus volume" as its regions."""
    if len(trained.features) > 1 or not are_unnamed(trained.features) or are_unnamed(new.features):
        return None
    keys = recognised_keys(trained.regions, None)
    if not all(key.region in new.regions and key.feature in new.features for key in keys):
        return None
    return np.array([(new.regions.index(key.region), new.features.index(str(key.feature))) for key in keys])


def value_places(new: Description, trained: Description, notes: list[str]) -> tuple[Array, Array]:
    """The new region and the new feature of each training value. Both broadcast to regions x features."""
    places = _places_of_headings(new, trained)
    if places is not None:
        return places[:, :1], places[:, 1:]
    return region_order(new, trained, notes)[:, None], np.array(feature_order(new, trained, notes))
