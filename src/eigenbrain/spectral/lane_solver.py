"""Eigenvalues of many small symmetric matrices, one matrix in each vector lane.

Matrices are packed lower triangles with the lane index innermost, scaled to entries of order one.
Householder steps make them tridiagonal, and root-free QR sweeps finish the job.
"""

import math
from typing import Any

import numpy as np

from eigenbrain.arrays import Array
from eigenbrain.compiled import compiled
from eigenbrain.spectral.lane_bands import band_space, block_space, make_band, narrow_band
from eigenbrain.spectral.lanes import (
    GROUPS,
    NATIVE,
    WIDE,
    aligned,
    if_greater,
    load,
    load_wide,
    reflection,
    splat,
    splat_wide,
    sqrt,
    store,
)

_CONVERGED = 1e-31  # A squared off-diagonal entry at the level of round-off.


@compiled
def _update_and_multiply(matrices: Array, work: Array, size: int) -> Any:
    """In one pass over the leading block: ``A -= u wᵀ + w uᵀ``, then ``p = A v``. Returns ``vᵀ p``.

    ``work`` interleaves u, w, v and p. Rows go two at a time to share their loads.
    """
    zero = splat(0.0)
    product = zero
    first = size % 2
    if first:  # With an odd number of rows, the first goes alone.
        x = load(matrices, 0) - splat(2.0) * load(work, 0) * load(work, 1)
        store(matrices, 0, x)
        store(work, 3, x * load(work, 2))
        product = load(work, 2) * load(work, 3)
    for i in range(first, size, 2):
        top = i * (i + 1) // 2
        low = top + i + 1
        u0 = load(work, 4 * i)
        w0 = load(work, 4 * i + 1)
        v0 = load(work, 4 * i + 2)
        u1 = load(work, 4 * i + 4)
        w1 = load(work, 4 * i + 5)
        v1 = load(work, 4 * i + 6)
        p0 = zero
        p1 = zero
        for j in range(i):
            u = load(work, 4 * j)
            w = load(work, 4 * j + 1)
            v = load(work, 4 * j + 2)
            x = load(matrices, top + j) - u0 * w - w0 * u
            y = load(matrices, low + j) - u1 * w - w1 * u
            store(matrices, top + j, x)
            store(matrices, low + j, y)
            p0 = p0 + x * v
            p1 = p1 + y * v
            store(work, 4 * j + 3, load(work, 4 * j + 3) + x * v0 + y * v1)
        x = load(matrices, top + i) - u0 * w0 - w0 * u0
        y = load(matrices, low + i) - u1 * w0 - w1 * u0
        z = load(matrices, low + i + 1) - u1 * w1 - w1 * u1
        store(matrices, top + i, x)
        store(matrices, low + i, y)
        store(matrices, low + i + 1, z)
        whole0 = p0 + x * v0 + y * v1
        whole1 = p1 + y * v0 + z * v1
        store(work, 4 * i + 3, whole0)
        store(work, 4 * i + 7, whole1)
        product = product + (v0 * (p0 + whole0) + v1 * (p1 + whole1))  # Off the diagonal, each counts twice.
    return product


@compiled
def _tridiagonalise(
    matrices: Array, work: Array, size: int, diagonal: Array, squares: Array, group: int
) -> None:
    """Fill one group of lanes with the diagonal, and with ``squares[k]`` for the entry ``(k, k - 1)``."""
    zero = splat(0.0)
    work[:] = 0.0
    tau = zero
    half = zero
    for k in range(size - 1, -1, -1):
        # The previous step's v and p become its update. Row k gets that now, and gives the next reflector.
        row = k * (k + 1) // 2
        uk = load(work, 4 * k + 2)
        wk = tau * (load(work, 4 * k + 3) - half * uk)
        store(diagonal, k * GROUPS + group, load(matrices, row + k) - uk * wk - wk * uk)
        if k == 0:
            break
        square = zero
        last = zero
        for j in range(k):
            u = load(work, 4 * j + 2)
            w = tau * (load(work, 4 * j + 3) - half * u)
            last = load(matrices, row + j) - uk * w - wk * u
            store(work, 4 * j, u)
            store(work, 4 * j + 1, w)
            store(work, 4 * j + 2, last)
            square = square + last * last
        store(squares, k * GROUPS + group, square)
        length, tau = reflection(square, last)
        store(work, 4 * k - 2, last + length)
        half = splat(0.5) * tau * _update_and_multiply(matrices, work, k)


@compiled
def _sweep(diagonal: Array, squares: Array, shifts: Array, last: int) -> None:
    """One shifted QR step of Pal, Walker and Kahan, which starts afresh where a lane's matrix splits."""
    zero = splat_wide(0.0)
    one = splat_wide(1.0)
    shift = load_wide(shifts, 0)
    cosine = one
    sine = zero
    converged = splat_wide(_CONVERGED)
    gamma = load_wide(diagonal, 0) - shift
    pivot = gamma * gamma
    for i in range(last):
        square = load_wide(squares, i + 1)
        square = if_greater(square, converged, square, zero)
        store(squares, i, sine * (pivot + square))
        pivot = if_greater(square, zero, pivot, one)
        radius = pivot + square
        inverse = one / radius
        secant = radius / pivot
        limit = cosine * square
        cosine = pivot * inverse
        sine = square * inverse
        entry = load_wide(diagonal, i + 1)
        previous = gamma
        gamma = cosine * (entry - shift) - sine * previous
        store(diagonal, i, previous + (entry - gamma))
        pivot = if_greater(pivot, splat_wide(1e-250), gamma * gamma * secant, limit)
    store(squares, last, sine * pivot)
    store(diagonal, last, shift + gamma)


