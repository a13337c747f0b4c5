"""What commands print. Users' text is never read as markup."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from eigenbrain.errors import Problem, by_reason, listing

_LOG_SECONDS = 30
_LOG_WIDTH = 200
_MOST_ALIKE = 10


def _printable(text: object) -> str:
    """Without control characters, and without letters that this terminal cannot show."""
    shown = "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in str(text))
    encoding = sys.stdout.encoding or "utf-8"
    return shown.encode(encoding, "replace").decode(encoding)


def say(*lines: object) -> None:
    """Print some lines at once."""
    for line in lines:
        print(_printable(line), flush=True)


def show_notes(notes: Iterable[str], excluded: Sequence[tuple[str, str]] = ()) -> None:
    """Notes, and who was left out for each reason."""
    say(*(f"Note: {note}" for note in notes))
    for reason, names in by_reason(excluded).items():
        say(f"Left out {len(names)} ({reason}): {listing(names)}")


def _problem_lines(problems: Sequence[Problem]) -> list[str]:
    """Where many subjects need one remedy, the later ones are only named."""
    alike: dict[object, list[Problem]] = defaultdict(list)
    for problem in problems:
        alike[problem.remedy if problem.subject else problem].append(problem)
    lines = []
    for group in alike.values():
        lines += [str(problem) for problem in group[:_MOST_ALIKE]]
        others = [problem.subject for problem in group[_MOST_ALIKE:]]
        if others:
            lines.append(f"Likewise for {listing(others, len(others))}.")
    return lines


def show_problems(problems: Sequence[Problem]) -> None:
    """Every problem, on the error stream."""
    text = f"Error: {problems[0]}"
    if len(problems) > 1:
        text = "\n- ".join([f"{len(problems)} problems:", *_problem_lines(problems)])
    print(_printable(text), file=sys.stderr)


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A table that fits the terminal, or that keeps its lines whole in a log."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for title in header:
        table.add_column(Text(_printable(title)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(_printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else _LOG_WIDTH).print(table)


@contextmanager
def progress_display() -> Iterator[Callable[[str, int, int], None]]:
    """A bar in a terminal; in a log, a line now and then."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    logged = time.monotonic()
    bar = Progress(console=console, transient=True, redirect_stdout=False)
    task = bar.add_task("Reading", total=None)

    def update(title: str, done: int, total: int) -> None:
        nonlocal logged
        if not done:
            bar.reset(task)
        bar.update(task, description=title, completed=done, total=total)
        if not console.is_terminal and time.monotonic() > logged + _LOG_SECONDS:
            logged = time.monotonic()
            print(f"{title}: {done} of {total}", file=sys.stderr)

    if not console.is_terminal:
        yield update
        return
    with bar:
        yield update
