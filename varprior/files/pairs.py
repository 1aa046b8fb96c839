"""Reads lists whose rows name two levels: edges of a graph, and row-column-value triplets."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from varprior.errors import VarpriorError
from varprior.files.cells import MISSING_TEXT, Coder
from varprior.files.grids import Grid, is_number
from varprior.files.square import check_size, levels_named, numbers
from varprior.model.matching import whole_number
from varprior.model.sources import Graph, LabelledMatrix, Levels
from varprior.numeric import Array, Indices
from varprior.progress import checkpoint


def numbered(names: Sequence[str], place: str) -> tuple[Levels, Indices]:
    """The levels that distinct names stand for, in their own order, and each name's level."""
    check_size(len(names), place)
    whole = list(map(whole_number, names))
    order = sorted(range(len(names)), key=lambda i: (whole[i] is None, whole[i] or 0, names[i]))
    tidy = [
        name if number is None or "e" not in name else str(number) for name, number in zip(names, whole, strict=True)
    ]
    return levels_named([tidy[i] for i in order], place), np.argsort(order)


def _read(grid: Grid, header: bool, widths: tuple[int, ...], shape: str) -> tuple[Levels, Indices, Indices, Array]:
    coder, values = Coder(), []
    ends: list[int] = []
    for row, (line, cells) in enumerate(grid.listed(header)[1]):
        if row % 20_000 == 0:
            checkpoint(f"Reading row {row:,}")
        if len(cells) not in widths or cells[0] in MISSING_TEXT:
            raise VarpriorError(grid.at(line), f"It has {len(cells)} cells.", f"Give each row {shape}.")
        other = cells[1] if len(cells) > 1 and cells[1] not in MISSING_TEXT else cells[0]
        ends += coder[cells[0]], coder[other]
        values.append(_value(cells[2], grid, line) if len(cells) == 3 else 1.0)
    if len(coder) < 2:
        raise VarpriorError(grid.place, "It names fewer than two levels.", f"Give each row {shape}.")
    levels, position = numbered(list(map(str, coder)), grid.place)
    return levels, position[ends[::2]], position[ends[1::2]], np.array(values)


def _value(cell: str, grid: Grid, line: int) -> float:
    try:
        return float(cell)
    except ValueError:
        return float(numbers([cell], grid, line)[0])


def read_triplets(grid: Grid) -> LabelledMatrix:
    header = not is_number(grid.head[0][-1])
    levels, rows, columns, values = _read(grid, header, (3,), "a row, a column and a value")
    places, first, which = np.unique(rows * levels.size + columns, return_index=True, return_inverse=True)
    if (clash := (values[first][which] != values) & ~np.isnan(values)).any():
        pair = " and ".join(levels.name(int(ends[clash.argmax()])) for ends in (rows, columns))
        raise VarpriorError(grid.place, f"It gives two values for {pair}.", "Keep one.")
    rows, columns, values = rows[first], columns[first], values[first]
    if (bare := np.setdiff1d(np.arange(levels.size), rows[rows == columns])).size:
        cause = f"Read as row, column and value, it has no diagonal entry for {levels.name(int(bare[0]))}."
        raise VarpriorError(grid.place, cause, "Add that entry.")
    # A pair that is listed once holds for both its orders, whichever triangle it is in.
    once = ~np.isin(columns * levels.size + rows, places)
    rows, columns = np.append(rows, columns[once]), np.append(columns, rows[once])
    return LabelledMatrix(levels, sparse.csr_array((np.append(values, values[once]), (rows, columns))))


def read_edges(grid: Grid) -> Graph:
    levels, sources, targets, weights = _read(grid, _has_edge_header(grid), (1, 2, 3), "two regions")
    linked = weights != 0
    return Graph(levels, sources[linked], targets[linked], weights[linked], is_edge_list=True)


def _has_edge_header(grid: Grid) -> bool:
    """A first row whose names occur nowhere else, and that either reads as a header or stands over numbers."""
    first, rest = grid.head[0], grid.head[1:]
    if not first[0] or (len(first) == 3 and not is_number(first[2])):
        return True
    if any(map(is_number, first)) or _mentions((cells for _, cells in grid.listed(True)[1]), set(first)):
        return False
    words = "".join(first).lower()
    names_a_role = any(word in words for word in ("from", "source", "node", "neighb", "region", "area", "id", "v1"))
    return names_a_role or words in ("ij", "ab") or all(is_number(cell) for cells in rest for cell in cells)


def _mentions(rows: Iterable[list[str]], names: set[str]) -> bool:
    return any(not names.isdisjoint(cells) for cells in rows)
