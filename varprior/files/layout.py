"""Finds the table in a text file: its separator and its header, below any title."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from varprior.files.cells import MISSING_TEXT, decimal_marks

if TYPE_CHECKING:
    from _csv import Reader

# In order of preference: a comma or a space inside a cell is likelier than a tab or a semicolon.
SEPARATORS = ("\t", ";", "|", ",", " ")
_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 2**20
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*$')


@dataclass(frozen=True)
class Layout:
    """`skip` counts the records up to and including the header. `sample` holds the first rows."""

    separator: str
    skip: int
    names: list[str]
    sample: list[list[str]]

    @property
    def decimal_mark(self) -> str | None:
        marks = (decimal_marks(cell) for row in self.sample for cell in row)
        shown = {mark for found in marks if len(found) == 1 for mark in found}
        if len(shown) == 1:
            return shown.pop()
        return "." if self.separator == "," and not shown else None


def records(text: str, separator: str) -> "Reader":
    lines: Iterator[str] = io.StringIO(text, newline="")
    if separator == " ":
        lines = (line.strip(" \r\n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def find_layout(text: str) -> Layout | None:
    """None if there is no table at all."""
    head = text[:_SAMPLE_CHARACTERS]
    hint = _EXCEL_HINT.match(head.partition("\n")[0])
    samples = {separator: _sample(head, separator) for separator in (hint.groups() if hint else SEPARATORS)}
    scores = {separator: _regularity(rows) for separator, rows in samples.items()}
    best = max(scores.values())
    separator = next(s for s, score in scores.items() if score >= 0.75 * best) if best > 0.5 or hint else ","
    rows = samples[separator][1 if hint else 0 :]
    if not rows:
        return None
    width = _usual_width([cells for _, cells in rows])
    position = next((i for i in range(len(rows)) if _is_header([c for _, c in rows[i:]], width)), 0)
    index, names = rows[position]
    body = [cells for _, cells in rows[position + 1 :]]
    if _has_unnamed_row_names(names, body):
        names = ["", *names]
    return Layout(separator, index + 1, names, body)


def _sample(head: str, separator: str) -> list[tuple[int, list[str]]]:
    rows = []
    try:
        for index, cells in enumerate(records(head, separator)):
            if any(tidy := [cell.strip() for cell in cells]):
                rows.append((index, tidy))
            if len(rows) == _SAMPLE_ROWS:
                break
    except csv.Error:  # reading in full reports it, with its line
        pass
    return rows


def _regularity(rows: list[tuple[int, list[str]]]) -> float:
    """The fraction of rows that split into several cells, where most of them split alike."""
    widths = [len(cells) for _, cells in rows if len(cells) > 1]
    if not widths:
        return 0.0
    usual = Counter(widths).most_common(1)[0][1]
    below_title = list(itertools.dropwhile(lambda row: len(row[1]) == 1, rows))
    # Under a lone header, a column of decimal commas splits evenly too.
    if len(below_title) < len(rows) and all(cell.lstrip("-").isdigit() for cell in below_title[0][1]):
        return 0.0
    return (len(widths) + usual) / 2 / max(len(below_title), len(rows) / 1.5)


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _usual_width(rows: list[list[str]]) -> int:
    counts = sorted(map(_filled, rows))
    return counts[3 * len(counts) // 4]


def _has_numbers(cells: list[str]) -> bool:
    return any(cell not in MISSING_TEXT and decimal_marks(cell) for cell in cells)


def _is_header(rows: list[list[str]], width: int) -> bool:
    """Whether the first of `rows` is the header and not a title, given that no earlier row was."""
    first = rows[0]
    if len(rows) > 2 and _filled(first) < width == _filled(rows[1]):
        next_is_header = not _has_numbers(rows[1]) and not MISSING_TEXT.intersection(filter(None, rows[1]))
        if next_is_header and all(map(_has_numbers, rows[2:7])):
            return False
    if first[0].startswith("#") and len(first) != len(rows[-1]):
        return False
    return 2 * _filled(first) > width or (width == 2 and len(first) == 2 and not first[0])


def _has_unnamed_row_names(names: list[str], body: list[list[str]]) -> bool:
    """R's write.table leaves the row names out of the header."""
    one_longer = bool(body) and all(len(cells) == len(names) + 1 for cells in body)
    return one_longer and any(cells[-1] for cells in body) and len({cells[0] for cells in body}) == len(body)
