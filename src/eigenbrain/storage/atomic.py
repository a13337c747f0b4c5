"""The one atomic write: content goes to a hidden folder beside its place, and is renamed from there."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from eigenbrain.errors import InputError
from eigenbrain.options.declaration import PathLike

_PREFIX = ".eigenbrain-"
_ANY_SCRATCH = _PREFIX + "[0-9a-f]" * 16
_USUAL_MODE = 0o666  # Less the umask.


@dataclass(frozen=True)
class Stage:
    """A hidden folder, ``scratch``, from which a rename into ``folder`` is atomic."""

    folder: Path
    scratch: Path

    def unused_path(self) -> Path:
        """A place in the scratch folder for one more file."""
        return self.scratch / secrets.token_hex(8)

    def hold(self, content: bytes, mode: int = _USUAL_MODE) -> Path:
        """Put content on the disk, out of sight."""
        path = self.unused_path()
        with refusing_failures(self.folder):
            path.touch(mode)
            path.write_bytes(content)
        return path

    def write(self, name: str, content: bytes, mode: int = _USUAL_MODE) -> None:
        """Make or replace one file of the folder. It is never seen in part."""
        with refusing_failures(self.folder):
            self.hold(content, mode).replace(self.folder / name)


@contextmanager
def refusing_failures(folder: Path) -> Iterator[None]:
    """A block in which a full or locked disk gives a message."""
    try:
        yield
    except OSError as error:
        cause = f"Cannot write here ({error.strerror or error})"
        raise InputError(cause, "Make room on this disk, or choose another folder.", folder) from None


@contextmanager
def _owning(scratch: Path) -> Iterator[None]:
    """Hold a scratch folder's lock, and remove the folder at the end. A process's death frees its locks."""
    lock_file = scratch.with_name(f"{scratch.name}.lock")
    lock = FileLock(lock_file, timeout=0)
    with refusing_failures(scratch.parent):
        lock.acquire()
    try:
        yield
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        lock.release()
        lock_file.unlink(missing_ok=True)


def remove_abandoned(folder: Path) -> None:
    """Delete what killed runs left in a folder, since it may hold subject data."""
    for scratch in folder.glob(_ANY_SCRATCH):
        if scratch.is_dir():
            # A lock that cannot be had belongs to a run that is writing now, or to another user.
            with suppress(InputError), _owning(scratch):
                pass


@contextmanager
def staging(folder: Path) -> Iterator[Stage]:
    """A stage for writing into a folder, which is made if need be. Nothing of the stage is left behind."""
    with refusing_failures(folder):
        folder.mkdir(parents=True, exist_ok=True)
    remove_abandoned(folder)
    scratch = folder / f"{_PREFIX}{secrets.token_hex(8)}"
    with _owning(scratch):
        with refusing_failures(folder):
            scratch.mkdir(mode=0o700)
        yield Stage(folder, scratch)


def write_atomically(path: PathLike, content: bytes) -> None:
    """Make or replace a file. After a failure or a kill, it has either its old content or the new."""
    target = Path(path)
    with staging(target.parent) as stage:
        stage.write(target.name, content)


def require_writable(folder: PathLike) -> None:
    """Refuse a folder that cannot be made or written, without making it."""
    places = (Path(folder), *Path(folder).absolute().parents)
    nearest = next(place for place in places if os.path.lexists(place))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError("This is not a folder that can be written", "Choose another --out.", nearest)
