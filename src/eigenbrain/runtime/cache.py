"""Finished pieces of work, by fingerprint."""

import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.storage.atomic import refusing_failures, remove_abandoned, staging

Arrays = dict[str, Array]
#: Keeps arrays under a key.
Keep = Callable[[str, Arrays], None]


class MemoryCache:
    """A cache that lasts as long as its ``running`` block."""

    def __init__(self) -> None:
        self.entries: dict[str, Arrays] = {}

    def get(self, key: str) -> Arrays | None:
        """The entry under a key, if there is one."""
        return self.entries.get(key)

    @contextmanager
    def writing(self) -> Iterator[Keep]:
        """A block in which entries can be added."""
        yield self.entries.__setitem__


class FolderCache:
    """A cache on disk. It holds subject data, so only its owner can read it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        remove_abandoned(folder)

    def get(self, key: str) -> Arrays | None:
        """The entry under a key, if there is one and it is whole."""
        try:
            with (self.folder / f"{key}.npz").open("rb") as file, np.load(file) as stored:
                return dict(stored)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            return None

    @contextmanager
    def writing(self) -> Iterator[Keep]:
        """A block in which entries can be added."""
        with refusing_failures(self.folder):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with staging(self.folder) as stage:

            def keep(key: str, arrays: dict[str, Any]) -> None:
                content = io.BytesIO()
                np.savez(content, **arrays)
                stage.write(f"{key}.npz", content.getvalue(), mode=0o600)

            yield keep


Cache = MemoryCache | FolderCache
