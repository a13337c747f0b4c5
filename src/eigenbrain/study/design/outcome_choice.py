"""From a plan's options and the sheet to the outcome that is predicted."""

from collections import Counter
from contextlib import suppress
from typing import cast, get_args

import numpy as np

from eigenbrain.data.participants import Sheet
from eigenbrain.errors import InputError, listing
from eigenbrain.formats.tables.numbers import is_number
from eigenbrain.models.heads.thresholds import Aim, Threshold
from eigenbrain.models.outcomes import Classes, Continuous, OrderedClasses, Outcome
from eigenbrain.options.declaration import names_of
from eigenbrain.options.plan import Plan
from eigenbrain.spelling import flag

MOST_CLASSES = 50
#: Numeric labels are taken for a score past the first count if a class is tiny, and past the second anyway.
_MANY_NUMBERS = (6, 20)
_TINY_CLASS = 5


def rows_without_outcome(sheet: Sheet, plan: Plan) -> dict[int, str]:
    """The rows that a study leaves out, each with the reason."""
    if plan.target:
        return sheet.unmeasured(plan.target)
    return sheet.unlabelled(str(plan.label), names_of(plan.classes))


def _continuous(sheet: Sheet, plan: Plan) -> Continuous:
    of_classes = ("label", "positive", "classes", "order", "controls", "prevalence", "threshold")
    idle = [flag(name) for name in of_classes if getattr(plan, name) is not None]
    if idle:
        raise InputError(
            f"{listing(idle)} is for classes, and --target for a number", "Give one or the other."
        )
    outcome = Continuous(plan.target)
    values = np.delete(outcome.values(sheet), list(rows_without_outcome(sheet, plan)))
    if len(np.unique(values)) < 2:
        cause = f"The column {plan.target} has fewer than two different values"
        raise InputError(cause, "Name another with --target.", sheet.table.path)
    return outcome


def _with_sizes(counts: Counter[str]) -> str:
    return listing([f"{name} ({counts[name]})" for name in sorted(counts)], 12) or "none"


def _require_classes(sheet: Sheet, plan: Plan, counts: Counter[str]) -> None:
    some, many = _MANY_NUMBERS
    is_scattered = len(counts) > many or (len(counts) > some and min(counts.values()) < _TINY_CLASS)
    if is_scattered and all(map(is_number, counts)) and not (plan.classes or plan.order):
        cause = f"The column {plan.label} holds {len(counts)} different numbers, like a score"
        remedy = (
            f"To predict it, give `--target {plan.label}`. If they are classes, list them with --classes."
        )
        raise InputError(cause, remedy, sheet.table.path)
    if not 2 <= len(counts) <= MOST_CLASSES:
        cause = (
            f"The column {plan.label} needs from 2 to {MOST_CLASSES} classes, "
            f"and has {len(counts)}: {_with_sizes(counts)}"
        )
        raise InputError(cause, "Check --label and --classes.", sheet.table.path)


def _merged(sheet: Sheet, plan: Plan) -> dict[str, tuple[str, ...]]:
    """The labels of each class that ``--classes`` or ``--order`` merges."""
    option = "classes" if names_of(plan.classes) else "order"
    chosen = dict.fromkeys(
        sheet.classes_named(str(plan.label), name) for name in names_of(getattr(plan, option))
    )
    uses = Counter(label for labels in chosen for label in labels)
    doubled = [label for label in uses if uses[label] > 1]
    if doubled:
        raise InputError(f"{flag(option)} puts {listing(doubled)} in two classes", "Name each label once.")
    return {"+".join(labels): labels for labels in chosen if len(labels) > 1}


def class_of_labels(sheet: Sheet, plan: Plan) -> list[str]:
    """The class of each row that takes part, once labels are merged."""
    merged_as = {label: name for name, labels in _merged(sheet, plan).items() for label in labels}
    labels = np.delete(sheet.categories(str(plan.label)), list(rows_without_outcome(sheet, plan)))
    return [merged_as.get(label, label) for label in labels.tolist()]


def _class_named(sheet: Sheet, plan: Plan, typed: object) -> str:
    """The class that an option names. A merged class also goes by any of its labels."""
    labels = sheet.classes_named(str(plan.label), typed)
    for name, members in _merged(sheet, plan).items():
        if set(labels) <= set(members):
            return name
    return "+".join(labels)


