"""The files that ``predict`` writes for a browser."""

import re
from collections.abc import Iterable

from eigenbrain.cohort.sessions import SESSION
from eigenbrain.data.id_column import ID
from eigenbrain.report import predictions, tables
from eigenbrain.report.pages import REPORT, render
from eigenbrain.report.subjects.maps import LIMIT, UNUSUAL, MapMaker
from eigenbrain.report.subjects.strip import make_strip
from eigenbrain.study.prediction.result import Prediction

FOLDER = "subjects"
#: Past this many rows, the rest are in the tables alone.
MOST_PAGES = 5000
_LONGEST_STEM = 80
_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def page_names(subjects: Iterable[str]) -> list[str]:
    """A file name for each subject that is safe on any system, and its own even where case is ignored.

    >>> page_names(["sub-01", "SUB-01", "../a b", "nul", "?"])
    ['sub-01.html', 'SUB-01.2.html', 'a_b.html', 'nul_.html', 'subject.html']
    """
    names = []
    n_uses: dict[str, int] = {}
    for subject in subjects:
        stem = re.sub(r"[^A-Za-z0-9_-]+", "_", subject).strip("_-")[:_LONGEST_STEM] or "subject"
        if _DEVICES.fullmatch(stem):
            stem += "_"
        number = n_uses[stem.lower()] = n_uses.get(stem.lower(), 0) + 1
        names.append(f"{stem}.html" if number == 1 else f"{stem}.{number}.html")
    return names


def _links(prediction: Prediction) -> list[str]:
    """The place of each row's page."""
    table = prediction.predictions.head(MOST_PAGES)
    subjects = list(table[ID])
    if SESSION in table:
        subjects = [
            f"{subject}_ses-{session.removeprefix('ses-')}" if session else subject
            for subject, session in zip(subjects, table[SESSION])
        ]
    return [f"{FOLDER}/{name}" for name in page_names(subjects)]


def _subject_pages(prediction: Prediction, subjects: tables.Table, links: list[str]) -> dict[str, bytes]:
    model = prediction.model
    makers = [MapMaker(prediction, name) for name in prediction.maps]
    shared = {
        "about": predictions.model_sentence(model),
        "assumption": predictions.assumption_sentence(model),
        "accuracy": predictions.accuracy_sentence(model),
        "reasons_note": predictions.reasons_sentence(model),
        "no_norms": predictions.no_norms_sentence(model),
        "caveats": prediction.caveats,
        "limit": LIMIT,
        "unusual": UNUSUAL,
    }
    outputs = prediction.outputs
    pages = {}
    for row, link in enumerate(links):
        strip = None
        if model.standing:
            strip = make_strip(model.outcome, model.standing, outputs.estimates[row], outputs.guesses[row, 0])
        pages[link] = render(
            "subject.html",
            title=prediction.names[row],
            results=list(zip(subjects.header[1:-1], subjects.rows[row][1:-1])),
            flags=prediction.flags[row],
            reasons=prediction.reasons[row],
            strip=strip,
            maps=[found for maker in makers if (found := maker.of_row(row))],
            **shared,
        )
    return pages


def prediction_pages(prediction: Prediction) -> dict[str, bytes]:
    """The table of everyone, and each subject's page, by file name."""
    model = prediction.model
    subjects = predictions.predictions_table(prediction)
    links = _links(prediction)
    overview = render(
        "prediction.html",
        title="Predictions",
        prediction=prediction,
        about=[predictions.model_sentence(model), predictions.assumption_sentence(model)],
        accuracy=predictions.accuracy_sentence(model),
        reasons_note=predictions.reasons_sentence(model),
        subjects=subjects,
        links=links,
        excluded=tables.exclusions_table(prediction.excluded),
        reading=tables.reading_table(prediction.inputs),
    )
    return {REPORT: overview} | _subject_pages(prediction, subjects, links)
