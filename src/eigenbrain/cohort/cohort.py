"""A cohort in memory: participants, and what was measured of them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeAlias, TypeVar

from eigenbrain.arrays import Kind
from eigenbrain.cohort.census import Census, take_census, usual_label
from eigenbrain.cohort.from_arrays import gather_arrays
from eigenbrain.cohort.from_files import gather_files
from eigenbrain.cohort.persons import find_persons, require_no_repeats
from eigenbrain.cohort.scans import Gathered, Scans
from eigenbrain.cohort.selection import selected_rows
from eigenbrain.data.description import Description
from eigenbrain.errors import Findings
from eigenbrain.options.declaration import Names, PathLike, documents, names_of
from eigenbrain.options.inputs import InputOptions
from eigenbrain.options.source import Source, label_column, make_source
from eigenbrain.runtime import running
from eigenbrain.spelling import spelt

T = TypeVar("T")
#: One value for every input that it fits, or a value for each input by name.
PerInput: TypeAlias = T | Mapping[str, T] | None


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Cohort(Scans):
    """Participants with their inputs. Make one with ``Cohort.read`` or ``Cohort.from_arrays``.

    ``len(cohort)`` counts the scans. ``cohort[key]`` takes some, by a boolean mask, positions or a slice.

    Attributes
    ----------
    inputs : dict of str to Input
        Each input by name, with a row for every scan of the cohort.
    sheet : Sheet
        The participants, with a row for every scan.
    excluded : tuple of (str, str)
        The ID of each row that was left out, and why.
    notes : tuple of str
        What reading found odd, or mended.
    left_out : LeftOut or None
        The ``sheet`` and the ``reasons`` of the scans that ``max_mean_fd`` and ``min_frames`` left out.
    """

    excluded: tuple[tuple[str, str], ...] = ()
    notes: tuple[str, ...] = ()
    source: Source = field(default_factory=Source)
    #: Whether it is a selection of what ``source`` names, which no command line can repeat.
    is_selection: bool = False

    @classmethod
    @documents(Source, InputOptions)
    def read(
        cls,
        participants: Any = None,
        *,
        bids: PerInput[PathLike] = None,
        images: Any = None,
        regional: PerInput[PathLike | Sequence[PathLike]] = None,
        timeseries: Any = None,
        connectomes: PerInput[PathLike] = None,
        graphs: PathLike | None = None,
        id: str | None = None,
        person: str | None = None,
        skip_missing: bool = False,
        max_mean_fd: float | None = None,
        min_frames: int | None = None,
        atlas: Any = None,
        atlas_labels: Any = None,
        task: PerInput[str] = None,
        space: PerInput[str] = None,
        select: PerInput[Names] = None,
        columns: PerInput[Names] = None,
        drop: PerInput[Names] = None,
        reference: Any = None,
        frames: PerInput[str] = None,
        connectivity: PerInput[str] = None,
        matrices: PerInput[str] = None,
        symmetrise: PerInput[bool] = False,
        time_axis: PerInput[str | int] = None,
        variable: PerInput[str] = None,
        confounds: Any = None,
        confound_columns: PerInput[Names] = None,
        fd_limit: PerInput[float] = None,
        high_pass: PerInput[float] = None,
        low_pass: PerInput[float] = None,
        tr: PerInput[float] = None,
        label: str | None = None,
        target: str | None = None,
        classes: Names | None = None,
        like: Any = None,
    ) -> "Cohort":
        """Read and check a sheet and its imaging data.

        For several inputs of one form, give a dict from name to value, as in
        ``timeseries={"aal": ..., "ho": ...}, atlas={"aal": ...}``. A plain value serves every input it fits.

        ``images``, ``timeseries`` and ``confounds`` may be in memory, as a list in the sheet's order or a
        dict by ID: nibabel images, and arrays or DataFrames with a row for each frame. ``atlas`` may be an
        image, a nilearn fetcher's result or a ``NiftiLabelsMasker``; ``reference`` an image; and
        ``atlas_labels`` a list, or a dict by label value.

        Parameters
        ----------
        participants : path, DataFrame or dict of columns
            The sheet, with a row for each subject.
        {options}
        label, target, classes : optional
            The outcome, as in ``evaluate``. Rows without one are then left out, and need no file.
        like : TrainedModel, optional
            Use this model's atlas and preprocessing.

        Returns
        -------
        Cohort

        Raises
        ------
        InputError
            With every problem that was found.
        """
        source = make_source(participants, locals())
        findings = Findings()
        # What is only suspected waits for evaluate or train, which may yet be told who is one person.
        with running():
            cohort = read_cohort(source, findings, _descriptions(like), for_study=True)
        findings.raise_problems()
        return cohort

    @classmethod
    def from_arrays(
        cls,
        data: Any,
        participants: Any = None,
        *,
        regions: PerInput[Sequence[str]] = None,
        features: PerInput[Sequence[str]] = None,
        frames: Any = None,
        kind: PerInput[Kind] = None,
        columns: PerInput[Names] = None,
        drop: PerInput[Names] = None,
        like: Any = None,
    ) -> "Cohort":
        """Make a cohort from values in memory.

        Parameters
        ----------
        data : array, DataFrame or list of graphs; or a dict of these by input name
            Shape (n_subjects, n_regions), (n_subjects, n_regions, n_features) or
            (n_subjects, n_regions, n_regions). With several inputs, a row of NaN is a subject who lacks one.
        participants : DataFrame or dict of columns, optional
            In the same order. IDs come from ``participant_id``, and are otherwise numbers from 1.
        regions, features : sequence of str, optional
            Names along the second and third axes. A DataFrame's columns name its regions.
        frames : array of shape (n_subjects,), optional
            The length of the scans that connectomes were made from.
        kind : {"regional", "connectomes", "graphs"}, optional
            Graphs of one size count as connectomes, whose nodes match, unless this says otherwise.
        columns, drop : str or list of str, optional
            Patterns for the columns of a table that are regions, or are not, as in ``read``.
        like : TrainedModel, optional
            Read matrices as this model's training data were read.

        Returns
        -------
        Cohort
        """
        findings = Findings()
        stated = {
            "regions": regions,
            "features": features,
            "frames": frames,
            "kind": kind,
            "columns": columns,
            "drop": drop,
        }
        gathered = gather_arrays(data, participants, stated, _descriptions(like), findings)
        findings.raise_problems()
        return _assemble(gathered, Source(), findings)

    def __getitem__(self, key: Any) -> Self:
        """The scans that a boolean mask, some positions or a slice selects."""
        return replace(self.take(selected_rows(key, len(self))), is_selection=True)

    def __repr__(self) -> str:
        return f"<Cohort of {len(self)} scans: {self.summary()}>"

    def _repr_html_(self) -> str:
        census = self.census(label_column(self.source, None) or usual_label(self.sheet))
        return census.as_html(f"Cohort of {len(self)} scans: {self.summary()}", self.notes)

    def census(
        self, label: str | None = None, site: str | None = None, *, columns: Names | None = ()
    ) -> Census:
        """Count the scans by class, sex and site, with their ages, coverage, lengths and mean connectivity.

        Parameters
        ----------
        label, site : str, optional
            Columns of the sheet.
        columns : str or list of str, optional
            More columns, such as covariates, to be summarised and their missing values counted.

        Returns
        -------
        Census
            A ``header`` of classes, and ``rows`` of text.
        """
        label = label_column(self.source, label)
        return take_census(
            self.sheet,
            self.inputs,
            label=label,
            site=site,
            columns=names_of(columns),
            person=self.source.person,
            left_out=self.left_out,
        )


def _descriptions(model: Any) -> Mapping[str, Description] | None:
    if model is None:
        return None
    return dict(model.imaging)


def _assemble(gathered: Gathered, source: Source, findings: Findings) -> Cohort:
    return Cohort(
        inputs=gathered.inputs,
        sheet=gathered.sheet,
        excluded=tuple(findings.excluded),
        notes=tuple(dict.fromkeys(map(spelt, findings.notes))),
        hashes=gathered.hashes,
        source=source.without_objects(),
        left_out=gathered.left_out,
    )


def read_cohort(
    source: Source,
    findings: Findings,
    like: Mapping[str, Description] | None = None,
    rows: Collection[int] | None = None,
    *,
    for_study: bool = False,
) -> Cohort:
    """Those of all rows, or of some ``rows``, that can be read. Problems go to ``findings``.

    A study looks for undeclared repeats itself, so ``for_study`` refuses only those that are certain.
    """
    gathered = gather_files(source, findings, like, rows)
    check_persons = find_persons
    # New subjects are scored one by one, so that nothing can leak between them.
    if like is not None or for_study:
        check_persons = require_no_repeats
    with findings.collecting():
        check_persons(gathered.sheet, gathered.inputs, source.person, findings)
    return _assemble(gathered, source, findings)
