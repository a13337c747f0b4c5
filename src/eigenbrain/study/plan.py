"""What a study is to do, and the checks that need only the sheet."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from eigenbrain.data.participants import Sheet
from eigenbrain.errors import Findings, InputError, listing, require_number
from eigenbrain.formats.numbers import is_number
from eigenbrain.formats.tables import name_key
from eigenbrain.options.declaration import names_of
from eigenbrain.study.splits import parse_cv

MOST_CLASSES = 50
MOST_PERMUTATIONS = 100_000


@dataclass(frozen=True)
class Plan:
    """The options of ``evaluate`` and ``train``, which mirror the command line's."""

    label: str | None = None
    positive: Any = None
    classes: str | Sequence[str] | None = None
    models: str | Sequence[str] | None = None
    #: Parameters by model name, as in ``{"glrt": {"graph": "knn"}}``.
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    cv: str = "5x5"
    person: str | None = None
    site: str | None = None
    covariates: str | Sequence[str] | None = None
    regress: bool = False
    harmonise: bool = False
    permutations: int = 0
    seed: int = 0

    @property
    def named_models(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(names_of(self.models)))

    @property
    def covariate_names(self) -> tuple[str, ...]:
        """The covariates other than the site, which is handled apart."""
        return tuple(
            name for name in names_of(self.covariates) if name_key(name) != name_key(self.site or "")
        )


def chosen_classes(
    sheet: Sheet, plan: Plan, numeric_default: bool = False
) -> tuple[tuple[str, ...], int | None]:
    """The sorted classes, and which of two is positive. With ``numeric_default`` that is the larger."""
    if plan.label is None:
        raise InputError(
            "No label column was named", f"Give --label with one of {listing(sheet.table.header, 20)}."
        )
    left_out = sheet.unlabelled(plan.label, names_of(plan.classes))
    counts = Counter(value for row, value in enumerate(sheet.categories(plan.label)) if row not in left_out)
    classes = tuple(sorted(counts))
    found = listing([f"{name} ({counts[name]})" for name in classes], 12) or "none"
    if not 2 <= len(classes) <= MOST_CLASSES:
        cause = (
            f"The column {plan.label} needs from 2 to {MOST_CLASSES} classes, and has {len(classes)}: {found}"
        )
        raise InputError(cause, "Check --label and --classes.", sheet.table.path)
    if plan.positive is not None:
        positive = sheet.class_named(plan.label, plan.positive)
        if positive not in classes or len(classes) > 2:
            cause = f"--positive {positive} needs to be one of two classes, and the classes are {found}"
            raise InputError(cause, "Choose two with --classes A,B, or leave --positive out to use them all.")
        return classes, classes.index(positive)
    if len(classes) > 2:
        return classes, None
    if numeric_default and all(map(is_number, classes)):
        return classes, int(float(classes[1]) > float(classes[0]))
    raise InputError(
        f"The classes are {found}", "Say which is positive, such as the patients, with --positive."
    )


def check_plan(
    sheet: Sheet, plan: Plan, findings: Findings, graphs: bool = False, labelled: bool = True
) -> None:
    """Add every problem that the options and the sheet show, before any imaging is read."""
    with findings.collecting():
        if labelled:
            chosen_classes(sheet, plan, graphs)
    split_column = None
    with findings.collecting():
        split_column = parse_cv(plan.cv, plan.site).column
    for name in filter(None, (plan.person, plan.site, split_column, *plan.covariate_names)):
        with findings.collecting():
            sheet.text(name)
            if name_key(name) == name_key(plan.label or ""):
                raise InputError(f"The label column {name} cannot have another role", "Name another column.")
    with findings.collecting():
        require_number("--seed", plan.seed, above=-1, whole=True)
        require_number("--permutations", plan.permutations, above=-1, most=MOST_PERMUTATIONS, whole=True)
        if plan.regress and not plan.covariate_names:
            raise InputError("--regress needs covariates", "Name them with --covariates.")
        if plan.harmonise and not plan.site:
            raise InputError("--harmonise needs the sites", "Name their column with --site.")
