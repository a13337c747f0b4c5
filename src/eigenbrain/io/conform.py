"""New subjects in the layout of a model's training data, or a refusal that says how they differ."""

from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.errors import InputError, listing
from eigenbrain.io.cohort import Cohort
from eigenbrain.io.regional import VALUE
from eigenbrain.io.scans import FEATURES
from eigenbrain.io.schema import Schema, numbered, order_by_name

_SAME_OPTIONS = "Leave the option out, so that the model's own is used; in Python, read with like=model."


def _require_same_making(new: Schema, trained: Schema) -> None:
    if new.kind != trained.kind:
        raise InputError(
            f"The model takes {trained.kind} input, not {new.kind}", "Give data like its training data."
        )
    if new.atlas and trained.atlas and not new.atlas.is_like(trained.atlas):
        raise InputError("The atlas is not the one that the model was trained with", _SAME_OPTIONS)
    same_mask = new.reference and trained.reference and new.reference.is_like(trained.reference)
    steps = {
        "are relative to": (None, None) if same_mask else (new.relative_to, trained.relative_to),
        "hold": (new.matrices, trained.matrices),
        "are of the kind": (new.connectivity, trained.connectivity),
        "had": tuple(schema.cleaning and schema.cleaning.describe() for schema in (new, trained)),
    }
    for verb, (own, theirs) in steps.items():
        if own and theirs and (own != theirs or (verb == "are relative to" and new.reference)):
            remedy = (
                "Give --confounds if training did, and no other cleaning option."
                if verb == "had"
                else _SAME_OPTIONS
            )
            raise InputError(f"The new data {verb} {own}, but the training data {verb} {theirs}", remedy)


def _region_order(new: Schema, trained: Schema, notes: list[str]) -> Array:
    names, wanted = new.regions, trained.regions
    if new.named and trained.named:
        # Without a list of names, an atlas's regions go by their label values.
        for atlas in filter(None, (new.atlas, trained.atlas)):
            values = dict(zip(atlas.names, map(str, atlas.values)))
            names, wanted = (tuple(values.get(name, name) for name in side) for side in (names, wanted))
        if set(names) != set(wanted):
            names, wanted = new.regions, trained.regions
        return order_by_name(names, wanted, "regions", "the model's atlas")
    if len(names) != len(wanted):
        raise InputError(
            f"There are {len(names)} regions, and the model has {len(wanted)}", "Use the model's atlas."
        )
    if new.named != trained.named:
        notes.append("Regions were matched to the model's by order, because one side has no names.")
    return np.arange(len(names))


def _feature_order(new: Schema, trained: Schema, notes: list[str]) -> list[int]:
    own, wanted = new.features, trained.features
    if set(wanted) <= set(own):
        return [own.index(name) for name in wanted]
    unnamed = [side in ((VALUE,), numbered(len(side))) for side in (own, wanted)]
    if len(own) == len(wanted) and any(unnamed):
        return list(range(len(own)))
    if own == FEATURES and len(wanted) == 1 and unnamed[1]:
        notes.append("The model's one value for each region was taken to be the mean.")
        return [0]
    raise InputError(
        f"The model needs the features {listing(wanted)}, not {listing(own)}", "Give the same ones."
    )


def conform(cohort: Cohort, trained: Schema) -> tuple[Any, list[str]]:
    """The cohort's data with the training regions and features in their order, and notes on that."""
    _require_same_making(cohort.schema, trained)
    notes: list[str] = []
    if cohort.kind == "graphs":
        return cohort.data, notes
    regions = _region_order(cohort.schema, trained, notes)
    last = regions if cohort.kind == "connectomes" else _feature_order(cohort.schema, trained, notes)
    return cohort.data[:, regions[:, None], last], notes
