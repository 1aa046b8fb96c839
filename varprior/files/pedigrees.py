"""Pedigrees: an individual and its two parents on each row, in any order of rows."""

import numpy as np

from varprior.errors import VarpriorError
from varprior.files.cells import MISSING_TEXT
from varprior.files.footers import reads_as_remark
from varprior.files.grids import Grid, is_number
from varprior.files.pedigree_columns import (
    UNKNOWN,
    check_contents,
    first_columns,
    has_header,
    named_columns,
    names_roles,
)
from varprior.files.sheets import Sheet
from varprior.model.matching import loosely, whole_number
from varprior.model.sources import MAX_PEDIGREE, Levels, Pedigree
from varprior.progress import checkpoint


def from_sheet(sheet: Sheet, chosen: str | None) -> Pedigree:
    grid = Grid(sheet, names_roles)
    _restore_founders(grid)
    names, rows = grid.listed(has_header(grid))
    columns = named_columns(names) if chosen is None else None
    is_guess = columns is None and chosen is None
    columns = columns or first_columns(names, grid, chosen)
    listed: dict[str, tuple[str, str]] = {}
    bare_line, has_codes = 0, False
    for line, cells in rows:
        if len(listed) % 20_000 == 0:
            checkpoint(f"Reading individual {len(listed):,}")
        if len(listed) == MAX_PEDIGREE:
            raise VarpriorError(grid.place, f"It has more than the limit of {MAX_PEDIGREE:,} individuals.", "Prune it.")
        individual, dam, sire = (_tidy(cells[i]) if i < len(cells) else "" for i in columns)
        if individual in MISSING_TEXT:
            raise VarpriorError(grid.at(line), "It names no individual.", "Fill it in, or remove the row.")
        if reads_as_remark(individual):
            cause = f"It has {'one cell' if len(cells) == 1 else 'an id'} that reads as a remark: '{individual:.60}'."
            raise VarpriorError(grid.at(line), cause, "Remove the row.")
        if len(cells) == 1:
            bare_line = line
        elif (dam and dam in UNKNOWN) and (sire and sire in UNKNOWN):
            has_codes = True
        if listed.setdefault(individual, (dam, sire)) != (dam, sire):
            raise VarpriorError(grid.at(line), f"{individual} is listed again with other parents.", "Keep one row.")
    if bare_line and has_codes:
        cause = "It has one cell, where other founders have a code for each parent. It may be a remark."
        raise VarpriorError(grid.at(bare_line), cause, "Remove the row, or give it both parents.")
    if "0" in listed and any("0" in parents for parents in listed.values()):
        cause = "0 is both an individual and, by custom, the code for an unknown parent."
        raise VarpriorError(grid.place, cause, "Give that individual another id.")
    if len(listed) < 2:
        raise VarpriorError(grid.place, "It lists fewer than two individuals.", "Check that it is the right file.")
    if is_guess:
        check_contents(listed, names, grid)
    own = sorted(listed)
    strangers = sorted({parent for parents in listed.values() for parent in parents} - listed.keys() - UNKNOWN)
    respelled = loosely(strangers, own) if strangers else {}
    added = [parent for parent in strangers if parent not in respelled]
    labels = (*own, *added)
    position = {label: i for i, label in enumerate(labels) if label not in UNKNOWN} | respelled
    parents = [[position.get(parent, -1) for parent in listed.get(label, ("", ""))] for label in labels]
    return Pedigree(Levels(len(labels), labels), np.array(parents, dtype=np.intp), len(added))


def _tidy(cell: str) -> str:
    """A column of parents with gaps is often written as decimals, where the column of ids is not."""
    if cell.endswith((".0", ",0")) and cell[:-2].isdigit():
        return cell[:-2]
    return str(whole_number(cell) or cell) if "e+" in cell else cell


def _restore_founders(grid: Grid) -> None:
    """With no header above them, founders whose parents are blank look like titles."""
    if not grid.titles or names_roles(grid.head[0]):
        return
    rows = [cells for _, cells in grid.rows()]
    parents = {_tidy(cell) for cells in rows for cell in cells[1:3] if cell}
    certain = [i for i, cells in enumerate(grid.titles) if cells[0] in parents]
    if not certain and has_header(grid):
        return
    widths = [len(cells) for _, cells in grid.sheet.sample]
    first = certain[0] if certain else len(grid.titles)
    # One with no offspring is told from a title by being written like the other rows.
    has_codes = any(len(cells) > 2 and all(cell and cell in UNKNOWN for cell in cells[1:3]) for cells in rows)
    ids = parents.union(cells[0] for cells in rows if cells)
    spaces, are_numbers = max(each.count(" ") for each in ids), all(map(is_number, ids - UNKNOWN))
    narrowest = min(widths[first:])
    while first and not has_codes and not are_numbers:
        label = grid.titles[first - 1][0]
        if not label or label.startswith(("#", "%")) or label.count(" ") > spaces or widths[first - 1] < narrowest:
            break
        first -= 1
    grid.start_at(first)
