"""Reads lists whose rows name two levels: edges of a graph, and row-column-value triplets."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from varprior.errors import VarpriorError
from varprior.files.cells import MISSING_TEXT, Coder
from varprior.files.grids import Grid, is_number
from varprior.files.square import check_size, levels_named, numbers
from varprior.model.matching import natural_order, whole_number
from varprior.model.sources import Graph, LabelledMatrix, Levels
from varprior.numeric import Array, Indices
from varprior.progress import checkpoint

_VALUE_NAMES = ("value", "val", "x", "weight", "weights", "w", "cov", "covariance", "kinship", "coefficient")


def numbered(names: Sequence[str], place: str) -> tuple[Levels, Indices]:
    """The levels that distinct names stand for, in their own order, and each name's level."""
    check_size(len(names), place)
    whole = list(map(whole_number, names))
    order = natural_order(names)
    tidy = [
        name if number is None or "e" not in name else str(number) for name, number in zip(names, whole, strict=True)
    ]
    return levels_named([tidy[i] for i in order], place), np.argsort(order)


def _columns(names: list[str], needs_value: bool) -> list[int] | None:
    """Of the two levels and of any value, where a header shows them to be other than simply in that order."""
    value = next((i for i, name in enumerate(names) if name.lower() in _VALUE_NAMES), None)
    if value is None or len(names) < 3:
        return [0, 1] if len(names) > 2 and not needs_value else None
    return [*[i for i in range(len(names)) if i != value][:2], value]


def _read(grid: Grid, header: bool, needs_value: bool) -> tuple[Levels, Indices, Indices, Array]:
    shape = "a row, a column and a value" if needs_value else "two regions"
    (names, rows), coder, values = grid.listed(header), Coder(), []
    columns = _columns(names, needs_value)
    ends: list[int] = []
    for row, (line, whole) in enumerate(rows):
        if row % 20_000 == 0:
            checkpoint(f"Reading row {row:,}")
        cells = whole if columns is None else [whole[i] for i in columns if i < len(whole)]
        lone = len(cells) < 2 or cells[1] in MISSING_TEXT  # which in a graph is a region with no neighbours
        if not 0 < len(cells) <= 3 or cells[0] in MISSING_TEXT or (needs_value and (lone or len(cells) < 3)):
            raise VarpriorError(grid.at(line), f"It does not read as {shape}.", "Correct the row, or remove it.")
        ends += coder[cells[0]], coder[cells[0 if lone else 1]]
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
    header = not any(map(is_number, grid.head[0][-3:]))
    levels, rows, columns, values = _read(grid, header, needs_value=True)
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
    levels, sources, targets, weights = _read(grid, _has_edge_header(grid), needs_value=False)
    linked = weights != 0
    return Graph(levels, sources[linked], targets[linked], weights[linked], is_edge_list=True)


def _has_edge_header(grid: Grid) -> bool:
    """A first row whose names occur nowhere else, and that either reads as a header or stands over numbers."""
    first, rest = grid.head[0], grid.head[1:]
    if not first[0] or (len(first) > 2 and not is_number(first[2])):
        return True
    if any(map(is_number, first)) or _mentions((cells for _, cells in grid.listed(True)[1]), set(first)):
        return False
    words = "".join(first).lower()
    names_a_role = any(word in words for word in ("from", "source", "node", "neighb", "region", "area", "id", "v1"))
    return names_a_role or words in ("ij", "ab") or all(is_number(cell) for cells in rest for cell in cells)


def _mentions(rows: Iterable[list[str]], names: set[str]) -> bool:
    return any(not names.isdisjoint(cells) for cells in rows)
