"""Writing results: all at once, and never over a file that is not ours."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from eigenbrain.errors import InputError, Problem

MANIFEST = ".eigenbrain.json"


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A scratch folder from which a rename into ``folder`` is atomic."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".eigenbrain-", dir=folder) as scratch:
            yield Path(scratch)
    except OSError as error:
        raise InputError(f"Cannot write here ({error.strerror})", "Choose another --out.", folder) from None


def require_writable(folder: Path) -> None:
    """Refuse a folder that cannot be made or written, without making it."""
    nearest = next(place for place in (folder, *folder.absolute().parents) if os.path.lexists(place))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError("This is not a folder that can be written", "Choose another --out.", nearest)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class ResultFolder:
    """The output folder of one command. A manifest of hashes tells its files from anyone else's.

    ``names`` are the files that may be written, so that a clash is refused before any long work.
    """

    def __init__(self, path: str | os.PathLike[str], command: str, names: Iterable[str]) -> None:
        self.path, self.command = Path(path), command
        require_writable(self.path)
        self._refuse_clashes(names, self._ours())

    def _manifest(self) -> dict[str, dict[str, list[str]]]:
        """For each command, the hashes that each of its files may have."""
        try:
            stored = json.loads((self.path / MANIFEST).read_bytes())
            return {command: dict(files) for command, files in stored.items()}
        except (OSError, ValueError, TypeError, AttributeError):
            return {}

    def _ours(self) -> dict[str, str]:
        found, root = {}, self.path.resolve()
        for name, digests in self._manifest().get(self.command, {}).items():
            file = self.path / name
            inside = file.is_file() and file.resolve().is_relative_to(root)
            if inside and (digest := _digest(file.read_bytes())) in digests:
                found[name] = digest
        return found

    def _refuse_clashes(self, names: Iterable[str], ours: Mapping[str, str]) -> None:
        cause = f"eigenbrain {self.command} did not write this file, or it was edited since"
        files = [self.path / name for name in names if name not in ours]
        clashes = {file for file in files if os.path.lexists(file)} | {
            f.parent for f in files if f.parent.is_file()
        }
        if clashes:
            raise InputError(
                [Problem(cause, "Move it, or choose another --out.", f) for f in sorted(clashes)]
            )

    def publish(self, files: Mapping[str, bytes]) -> None:
        """Replace this command's earlier results. Nothing changes until every new file is on disk."""
        earlier, digests = self._ours(), {name: [_digest(content)] for name, content in files.items()}
        self._refuse_clashes(files, earlier)
        with staging(self.path) as scratch:

            def remember(known: dict[str, list[str]]) -> None:
                (scratch / MANIFEST).write_text(json.dumps(self._manifest() | {self.command: known}))
                (scratch / MANIFEST).replace(self.path / MANIFEST)

            for index, content in enumerate(files.values()):
                (scratch / str(index)).write_bytes(content)
            # Both generations count as ours during the renames, in case the run is killed between them.
            remember(digests | {name: [old, *digests.get(name, [])] for name, old in earlier.items()})
            for index, name in enumerate(files):
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                (scratch / str(index)).replace(self.path / name)
            for name in earlier.keys() - files.keys():
                (self.path / name).unlink()
            remember(digests)