def _stages(sheet: Sheet, plan: Plan, counts: Counter[str]) -> tuple[str, ...]:
    stages = tuple(_class_named(sheet, plan, name) for name in names_of(plan.order))
    if sorted(stages) != sorted(counts):
        cause = f"--order lists {listing(stages, 12)}, and the classes are {_with_sizes(counts)}"
        raise InputError(cause, "List each class once, the mildest first; or choose some with --classes.")
    return stages


def _position(sheet: Sheet, plan: Plan, option: str, names: tuple[str, ...]) -> int:
    """Where the class that an option names is among the classes."""
    name = _class_named(sheet, plan, getattr(plan, option))
    if name not in names:
        raise InputError(
            f"{flag(option)} names {name}, which --classes leaves out", "Add it, or name another."
        )
    return names.index(name)


def _positive(
    sheet: Sheet, plan: Plan, names: tuple[str, ...], counts: Counter[str], graphs: bool
) -> int | None:
    if len(names) > 2 and plan.positive is not None:
        cause = f"--positive needs two classes, and the classes are {_with_sizes(counts)}"
        raise InputError(cause, "Choose two with `--classes A,B`, or leave --positive out to use them all.")
    if len(names) > 2:
        return None
    if plan.positive is not None:
        return _position(sheet, plan, "positive", names)
    if plan.order:
        return 1
    if graphs and all(map(is_number, names)):
        return int(float(names[1]) > float(names[0]))
    cause = f"The classes are {_with_sizes(counts)}"
    raise InputError(cause, "Say which is positive, such as the patients, with --positive.")


def _share(option: str, typed: object, remedy: str) -> float:
    text = str(typed).strip()
    with suppress(ValueError):
        if 0 < float(text) < 1:
            return float(text)
    raise InputError(f"{flag(option)} cannot be {text!r}", remedy)


def _prevalence(plan: Plan) -> float | None:
    if plan.prevalence is None:
        return None
    if any("priors" in settings for settings in (plan.settings or {}).values()):
        raise InputError("--prevalence and a setting of priors both state the classes' shares", "Give one.")
    return _share("prevalence", plan.prevalence, "Give a share between 0 and 1, such as 0.1 for 10%.")


def _threshold(plan: Plan) -> Threshold | None:
    if plan.threshold is None:
        return None
    remedy = (
        "Give a share between 0 and 1, as in sensitivity=0.9, specificity=0.9, or a probability such as 0.3."
    )
    aim, _, value = str(plan.threshold).partition("=")
    aim = aim.strip().lower()
    if aim in get_args(Aim):
        return Threshold(cast(Aim, aim), _share("threshold", value, remedy))
    return Threshold("probability", _share("threshold", plan.threshold, remedy))


def _classes(sheet: Sheet, plan: Plan, graphs: bool) -> Classes:
    counts = Counter(class_of_labels(sheet, plan))
    _require_classes(sheet, plan, counts)
    names = _stages(sheet, plan, counts) if plan.order else tuple(sorted(counts))
    positive = _positive(sheet, plan, names, counts, graphs)
    if plan.order and positive == 0:
        raise InputError(
            "--positive names the first stage of --order", "Leave it out: the last stage is positive."
        )
    controls = None
    if plan.controls is not None:
        controls = _position(sheet, plan, "controls", names)
    elif positive is not None:
        controls = 1 - positive
    elif plan.order:
        controls = 0
    kind = OrderedClasses if plan.order else Classes
    if len(names) > 2 and (plan.prevalence is not None or plan.threshold is not None):
        cause = f"--prevalence and --threshold need two classes, and the classes are {_with_sizes(counts)}"
        raise InputError(cause, "Choose two, or merge some, as in `--classes A,B+C`.")
    return kind(
        names,
        positive=positive,
        controls=controls,
        column=plan.label,
        merged=_merged(sheet, plan) or None,
        prevalence=_prevalence(plan),
        threshold=_threshold(plan),
    )


def choose_outcome(sheet: Sheet, plan: Plan, graphs: bool = False) -> Outcome:
    """What a plan predicts. For ``graphs``, the larger of two numeric labels is positive by default."""
    if plan.target:
        return _continuous(sheet, plan)
    if plan.label is None:
        remedy = f"Give --label for classes or --target for a number, from {listing(sheet.table.header, 20)}."
        raise InputError("No column to predict was named", remedy)
    return _classes(sheet, plan, graphs)
