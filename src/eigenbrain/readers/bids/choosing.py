"""One kind of scan from a folder that may hold several: stated, else the model's, else the only one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from eigenbrain.arrays import natural_key
from eigenbrain.errors import InputError, listing
from eigenbrain.options.declaration import names_of
from eigenbrain.options.inputs import InputOptions
from eigenbrain.readers.bids.files import RUN_ENTITIES, SYNONYMS, BidsFile
from eigenbrain.readers.matching import loose
from eigenbrain.readers.reading import Reading

#: The label that stands for names without the entity.
ABSENT = "none"
#: Scans that differ in one of these measure different things, so a cohort and its model have one of each.
MEASURES = {"task": "tasks", "trc": "tracers", "pvc": "partial-volume corrections"}
_PLURALS = MEASURES | {"space": "spaces", "atlas": "atlases", "res": "resolutions", "acq": "acquisitions"}
_IDENTITY = ("sub", "ses", *RUN_ENTITIES)


def as_entities(pairs: Sequence[str]) -> dict[str, str]:
    """Labels by entity, from pairs as file names have them.

    >>> as_entities(["acq-mb", "seg-Glasser"])
    {'acq': 'mb', 'atlas': 'Glasser'}
    """
    entities = {}
    for pair in pairs:
        entity, _, label = pair.partition("-")
        if not (entity and label):
            raise InputError(f"--select cannot be {pair!r}", "Write it as in file names: `--select acq-mb`.")
        if SYNONYMS.get(entity, entity) in entities:
            raise InputError(f"--select names {entity} twice", "Give one label for each entity.")
        entities[SYNONYMS.get(entity, entity)] = label
    return entities


def stated_entities(options: InputOptions) -> dict[str, str]:
    """What ``--task``, ``--space`` and ``--select`` ask for."""
    entities = {}
    for entity in options.given(["task", "space"]):
        entities[entity] = str(getattr(options, entity)).removeprefix(f"{entity}-")
    return entities | as_entities(names_of(options.select))


def stated_for(reading: Reading, files: Sequence[BidsFile]) -> dict[str, str]:
    """``stated_entities``, less those that serve other inputs too and that none of these files has."""
    options = reading.options
    return {
        entity: label
        for entity, label in stated_entities(options).items()
        if _option_for(entity) not in options.shared or labels_of(files, entity) != [ABSENT]
    }


def _option_for(entity: str) -> str:
    return entity if entity in ("task", "space") else "select"


def trained_entities(reading: Reading) -> dict[str, str]:
    """What the model's training data had in common, if they came from such a folder."""
    return as_entities(reading.like.entities if reading.like else ())


def labels_of(files: Sequence[BidsFile], entity: str) -> list[str]:
    """The labels that some files have."""
    return sorted({file.get(entity) or ABSENT for file in files}, key=natural_key)


def having(files: Sequence[BidsFile], entity: str, label: str) -> list[BidsFile]:
    """The files with a label, whatever its case and its leading zeros."""
    spellings = {each for each in labels_of(files, entity) if loose(each) == loose(label)}
    if label in spellings:
        spellings = {label}
    return [file for file in files if (file.get(entity) or ABSENT) in spellings]


def picking(entity: str, label: str) -> str:
    """The option that picks a label."""
    if entity in ("task", "space", "atlas"):
        return f"`--{entity} {label}`"
    return f"`--select {entity}-{label}`"


def _plural(entity: str) -> str:
    return _PLURALS.get(entity, f"labels of {entity}")


def several_fit(files: Sequence[BidsFile], entity: str) -> InputError:
    """The labels to choose from, each with its number of subjects."""
    subjects = defaultdict(set)
    for file in files:
        subjects[file.get(entity) or ABSENT].add(file.get("sub"))
    labels = sorted(labels_of(files, entity), key=lambda label: -len(subjects[label]))
    offered = listing((f"{label} ({len(subjects[label])} subjects)" for label in labels), 30)
    return InputError(
        f"Several {_plural(entity)} fit: {offered}", f"Pick one, as in {picking(entity, labels[0])}."
    )


def with_stated(files: Sequence[BidsFile], stated: Mapping[str, str]) -> list[BidsFile]:
    """The files that have every label that was asked for."""
    chosen = list(files)
    for entity, label in stated.items():
        labels = labels_of(chosen, entity)
        chosen = having(chosen, entity, label)
        if not chosen:
            cause = f"No scan has {entity}-{label}; the {_plural(entity)} are {listing(labels, 30)}"
            raise InputError(cause, f"Pick one, as in {picking(entity, labels[0])}.")
    return chosen


def with_one(files: Sequence[BidsFile], entity: str, preferred: str | None = None) -> list[BidsFile]:
    """The files of the preferred label if there are any; else all, if they have one label."""
    if preferred and (chosen := having(files, entity, preferred)):
        return chosen
    if len(set(map(loose, labels_of(files, entity)))) > 1:
        raise several_fit(files, entity)
    return list(files)


def of_one_measure(reading: Reading, files: Sequence[BidsFile]) -> list[BidsFile]:
    """The files of one task, tracer and correction. Others than the model's have to be asked for."""
    trained = trained_entities(reading)
    stated = stated_entities(reading.options)
    chosen = list(files)
    for entity in MEASURES:
        # Names need not give the only tracer or task; but one without a correction has had none.
        expected = trained.get(entity)
        if trained and entity == "pvc":
            expected = expected or ABSENT
        chosen = with_one(chosen, entity, expected)
        label = labels_of(chosen, entity)[0]
        if expected is None or loose(label) == loose(expected) or (label == ABSENT and entity != "pvc"):
            continue
        cause = f"The model was trained on {entity}-{expected}, and these scans have {entity}-{label}"
        if entity not in stated:
            raise InputError(cause, f"If they are comparable, say so with {picking(entity, label)}.")
        reading.findings.notes.append(f"{cause}.")
    return chosen


def _differs_within_a_session(files: Sequence[BidsFile], entity: str) -> bool:
    labels = defaultdict(set)
    for file in files:
        labels[file.get("sub"), file.get("ses")].add(file.get(entity))
    return any(len(each) > 1 for each in labels.values())


def of_one_version(reading: Reading, files: Sequence[BidsFile]) -> list[BidsFile]:
    """The files, once each session's differ only in their runs. Sessions may differ, as sites do."""
    trained = trained_entities(reading)
    chosen = list(files)
    for entity in dict.fromkeys(entity for file in files for entity in file.entities):
        if entity in _IDENTITY:
            continue
        preferred = None
        if trained:
            preferred = trained.get(entity, ABSENT)
        if _differs_within_a_session(chosen, entity):
            chosen = with_one(chosen, entity, preferred)
        labels = labels_of(chosen, entity)
        if len(labels) > 1:
            reading.findings.notes.append(f"The scans have different {_plural(entity)}: {listing(labels)}.")
    return chosen


def shared_entities(files: Sequence[BidsFile]) -> tuple[str, ...]:
    """What all the files have in common, as their names write it."""
    return tuple(
        f"{entity}-{label}"
        for entity, label in files[0].entities.items()
        if label
        and entity not in _IDENTITY
        and all(loose(file.get(entity)) == loose(label) for file in files)
    )
