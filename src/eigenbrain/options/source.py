"""Where a cohort comes from: its sheet, and any number of named inputs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from eigenbrain.errors import InputError, listing, require_number
from eigenbrain.options.declaration import Names, option, picked
from eigenbrain.options.in_memory import BY_SCAN, UNNAMED, InMemory, is_path, names_inputs
from eigenbrain.options.inputs import APPLICABLE, InputOptions, is_given
from eigenbrain.spelling import flag

#: The column that holds the classes of a TU folder.
GRAPH_LABEL = "label"


@dataclass(frozen=True, kw_only=True)
class Source:
    """The arguments of ``Cohort.read``. A cohort made from arrays has no ``inputs``."""

    participants: Any = None
    inputs: Mapping[str, InputOptions] = field(default_factory=dict)
    id: str | None = option(
        "The sheet's ID column. Default: participant_id, else the first.", panel="Sheet", metavar="COLUMN"
    )
    person: str | None = option(
        "Rows with one value here are one person or family.", panel="Sheet", metavar="COLUMN"
    )
    skip_missing: bool = option(
        "Leave out, and list, subjects who have no data.", panel="Sheet", type="switch", default=False
    )
    max_mean_fd: float | None = option(
        "Leave out scans whose mean framewise displacement is above this.",
        panel="Sheet",
        metavar="MM",
        type="number",
    )
    min_frames: int | None = option(
        "Leave out scans with fewer frames after censoring.", panel="Sheet", metavar="N", type="whole"
    )
    #: With these, rows without an outcome need no file. ``Plan`` declares them as options.
    label: str | None = None
    target: str | None = None
    classes: Names | None = None

    @property
    def graphs(self) -> Any:
        """The TU folder, which stands in for the sheet; None if there is none."""
        return next((options.graphs for options in self.inputs.values() if options.graphs), None)

    def without_objects(self) -> Self:
        """With a mark in place of each object in memory, which a cohort should not keep alive."""
        inputs = {}
        for name, options in self.inputs.items():
            given = options.given([*BY_SCAN, "atlas", "atlas_labels", "reference"])
            marks: dict[str, Any] = {
                key: InMemory.MARK for key in given if not is_path(getattr(options, key))
            }
            inputs[name] = replace(options, **marks)
        return replace(self, inputs=inputs)

    def limit_broken(self, mean_fd: float, n_frames: float) -> str:
        """Why such a scan is left out; an empty string if it is not. What is NaN breaks no limit."""
        if self.max_mean_fd is not None and mean_fd > self.max_mean_fd:
            return f"mean displacement above {self.max_mean_fd:g} mm"
        if self.min_frames is not None and n_frames < self.min_frames:
            return f"fewer than {self.min_frames} frames kept"
        return ""


def label_column(source: Source, label: str | None) -> str | None:
    """The label column, which a TU folder need not name."""
    if source.graphs:
        return label or source.label or GRAPH_LABEL
    return label or source.label


def _by_name(option_name: str, value: Any, frames: Any) -> dict[str, Any]:
    named = value if names_inputs(option_name, value, frames) else {UNNAMED: value}
    return {str(name): each for name, each in named.items() if is_given(each)}


def _forms(given: Mapping[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """For each input, the option that holds its data. An unnamed input is called after that option."""
    inputs: dict[str, dict[str, Any]] = {}
    for form in APPLICABLE:
        for name, value in given.get(form, {}).items():
            if (name or form) in inputs:
                raise InputError(f"Two inputs are called {name or form}", "Give each its own name.")
            inputs[name or form] = {form: value}
    if not inputs:
        raise InputError("No imaging data were given", f"Give one of {listing(map(flag, APPLICABLE))}.")
    return inputs


def _tie(option_name: str, values: Mapping[str, Any], inputs: dict[str, dict[str, Any]]) -> None:
    """Give an option to the inputs that it names. Unnamed, it serves every other input that it fits."""
    forms = {name: next(iter(options)) for name, options in inputs.items()}
    fitting = [name for name, form in forms.items() if option_name in APPLICABLE[form]]
    for name, value in values.items():
        if name != UNNAMED and name not in inputs:
            cause = f"{flag(option_name)} names the input {name}, and there is none"
            raise InputError(cause, f"The inputs are {listing(inputs)}.")
        wanted = [name]
        if name == UNNAMED:
            wanted = [other for other in inputs if other not in values]
        served = [other for other in wanted if other in fitting]
        if not served:
            unfit = dict.fromkeys(flag(forms[other]) for other in wanted)
            cause = f"{flag(option_name)} does not apply to {listing(unfit) or 'any further input'}"
            raise InputError(cause, "Leave it out.")
        for other in served:
            inputs[other][option_name] = value
            if len(served) > 1:
                inputs[other]["shared"] = (*inputs[other].get("shared", ()), option_name)


def make_source(participants: Any, arguments: Mapping[str, Any]) -> Source:
    """From arguments by name. An option of an input is one value, or a mapping from input name to value."""
    frames = arguments.get("frames")
    given = {name: _by_name(name, value, frames) for name, value in picked(InputOptions, arguments).items()}
    tied = _forms(given)
    for option_name, values in given.items():
        if option_name not in APPLICABLE:
            _tie(option_name, values, tied)
    source = Source(
        participants=participants,
        inputs={name: InputOptions(**options) for name, options in tied.items()},
        label=arguments.get("label"),
        target=arguments.get("target"),
        classes=arguments.get("classes"),
        **picked(Source, arguments),
    )
    _check(source)
    return source


def _check(source: Source) -> None:
    if source.graphs and len(source.inputs) > 1:
        raise InputError("--graphs cannot be combined with another input", "Give it alone.")
    if source.graphs and source.participants is not None:
        raise InputError("--graphs takes no participants sheet", "The TU folder holds the labels.")
    if not source.graphs and source.participants is None:
        raise InputError("No participants sheet was given", "Name it before the options.")
    if source.max_mean_fd is not None:
        require_number("--max-mean-fd", source.max_mean_fd)
    if source.min_frames is not None:
        require_number("--min-frames", source.min_frames, whole=True)
    for options in source.inputs.values():
        options.check()
