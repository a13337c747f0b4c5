"""The session of each scan, which tells the visits of one person apart."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.data.participants import Sheet
from eigenbrain.readers.reading import Scan

SESSION = "session"
_HEADINGS = (SESSION, "session_id", "ses")


def sessions_of(sheet: Sheet) -> Array | None:
    """Each row's session as text, if the sheet has a column for it."""
    heading = sheet.first_named(*_HEADINGS, "visit")
    if heading is None:
        return None
    return sheet.text(heading)


def with_sessions(sheet: Sheet, inputs: Sequence[tuple[Sequence[Scan], Array]]) -> Sheet:
    """The sheet with a column of sessions, if it lacks one and the files have them.

    Each input comes as its scans, and the position among them of each row's scan, or -1.
    """
    if sheet.first_named(*_HEADINGS):
        return sheet
    sessions = np.full(len(sheet.ids), "", dtype=object)
    for scans, positions in inputs:
        n_rows_served = Counter(positions.tolist())
        for row, position in enumerate(positions):
            # A scan that serves several visits, as one MRI may, names none of them.
            if position >= 0 and n_rows_served[position] == 1 and not sessions[row]:
                sessions[row] = scans[position].tags.get("ses", "")
    if not any(sessions):
        return sheet
    return sheet.with_columns({SESSION: sessions})


def repeated_sessions(sheet: Sheet) -> list[str]:
    """Each row's session where its ID has several rows, and otherwise an empty string."""
    sessions = sessions_of(sheet)
    if sessions is None:
        return [""] * len(sheet.ids)
    n_rows = Counter(sheet.ids)
    return [session if n_rows[identifier] > 1 else "" for identifier, session in zip(sheet.ids, sessions)]


def visit_names(sheet: Sheet) -> list[str]:
    """Each row's ID; with its session, where that ID has several rows."""
    return [
        f"{identifier} (session {session})" if session else identifier
        for identifier, session in zip(sheet.ids, repeated_sessions(sheet))
    ]
