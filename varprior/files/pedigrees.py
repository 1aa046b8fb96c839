"""Pedigrees: an individual and its two parents on each row, in any order of rows."""

import re
from collections.abc import Set

import numpy as np

from varprior.errors import AmbiguityError, VarpriorError
from varprior.files.cells import MISSING_TEXT
from varprior.files.footers import reads_as_remark
from varprior.files.grids import Grid, is_number
from varprior.files.sheets import Sheet
from varprior.model.matching import loosely
from varprior.model.sources import MAX_PEDIGREE, Levels, Pedigree
from varprior.progress import checkpoint
from varprior.wording import listing

_UNKNOWN = MISSING_TEXT | {"0", "0.0", "*", "-", "-1", "-9", "-998", "-999", "?", "unknown", "Unknown", "UNKNOWN"}
_ROLES = {
    "individual": (
        "id",
        "iid",
        "animal",
        "individual",
        "ind",
        "indiv",
        "progeny",
        "offspring",
        "self",
        "label",
        "line",
    ),
    "dam": ("dam", "mother", "mum", "mom", "mat", "mid", "female", "parent1", "par1", "p1"),
    "sire": ("sire", "father", "dad", "pat", "pid", "male", "parent2", "par2", "p2"),
}
_NOT_A_PARENT = re.compile(
    r"sex|gender|born|birth.*|.*year|yob|dob|.*date|age|gen|generation|cohort|[mp]g[sd](id)?|.*grand.*|dam.?sire"
    r"|breed|herd|flock|fam|family|fid|group|weight"
)
_FEWEST_TO_JUDGE = 10
_ID_FIRST = {'"id-first"': "The first three are the individual and its parents"}


def from_sheet(sheet: Sheet, chosen: str | None) -> Pedigree:
    grid = Grid(sheet, _names_roles)
    _restore_founders(grid)
    names, rows = grid.listed(_has_header(grid))
    columns = _named_columns(names) if chosen is None else None
    is_guess = columns is None and chosen is None
    columns = columns or _first_columns(names, grid, chosen)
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
        elif (dam and dam in _UNKNOWN) and (sire and sire in _UNKNOWN):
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
        _check_contents(listed, names, grid)
    own = sorted(listed)
    strangers = sorted({parent for parents in listed.values() for parent in parents} - listed.keys() - _UNKNOWN)
    respelled = loosely(strangers, own) if strangers else {}
    added = [parent for parent in strangers if parent not in respelled]
    labels = (*own, *added)
    position = {label: i for i, label in enumerate(labels) if label not in _UNKNOWN} | respelled
    parents = [[position.get(parent, -1) for parent in listed.get(label, ("", ""))] for label in labels]
    return Pedigree(Levels(len(labels), labels), np.array(parents, dtype=np.intp), len(added))


def _tidy(cell: str) -> str:
    """A column of parents with gaps is often written as decimals, where the column of ids is not."""
    if cell.endswith((".0", ",0")) and cell[:-2].isdigit():
        return cell[:-2]
    return str(int(float(cell))) if re.fullmatch(r"[1-9]e\+[01][0-9]", cell) else cell


def _restore_founders(grid: Grid) -> None:
    """With no header above them, founders whose parents are blank look like titles."""
    if not grid.titles or _names_roles(grid.head[0]):
        return
    rows = [cells for _, cells in grid.rows()]
    parents = {_tidy(cell) for cells in rows for cell in cells[1:3] if cell}
    certain = [i for i, cells in enumerate(grid.titles) if cells[0] in parents]
    if not certain and _has_header(grid):
        return
    widths = [len(cells) for _, cells in grid.sheet.sample]
    first = certain[0] if certain else len(grid.titles)
    # One with no offspring is told from a title by being written like the other rows.
    has_codes = any(len(cells) > 2 and all(cell and cell in _UNKNOWN for cell in cells[1:3]) for cells in rows)
    ids = parents.union(cells[0] for cells in rows if cells)
    spaces, are_numbers = max(each.count(" ") for each in ids), all(map(is_number, ids - _UNKNOWN))
    narrowest = min(widths[first:])
    while first and not has_codes and not are_numbers:
        label = grid.titles[first - 1][0]
        if not label or label.startswith(("#", "%")) or label.count(" ") > spaces or widths[first - 1] < narrowest:
            break
        first -= 1
    grid.start_at(first)


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def _role(name: str) -> str | None:
    word = _plain(name)
    stems = (word, word.removesuffix("id"), word.removeprefix("id"))
    return next((role for stem in stems for role, words in _ROLES.items() if stem in words), None)


