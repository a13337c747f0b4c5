"""Writing results: never a mix of two runs, and never over a file that is not ours."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from eigenbrain.errors import InputError, Problem
from eigenbrain.options.declaration import PathLike
from eigenbrain.storage.atomic import Stage, refusing_failures, remove_abandoned, require_writable, staging

MANIFEST = ".eigenbrain.json"
#: For each file's name, the hashes that it may have.
Hashes = dict[str, list[str]]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _summaries_last(names: Iterable[str]) -> list[str]:
    """Pages and JSON are what readers take as the sign of a finished run."""
    return sorted(names, key=lambda name: (name.endswith(".html"), name.endswith(".json"), name))


def _rename_all(moves: Iterable[tuple[Path, Path]]) -> None:
    """Rename files in turn, to places that are free. A failure or an interruption puts them all back."""
    begun = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            begun.append((source, target))
            source.replace(target)
    except BaseException:
        for source, target in reversed(begun):
            if not source.exists():
                target.replace(source)
        raise


class ResultFolder:
    """The output folder of one command. A manifest of hashes tells its files from anyone else's.

    ``names`` are the files that may be written, so that a clash is refused before any long work.
    """

    def __init__(self, path: PathLike, command: str, names: Iterable[str]) -> None:
        self.path = Path(path)
        self.command = command
        require_writable(self.path)
        remove_abandoned(self.path)
        self._refuse_clashes(names, self._earlier_results())

    def publish(self, files: Mapping[str, bytes]) -> None:
        """Replace this command's earlier results.

        Nothing changes until every new file is on disk. Then every old file leaves before any new one
        comes, and the summaries leave first and come last. So even a kill cannot mix two runs.
        """
        earlier = self._earlier_results()
        self._refuse_clashes(files, earlier)
        new_hashes = {name: [_digest(content)] for name, content in files.items()}
        both_hashes = {
            name: earlier.get(name, []) + new_hashes.get(name, []) for name in earlier | new_hashes
        }
        with staging(self.path) as stage, refusing_failures(self.path):
            leaving = [(self.path / name, stage.unused_path()) for name in reversed(_summaries_last(earlier))]
            coming = [(stage.hold(files[name]), self.path / name) for name in _summaries_last(files)]
            # Both runs' files count as ours meanwhile, so that the run after a kill may replace either.
            self._remember(stage, both_hashes)
            _rename_all(leaving + coming)
            self._remember(stage, new_hashes)

    def _manifest(self) -> dict[str, Hashes]:
        """The hashes of each command's files. A damaged manifest vouches for none."""
        try:
            stored = json.loads((self.path / MANIFEST).read_bytes())
            return {command: dict(files) for command, files in stored.items()}
        except (OSError, ValueError, TypeError, AttributeError):
            return {}

    def _remember(self, stage: Stage, hashes: Hashes) -> None:
        manifest = self._manifest() | {self.command: hashes}
        stage.write(MANIFEST, json.dumps(manifest).encode())

    def _earlier_results(self) -> Hashes:
        """The files that this command wrote, and that nobody has edited since."""
        root = self.path.resolve()
        unedited = {}
        for name, digests in self._manifest().get(self.command, {}).items():
            file = self.path / name
            if not file.is_file() or not file.resolve().is_relative_to(root):
                continue
            digest = _digest(file.read_bytes())
            if digest in digests:
                unedited[name] = [digest]
        return unedited

    def _refuse_clashes(self, names: Iterable[str], earlier: Hashes) -> None:
        files = [self.path / name for name in names if name not in earlier]
        clashes = {file for file in files if os.path.lexists(file)}
        clashes |= {file.parent for file in files if file.parent.is_file()}
        if clashes:
            cause = f"eigenbrain {self.command} did not write this file, or it was edited since"
            remedy = "Move it, or choose another --out."
            raise InputError([Problem(cause, remedy, file) for file in sorted(clashes)])
