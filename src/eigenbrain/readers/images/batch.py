"""Measuring many scans, on the workers and through the cache."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from eigenbrain.errors import InputError
from eigenbrain.formats.files import file_digest
from eigenbrain.options.declaration import PathLike
from eigenbrain.readers.reading import Reading, Scan
from eigenbrain.runtime import Arrays, cached_map, parallel_map

#: Gives a file's hash.
Digest = Callable[[PathLike], str]


class Measuring(Protocol):
    """The work on one scan."""

    @property
    def files(self) -> tuple[str, ...]:
        """Those that it reads; none if the image is in memory."""

    def key(self, digest: Digest) -> str:
        """A fingerprint of all that decides the result."""

    def measure(self) -> Arrays:
        """The result."""


def _result_or_error(scan: Measuring) -> Arrays | InputError:
    try:
        return scan.measure()
    except InputError as error:
        return error


def measure_images(
    scans: Sequence[Measuring], digest: Digest = file_digest, jobs: int | None = None
) -> list[Arrays | InputError]:
    """Each scan's measures, or what is wrong with it. Those of files are cached by content."""
    tasks = [(scan,) for scan in scans]
    if not all(scan.files for scan in scans):  # To fingerprint an array takes longer than to measure it.
        return list(parallel_map(_result_or_error, tasks, "Reading images", jobs))
    return cached_map(_result_or_error, tasks, lambda scan: scan.key(digest), "Reading images", jobs)


def measure_scans(reading: Reading, work: Mapping[Scan, Measuring]) -> dict[Scan, Arrays]:
    """The measures of each scan. Those that fail become problems."""
    # Hashing a large file takes longer than measuring it, so the workers share that too.
    files = [file for each in work.values() for file in each.files if file not in reading.hashes]
    digests = list(parallel_map(file_digest, [(file,) for file in files], "Checking images"))
    reading.hashes.update(zip(files, digests))
    results = dict(zip(work, measure_images(list(work.values()), reading.digest)))

    def checked(scan: Scan) -> Arrays:
        result = results[scan]
        if isinstance(result, InputError):
            raise result
        return result

    return reading.each(list(work), checked)
