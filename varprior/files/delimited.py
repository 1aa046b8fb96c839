"""CSV and its relatives. Cells stay text until a number is asked for, so `01` and `1` stay apart."""

import csv
import functools
import hashlib
import itertools
import operator
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from varprior.errors import VarpriorError
from varprior.files.cells import Coder, text_factor
from varprior.files.disk import decode, read_bytes
from varprior.files.layout import Layout, find_layout, records
from varprior.files.text_table import TextTable
from varprior.model.table import MAX_ROWS, Factor, Source
from varprior.progress import checkpoint
from varprior.wording import count

MAX_BYTES = 2**30
_BATCH = 2000
_REMEDY = "Save the table as CSV, with one header row and one row per observation."


class DelimitedTable(TextTable):
    def __init__(self, path: Path) -> None:
        self._content = read_bytes(path, MAX_BYTES)
        self.source = Source(path.absolute(), hashlib.sha256(self._content).hexdigest())
        self._factors: dict[str, Factor] = {}
        self._rows: int | None = None
        self._repeated_headers = 0

    @functools.cached_property
    def _text(self) -> str:
        if (text := decode(self._content)) is None:
            raise VarpriorError(self.place, "It is not a text table in UTF-8, UTF-16 or Windows text.", _REMEDY)
        self._content = b""
        return text

    @functools.cached_property
    def layout(self) -> Layout:
        layout = find_layout(self._text)
        if layout is None:
            raise VarpriorError(self.place, "It is empty.", _REMEDY)
        return layout

    @property
    def names(self) -> Sequence[str]:
        return self.layout.names

    @property
    def rows(self) -> int:
        self.prefetch([])
        return self._rows or 0

    @property
    def decimal_mark(self) -> str | None:
        return self.layout.decimal_mark

    def factor(self, name: str) -> Factor:
        self.prefetch([name])
        return self._factors[name]

    def preview(self, rows: int, columns: int) -> list[list[str]]:
        return [cells[:columns] for cells in self.layout.sample[:rows]]

    def prefetch(self, names: Iterable[str]) -> None:
        coders = {name: Coder() for name in names if name not in self._factors}
        if not coders and self._rows is not None:
            return
        codes = {name: [np.empty(0, np.intp)] for name in coders}
        cells = {name: operator.itemgetter(self.names.index(name)) for name in coders}
        rows, total = self._body(), 0
        while batch := [row for _, row in itertools.islice(rows, _BATCH)]:
            checkpoint(f"Reading row {total:,}")
            if (total := total + len(batch)) > MAX_ROWS:
                raise VarpriorError(self.place, f"It has more than {MAX_ROWS:,} rows.", "Use fewer rows.")
            for name, coder in coders.items():
                codes[name].append(coder.encode(list(map(cells[name], batch))))
        for name, coder in coders.items():
            self._factors[name] = text_factor(np.concatenate(codes[name]), list(map(str, coder)))
        self._rows = total

    def locate(self, row: int) -> str:
        return f"line {next(itertools.islice(self._body(), row, None))[0]}"

    def notices(self) -> list[str]:
        repeats = self._repeated_headers
        return [f"Skipped {count(repeats, 'repeat')} of the header row."] if repeats else []

    def _body(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with its line number."""
        names, width, repeats = self.layout.names, len(self.layout.names), 0
        reader = records(self._text, self.layout.separator)
        line = 0
        try:
            for _ in itertools.islice(reader, self.layout.skip):
                line = reader.line_num
            for row in reader:
                line += 1
                if reader.line_num != line:
                    self._check_quotes(row, line)
                if len(row) != width or not row[0] or row[0].isspace():
                    row = self._fitted(row, line)
                if row == names:
                    repeats += 1
                elif row:
                    yield line, row
                line = reader.line_num
        except csv.Error as problem:
            cause = f"It cannot be read as a table ({problem})."
            raise VarpriorError(f"{self.place}, line {line + 1}", cause, "Check the quotes there.") from None
        self._repeated_headers = repeats

    def _fitted(self, row: list[str], line: int) -> list[str]:
        """The row at the header's width, or nothing if it is blank."""
        width = len(self.names)
        if not "".join(row).strip():
            return []
        if "".join(row[width:]).strip():
            raise VarpriorError(
                f"{self.place}, line {line}",
                f"It has {len(row)} cells, but the header has {width}.",
                "Put quotes round cells that hold the separator, or name every column.",
            )
        return (row + [""] * width)[:width]

    def _check_quotes(self, row: list[str], line: int) -> None:
        """A cell may span lines, but a stray quote swallows whole rows in the same way."""
        separators = len(self.names) - 1
        for cell in row:
            swallowed = [part for part in cell.splitlines()[1:] if part.count(self.layout.separator) == separators]
            if swallowed and (len(swallowed) > 1 or len(row) != len(self.names) or cell.endswith("\n")):
                cause = "A quote opens here and runs on over the rows below."
                raise VarpriorError(f"{self.place}, line {line}", cause, "Close the quote, or remove it.")