@compiled
def _diagonalise(diagonal: Array, squares: Array, shifts: Array, size: int) -> bool:
    """Sweep until every lane is diagonal. Each lane deflates at its own pace."""
    ends = np.full(WIDE, size - 1)
    for _ in range(30 * size):
        last = 0
        for lane in range(WIDE):
            end = ends[lane]
            while end > 0 and squares[end * WIDE + lane] <= _CONVERGED:
                end -= 1
            ends[lane] = end
            if end > 0:
                square = squares[end * WIDE + lane]
                corner = diagonal[end * WIDE + lane]
                half = 0.5 * (diagonal[(end - 1) * WIDE + lane] - corner)
                root = math.copysign(math.sqrt(half * half + square), half)
                shifts[lane] = corner - square / (half + root)  # Wilkinson's shift.
                last = max(last, end)
        if last == 0:
            return True
        _sweep(diagonal, squares, shifts, last)
    return False


@compiled
def _normalise(matrices: Array, scales: Array, size: int, isolated_energy: float) -> None:
    """Turn packed adjacencies with an empty diagonal into Hamiltonians."""
    zero = splat(0.0)
    one = splat(1.0)
    for i in range(size):
        row = i * (i + 1) // 2
        degree = zero
        for j in range(i):
            weight = load(matrices, row + j)
            degree = degree + weight
            store(scales, j, load(scales, j) + weight)
        store(scales, i, degree)
    for i in range(size):
        row = i * (i + 1) // 2
        degree = load(scales, i)
        scale = if_greater(degree, zero, one / sqrt(degree), zero)
        store(scales, i, scale)
        for j in range(i):
            store(matrices, row + j, load(matrices, row + j) * (zero - scale) * load(scales, j))
        store(matrices, row + i, if_greater(degree, zero, one, splat(isolated_energy)))


@compiled
def _unite(union: Array, left: Array, right: Array) -> None:
    """Keep the larger weight of each edge."""
    for entry in range(len(left)):
        union[entry] = max(left[entry], right[entry])


@compiled
def _interleave(matrices: Array, unions: Array) -> None:
    """Put each row of ``unions`` into its own lane."""
    for entry in range(unions.shape[1]):
        for lane in range(NATIVE):
            matrices[entry * NATIVE + lane] = unions[lane, entry]


@compiled
def _hamiltonians(
    left: Array, right: Array, pairs: Array, add: bool, isolated_energy: float, size: int, matrices: Array
) -> None:
    """Fill the lanes with those of the first pairs' unions. Lanes without a pair repeat the last."""
    unions = np.empty((NATIVE, left.shape[1]), left.dtype)
    for lane in range(NATIVE):
        first, second = pairs[min(lane, len(pairs) - 1)]
        if add:  # The Hamiltonian ignores scale, so the sum serves for the mean.
            np.add(left[first], right[second], unions[lane])
        else:
            _unite(unions[lane], left[first], right[second])
    _interleave(matrices, unions)
    _normalise(matrices, aligned(size * NATIVE), size, isolated_energy)


@compiled
def _count_groups(n_pairs: int) -> int:
    return min(GROUPS, (n_pairs + NATIVE - 1) // NATIVE)


@compiled
def _finish(diagonal: Array, squares: Array, spectra: Array) -> bool:
    """Write the eigenvalues of tridiagonal lanes to the first spectra, and empty the lanes."""
    size = spectra.shape[1]
    converged = _diagonalise(diagonal, squares, aligned(WIDE), size)
    for lane in range(min(WIDE, len(spectra))):
        for i in range(size):
            spectra[lane, i] = diagonal[i * WIDE + lane]
    diagonal[:] = 0.0
    squares[:] = 0.0
    return converged


@compiled
def solve_small(
    left: Array, right: Array, pairs: Array, add: bool, isolated_energy: float, spectra: Array
) -> bool:
    """Write the unsorted spectrum of each pair's union. False means no convergence."""
    count, size = spectra.shape
    matrices = aligned(left.shape[1] * NATIVE)
    work = aligned(4 * size * NATIVE)
    diagonal = aligned(size * WIDE)
    squares = aligned(size * WIDE)
    for start in range(0, count, WIDE):
        for group in range(_count_groups(count - start)):
            _hamiltonians(left, right, pairs[start + group * NATIVE :], add, isolated_energy, size, matrices)
            _tridiagonalise(matrices, work, size, diagonal, squares, group)
        if not _finish(diagonal, squares, spectra[start:]):
            return False
    return True


@compiled
def solve_large(
    left: Array, right: Array, pairs: Array, add: bool, isolated_energy: float, spectra: Array
) -> bool:
    """``solve_small`` by way of a band. It stands apart, so that only those who need it compile it."""
    count, size = spectra.shape
    matrices = aligned(left.shape[1] * NATIVE)
    blocks = block_space(size)
    diagonal = aligned(size * WIDE)
    squares = aligned(size * WIDE)
    for start in range(0, count, WIDE):
        band = band_space(size)
        for group in range(_count_groups(count - start)):
            _hamiltonians(left, right, pairs[start + group * NATIVE :], add, isolated_energy, size, matrices)
            make_band(matrices, size, blocks, band, group)
        narrow_band(band, size, diagonal, squares)
        if not _finish(diagonal, squares, spectra[start:]):
            return False
    return True
