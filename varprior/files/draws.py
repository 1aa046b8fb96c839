"""Draws as CSV."""

import csv
import io
from collections.abc import Iterator, Mapping

import msgspec
import numpy as np

from varprior.numeric import Array

_ROWS_AT_ONCE = 20_000


def csv_chunks(draws: Mapping[str, Array]) -> Iterator[bytes]:
    header = io.StringIO()
    # A spreadsheet would run a name that starts like a formula.
    names = (f"'{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name for name in draws)
    csv.writer(header, lineterminator="\n").writerow(names)
    yield header.getvalue().encode()
    columns = list(draws.values())
    for start in range(0, len(columns[0]), _ROWS_AT_ONCE):
        rows = np.column_stack([column[start : start + _ROWS_AT_ONCE] for column in columns]).tolist()
        # JSON spells numbers exactly and ten times as fast as repr(). It spells an overflow as null.
        yield msgspec.json.encode(rows)[2:-2].replace(b"],[", b"\n").replace(b"null", b"Inf") + b"\n"