def _names_roles(cells: list[str]) -> bool:
    """P1 and P2 may well be individuals, so they alone do not make a header."""
    roles = {_role(cell) for cell in cells if cell.lower() not in ("p1", "p2")}
    return len(roles - {None}) > 1 and _UNKNOWN.isdisjoint(filter(None, cells))


def _has_header(grid: Grid) -> bool:
    first = grid.head[0]
    if not first[0] or _names_roles(first):
        return True
    if len(first) < 3 or any(cell in _UNKNOWN or is_number(cell) for cell in first[:3]):
        return False
    return all(set(first[:3]).isdisjoint(cells) for _, cells in grid.listed(True)[1])


def _named_columns(names: list[str]) -> list[int] | None:
    """Of the individual and its parents. Which parent is which makes no difference to the relationships."""
    roles = list(map(_role, names))
    if not roles.count("dam") == 1 == roles.count("sire"):
        return None
    parents = [roles.index("dam"), roles.index("sire")]
    others = [i for i in range(len(names)) if i not in parents]
    individuals = others if len(others) == 1 else [i for i in others if roles[i] == "individual"]
    return [*individuals, *parents] if len(individuals) == 1 else None


def _first_columns(names: list[str], grid: Grid, chosen: str | None) -> list[int]:
    """The second and third columns are about to be read as parents, which the header may contradict."""
    width = len(names) or max(len(cells) for _, cells in grid.rows())
    if width < 3:
        raise VarpriorError(grid.place, "It has fewer than three columns.", "Give the columns id, dam and sire.")
    if width > 3 and chosen is None:
        cause = f"It has {width} columns, and no header that names id, dam and sire."
        raise AmbiguityError(grid.place, cause, "format", _ID_FIRST)
    for name in names[1:3]:
        if _NOT_A_PARENT.fullmatch(_plain(name)):
            remedy = "Give the columns id, dam and sire. If one parent is never known, fill its column with 0."
            raise VarpriorError(grid.place, f"Its column '{name}' does not hold a parent.", remedy)
    roles = list(map(_role, names))
    if chosen is None and ("dam" in roles or "sire" in roles or "individual" in roles[1:]):
        name = next((names[i] for i in (2, 1) if roles[i] not in ("dam", "sire")), names[2])
        cause = f"Its column '{name}' would be read as a parent, but the header does not name dam and sire."
        raise AmbiguityError(grid.place, cause, "format", _ID_FIRST)
    return [0, 1, 2]


def _check_contents(listed: dict[str, tuple[str, str]], names: list[str], grid: Grid) -> None:
    """With no header, or one in another language, only its cells can show that a column holds no parents."""
    columns = [{each: pair[i] for each, pair in listed.items() if pair[i] not in _UNKNOWN} for i in (0, 1)]
    for i in (1, 0):
        if doubt := _doubt(columns[i], columns[1 - i], listed.keys()):
            column = f"'{names[i + 1]}'" if names else i + 2
            cause = f"Its column {column} would be read as a parent, but {doubt}, and no header names dam and sire."
            raise AmbiguityError(grid.place, cause, "format", _ID_FIRST)


def _doubt(column: dict[str, str], other: dict[str, str], ids: Set[str]) -> str | None:
    """Each column maps an individual to its cell, unless that is unknown."""
    values, others = set(column.values()), set(other.values())
    own = values & ids or loosely(sorted(values), sorted(ids)).keys() if values else values
    if values and not own:
        return f"none of its values ({listing(sorted(values), 3)}) has a row"
    if len(ids) < _FEWEST_TO_JUDGE or not values:
        return None
    if len(column) == len(ids) > len(other):
        return "it is filled in even for the founders"
    if 2 * len(own) < len(values) and others and others <= ids:
        return "most of its values have no row"
    if values == set(map(str, range(1, len(values) + 1))) and 3 * len(values) <= len(ids):
        steps = [int(column.get(child, 0)) - int(column.get(parent, 0)) for child, parent in other.items()]
        if steps.count(1) > 0.8 * len(steps) or len(column.keys() ^ other.keys()) > 0.2 * len(ids):
            return f"its values ({listing(sorted(values, key=int), 3)}) could be codes for sex, generation or group"
    return None
