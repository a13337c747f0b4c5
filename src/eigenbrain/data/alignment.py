"""New subjects in the order of a model's training data, or a refusal that says how they differ."""

from collections.abc import Collection, Mapping

import numpy as np

from eigenbrain.arrays import Array, Kind
from eigenbrain.data.description import Description
from eigenbrain.data.names import FEATURES, VALUE, numbered, order_by_name
from eigenbrain.errors import InputError, listing

_SAME_OPTIONS = "Leave the option out, so that the model's own is used; in Python, read with like=model."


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
    other_mask = new.reference and trained.reference and not new.reference.is_like(trained.reference)
    if other_mask or _differ(new.scaling, trained.scaling):
        cause = (
            f"The new data are relative to {new.relative_to}, and the training data to {trained.relative_to}"
        )
        raise InputError(cause, _SAME_OPTIONS)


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
    if new.atlas and trained.atlas and not new.atlas.is_like(trained.atlas):
        raise InputError("The atlas is not the one that the model was trained with", _SAME_OPTIONS)
    _require_same_scaling(new, trained)
    _require_same_cleaning(new, trained)
    if _differ(new.matrices, trained.as_read().matrices):
        cause = f"The new data hold {new.matrices}, but the training data hold {trained.matrices}"
        raise InputError(cause, _SAME_OPTIONS)
    if _differ(new.connectivity, trained.connectivity):
        cause = f"The new connectivity is {new.connectivity}, but that of training was {trained.connectivity}"
        raise InputError(cause, _SAME_OPTIONS)


def region_order(new: Description, trained: Description, notes: list[str]) -> Array:
    """Where each of the training regions is among the new ones."""
    names = new.regions
    wanted = trained.regions
    if new.named and trained.named:
        # Without a list of names, an atlas's regions go by their label values.
        for atlas in filter(None, (new.atlas, trained.atlas)):
            values = dict(zip(atlas.names, map(str, atlas.values)))
            names = tuple(values.get(name, name) for name in names)
            wanted = tuple(values.get(name, name) for name in wanted)
        if set(names) != set(wanted):
            return order_by_name(new.regions, trained.regions, "regions", "the model's atlas")
        return order_by_name(names, wanted, "regions", "the model's atlas")
    if len(names) != len(wanted):
        cause = f"There are {len(names)} regions, and the model has {len(wanted)}"
        raise InputError(cause, "Use the model's atlas.")
    if new.named != trained.named:
        notes.append("Regions were matched to the model's by order, because one side has no names.")
    return np.arange(len(names))


def _is_unnamed(features: tuple[str, ...]) -> bool:
    return features in ((VALUE,), numbered(len(features)))


def feature_order(new: Description, trained: Description, notes: list[str]) -> list[int]:
    """Where each of the training features is among the new ones."""
    offered = new.features
    wanted = trained.features
    if set(wanted) <= set(offered):
        return [offered.index(name) for name in wanted]
    if len(offered) == len(wanted) and (_is_unnamed(offered) or _is_unnamed(wanted)):
        return list(range(len(offered)))
    if offered == FEATURES and len(wanted) == 1 and _is_unnamed(wanted):
        notes.append("The model's one value for each region was taken to be the mean.")
        return [0]
    cause = f"The model needs the features {listing(wanted)}, not {listing(offered)}"
    raise InputError(cause, "Give the same ones.")
