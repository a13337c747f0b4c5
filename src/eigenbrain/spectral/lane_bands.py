"""Large symmetric matrices made tridiagonal in two stages, one matrix in each vector lane.

A Householder step reads and writes the whole matrix, which then sets the pace once it outgrows the cache.
Steps that stop three places from the diagonal can share one pass, three at a time. Rotations then chase the
band's two outer diagonals away.

A band has ``DEPTH`` vectors for each row ``i``: the entries ``(i, i)``, ``(i, i - 1)`` and so on.
"""

from typing import Any

from eigenbrain.arrays import Array
from eigenbrain.compiled import compiled
from eigenbrain.spectral.lane_blocks import (
    AREA,
    SIDE,
    less_outer,
    load_block,
    plus_inner,
    plus_product,
    prefetch_block,
    store_block,
)
from eigenbrain.spectral.lanes import (
    GROUPS,
    NATIVE,
    NEGLIGIBLE,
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

#: The diagonal, three below it, and room for the bulge that a rotation makes.
DEPTH = SIDE + 2
#: A tile of this many columns and rows of blocks, with its panels, stays in the nearest cache.
_STRIP = 32 // NATIVE
_ROWS = 4


@compiled
def count_blocks(size: int) -> int:
    """How many blocks span a matrix. The last is padded with zeros."""
    return (size + SIDE - 1) // SIDE


@compiled
def _place(i: int, j: int, n_blocks: int) -> int:
    """Where a block of the lower triangle is kept: strip by strip, in the order in which passes read them."""
    strip = j // _STRIP
    n_rows_before = strip * n_blocks - _STRIP * strip * (strip + 1) // 2
    return (n_rows_before + i) * _STRIP + j % _STRIP


@compiled
def block_space(size: int) -> Array:
    """Room for one group of matrices as blocks, and for the row that a pass asks for beyond its end."""
    n_blocks = count_blocks(size)
    return aligned(_place(n_blocks + 2, n_blocks - 1, n_blocks) * AREA * NATIVE)


@compiled
def band_space(size: int) -> Array:
    """Room for the bands of every group."""
    return aligned(count_blocks(size) * SIDE * DEPTH * WIDE)


@compiled
def _to_blocks(matrices: Array, size: int, blocks: Array) -> None:
    """Packed triangles as blocks. Those on the diagonal are whole."""
    n_blocks = count_blocks(size)
    for block_row in range(n_blocks):
        for block_column in range(block_row + 1):
            first = _place(block_row, block_column, n_blocks) * AREA
            for entry in range(AREA):
                i = block_row * SIDE + entry // SIDE
                j = block_column * SIDE + entry % SIDE
                low = max(i, j)
                value = splat(0.0)
                if low < size:
                    value = load(matrices, low * (low + 1) // 2 + min(i, j))
                store(blocks, first + entry, value)


@compiled
def _reflect_rows(v: Array, taus: Array, count: int, band: Array, group: int) -> None:
    """Turn the three rows below a leading block, held as columns, into the reflectors that band them."""
    zero = splat(0.0)
    for column in range(SIDE - 1, -1, -1):
        pivot = count - SIDE + column
        square = zero
        with_first = zero
        with_second = zero
        for j in range(pivot + 1):
            entry = load(v, j * SIDE + column)
            square = square + entry * entry
            with_first = with_first + entry * load(v, j * SIDE)
            with_second = with_second + entry * load(v, j * SIDE + 1)
        length, tau = reflection(square, entry)
        store(taus, column, tau)
        store(v, pivot * SIDE + column, zero - length)
        row = count + column
        for j in range(pivot, count):
            store(band, (row * DEPTH + row - j) * GROUPS + group, load(v, j * SIDE + column))
            store(v, j * SIDE + column, zero)
        store(v, pivot * SIDE + column, entry + length)
        for other in range(column):
            factor = tau * ((with_first, with_second)[other] + length * load(v, pivot * SIDE + other))
            for j in range(0, (pivot + 1) * SIDE, SIDE):
                store(v, j + other, load(v, j + other) - factor * load(v, j + column))


@compiled
def _update_and_multiply(
    blocks: Array, u: Array, w: Array, v: Array, p: Array, count: int, n_blocks: int
) -> None:
    """In one pass over the leading blocks: ``A -= U Wᵀ + W Uᵀ``, then ``P += A V``."""
    for start in range(0, count, _STRIP):
        origin = _place(start, start, n_blocks) - start * _STRIP - start
        for top in range(start, count, _ROWS):
            bottom = min(top + _ROWS, count)
            for i in range(top, bottom):
                row = origin + i * _STRIP
                stop = min(start + _STRIP, i + 1)
                for j in range(start, stop):
                    prefetch_block(blocks, row + j + _STRIP)
                    block = less_outer(load_block(blocks, row + j), u, i, w, j)
                    store_block(blocks, row + j, less_outer(block, w, i, u, j))
                sums = load_block(p, i)
                for j in range(start, stop):
                    sums = plus_product(sums, blocks, row + j, v, j)
                store_block(p, i, sums)
            for j in range(start, min(start + _STRIP, bottom - 1)):
                sums = load_block(p, j)
                for i in range(max(top, j + 1), bottom):
                    sums = plus_inner(sums, blocks, origin + i * _STRIP + j, v, i)
                store_block(p, j, sums)


@compiled
def _to_update(p: Array, v: Array, taus: Array, count: int) -> None:
    """Turn ``P = A V`` into the W with which ``A - V Wᵀ - W Vᵀ`` is A after all three reflections.

    Together they are ``I - V T Vᵀ``, so ``W = P T - V Tᵀ Vᵀ P T / 2``.
    """
    small = aligned(2 * AREA * NATIVE)  # T, and a block to work in.
    zeros = load_block(small, 0)
    overlaps = zeros
    for j in range(count):
        overlaps = plus_inner(overlaps, v, j, v, j)
    for column in range(SIDE - 1, -1, -1):
        tau = load(taus, column)
        store(small, column * SIDE + column, tau)
        for row in range(column + 1, SIDE):
            total = splat(0.0)
            for inner in range(column + 1, row + 1):
                total = total - load(small, row * SIDE + inner) * overlaps[inner * SIDE + column]
            store(small, row * SIDE + column, tau * total)
    for j in range(count):
        store_block(p, j, plus_product(zeros, p, j, small, 0))
    sums = zeros
    for j in range(count):
        sums = plus_inner(sums, v, j, p, j)
    store_block(small, 1, sums)
    for entry, value in enumerate(plus_inner(zeros, small, 0, small, 1)):
        store(small, AREA + entry, splat(-0.5) * value)
    for j in range(count):
        store_block(p, j, plus_product(load_block(p, j), v, j, small, 1))


@compiled
def make_band(matrices: Array, size: int, blocks: Array, band: Array, group: int) -> None:
    """Fill one group of lanes of a band that has the eigenvalues of some packed triangles."""
    _to_blocks(matrices, size, blocks)
    n_blocks = count_blocks(size)
    u = aligned(n_blocks * AREA * NATIVE)
    w = aligned(len(u))
    v = aligned(len(u))
    p = aligned(len(u))
    taus = aligned(SIDE * NATIVE)
    for k in range(n_blocks - 1, -1, -1):
        # The previous step's update is still owed; block row k gets it now and gives the next reflectors.
        for j in range(k + 1):
            block = load_block(blocks, _place(k, j, n_blocks))
            block = less_outer(less_outer(block, u, k, w, j), w, k, u, j)
            for entry in range(AREA):
                store(v, j * AREA + entry % SIDE * SIDE + entry // SIDE, block[entry])
        count = k * SIDE
        for i in range(count, count + SIDE):
            for j in range(count, i + 1):
                store(band, (i * DEPTH + i - j) * GROUPS + group, load(v, i * SIDE + j - count))
        if k == 0:
            break
        _reflect_rows(v, taus, count, band, group)
        p[: k * AREA * NATIVE] = 0.0
        _update_and_multiply(blocks, u, w, v, p, k, n_blocks)
        _to_update(p, v, taus, k)
        u, v = v, u
        w, p = p, w


@compiled
def _turn(band: Array, first: int, second: int, cosine: Any, sine: Any) -> None:
    x = load_wide(band, first)
    y = load_wide(band, second)
    store(band, first, cosine * x + sine * y)
    store(band, second, cosine * y - sine * x)


@compiled
def _rotate(band: Array, size: int, i: int, reach: int) -> None:
    """Empty the entry ``(i, i - reach)`` by rotating rows and columns ``i - 1`` and ``i``."""
    upper = (i - 1) * DEPTH
    lower = i * DEPTH
    x = load_wide(band, upper + reach - 1)
    y = load_wide(band, lower + reach)
    square = x * x + y * y
    inverse = splat_wide(1.0) / sqrt(square)
    cosine = if_greater(square, splat_wide(NEGLIGIBLE), x * inverse, splat_wide(1.0))
    sine = if_greater(square, splat_wide(NEGLIGIBLE), y * inverse, splat_wide(0.0))
    for offset in range(2, reach + 1):
        _turn(band, upper + offset - 1, lower + offset, cosine, sine)
    store(band, lower + reach, splat_wide(0.0))
    for offset in range(1, min(SIDE, size - 1 - i) + 1):
        below = (i + offset) * DEPTH + offset
        _turn(band, below + 1, below, cosine, sine)
    first = load_wide(band, upper)
    second = load_wide(band, lower)
    between = load_wide(band, lower + 1)
    tilt = sine * (second - first) + (cosine + cosine) * between
    store(band, upper, first + sine * tilt)
    store(band, lower, second - sine * tilt)
    store(band, lower + 1, cosine * tilt - between)


@compiled
def narrow_band(band: Array, size: int, diagonal: Array, squares: Array) -> None:
    """Make every group's band tridiagonal. ``squares[k]`` is for the entry ``(k, k - 1)``."""
    for column in range(size - 2):
        for reach in range(min(SIDE, size - 1 - column), 1, -1):
            _rotate(band, size, column + reach, reach)
            for i in range(column + reach + SIDE, size, SIDE):
                _rotate(band, size, i, SIDE + 1)
    for i in range(size):
        store(diagonal, i, load_wide(band, i * DEPTH))
        store(squares, i, load_wide(band, i * DEPTH + 1) * load_wide(band, i * DEPTH + 1))
