"""Neighbourhood graphs, from files and from objects."""

import itertools
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from varprior.errors import VarpriorError
from varprior.files import matrices
from varprior.files.cells import as_text
from varprior.files.grids import FrameSheet, Grid, is_number
from varprior.files.pairs import numbered, read_edges
from varprior.files.r_objects import RMatrix, RNeighbours
from varprior.files.sheets import TextSheet
from varprior.files.square import check_size, read_square, require_distinct
from varprior.files.tables import is_frame
from varprior.model.sources import Graph, LabelledMatrix

_TOKEN = re.compile(r'"([^"]*)"|([^\s,;|"]+)')
_MOST_TITLES = 5
_COUNT = re.compile(r"[0-9]{1,9}")


def from_text(sheet: TextSheet, chosen: str | None) -> Graph:
    """INLA's and GAL's files start with the number of regions; GAL may put it second, after a 0."""
    every = ((number, _tokens(line)) for number, line in enumerate(sheet.lines(), 1) if not line.startswith("#"))
    lines = (line for line in every if line[1])
    header = next((tokens for _, tokens in itertools.islice(lines, _MOST_TITLES) if _COUNT.fullmatch(tokens[0])), [])
    is_gal = len(header) > 2 and header[0] == "0" and _COUNT.fullmatch(header[1]) and not is_number(header[2])
    starts_so = is_gal or (len(header) == 1 and int(header[0]) > 1)
    if header and (chosen == "neighbours" or (starts_so and chosen is None)):
        return _from_records(int(header[header[0] == "0" and len(header) > 1]), lines, sheet.place)
    return from_grid(Grid(sheet), chosen)


def _tokens(line: str) -> list[str]:
    return [quoted or bare for quoted, bare in _TOKEN.findall(line)]


def _from_records(size: int, lines: Iterable[tuple[int, list[str]]], place: str) -> Graph:
    """Each record is a region, a count and that many neighbours, however it is broken into lines."""
    check_size(size, place)
    tokens = ((number, token) for number, line in lines for token in line)
    regions: list[tuple[str, list[str]]] = []
    for line, region in tokens:
        count = next(tokens, (line, ""))[1]
        neighbours = [token for _, token in itertools.islice(tokens, int(count) if _COUNT.fullmatch(count) else 0)]
        if not _COUNT.fullmatch(count) or len(neighbours) < int(count) or len(regions) == size:
            cause = (
                f"Record {len(regions) + 1:,} of {size:,} does not read as a region, a count and that many neighbours."
            )
            raise VarpriorError(
                f"{place}, line {line}", cause, 'Check the counts there, or add format = "edges" if it is an edge list.'
            )
        regions.append((region, neighbours))
    if len(regions) < size:
        raise VarpriorError(place, f"It announces {size:,} regions but lists {len(regions):,}.", "Complete it.")
    return _from_lists(regions, place)


def _from_lists(regions: list[tuple[str, list[str]]], place: str) -> Graph:
    names = [name for name, _ in regions]
    require_distinct(names, place)
    levels, position = numbered(names, place)
    level = dict(zip(names, position.tolist(), strict=True))
    for name, neighbours in regions:
        if (stranger := next((other for other in neighbours if other not in level), None)) is not None:
            cause = f"{name} lists {stranger} as a neighbour, but there is no such region."
            raise VarpriorError(place, cause, "Correct that record.")
    sources = np.repeat(position, [len(neighbours) for _, neighbours in regions])
    return Graph(levels, sources, np.array([level[n] for _, each in regions for n in each], dtype=np.intp))


def from_grid(grid: Grid, chosen: str | None) -> Graph:
    def square() -> Graph:
        matrix = read_square(grid)
        if not chosen and len(grid.head) <= 5 and np.nanmax(np.abs(matrix.values), initial=0) > 1:
            raise VarpriorError(grid.place, "It is not a table of 0 and 1.", 'Add format = "matrix" if it is one.')
        return from_matrix(matrix)

    readers = {"edges": lambda: read_edges(grid), "matrix": square}
    return matrices.either(matrices.plausible(readers, grid, "edges", chosen), chosen, grid.place)


def from_matrix(matrix: LabelledMatrix) -> Graph:
    values = matrix.values
    links = sparse.coo_array(values if sparse.issparse(values) else np.nan_to_num(values))
    links.eliminate_zeros()
    sources, targets, weights = links.row.astype(np.intp), links.col.astype(np.intp), links.data
    if (sources <= targets).all() or (sources >= targets).all():  # one triangle
        sources, targets, weights = np.append(sources, targets), np.append(targets, sources), np.tile(weights, 2)
    return Graph(matrix.levels, sources, targets, weights)


def is_graph(value: object) -> bool:
    return isinstance(value, RNeighbours | RMatrix) or is_frame(value)


def from_object(value: Any, place: str, chosen: str | None) -> Graph:
    if isinstance(value, RNeighbours):
        ids = value.ids or [str(i + 1) for i in range(len(value.lists))]
        lists = [[ids[n - 1] if 0 < n <= len(ids) else str(n) for n in map(int, each) if n] for each in value.lists]
        return _from_lists(list(zip(ids, lists, strict=False)), place)
    neighbours = getattr(value, "adj", value)  # as a networkx graph holds them
    if (
        isinstance(neighbours, Mapping)
        and not sparse.issparse(value)
        and all(isinstance(n, Iterable) for n in neighbours.values())
    ):
        return _from_lists([(as_text(name), list(map(as_text, each))) for name, each in neighbours.items()], place)
    if is_frame(value) and (value.shape[0] != value.shape[1] or chosen == "edges"):
        return from_grid(Grid(FrameSheet(value, place)), chosen)
    return from_matrix(matrices.from_object(value, place, "matrix"))
