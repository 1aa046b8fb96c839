"""Columns of data, whatever they were read from."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from varprior.numeric import Array, Indices, Mask

MAX_ROWS = 10_000_000
MISSING = -1


@dataclass(frozen=True)
class Factor:
    """Each row's index into the sorted distinct `labels`, or MISSING. Sorting makes row order irrelevant."""

    codes: Indices
    labels: NDArray[Any]

    @property
    def size(self) -> int:
        return len(self.labels)

    def subset(self, keep: Mask) -> "Factor":
        """The kept rows, which must not be missing, without levels that no longer occur."""
        codes = self.codes[keep]
        used = np.bincount(codes, minlength=self.size) > 0
        return Factor((np.cumsum(used) - 1)[codes], self.labels[used])

    def crossed(self, other: "Factor") -> "Factor":
        """The combinations that occur, labelled by number."""
        pairs, codes = np.unique(self.codes * other.size + other.codes, return_inverse=True)
        return Factor(codes, pairs)


@dataclass(frozen=True)
class Source:
    """The file that a table came from."""

    path: Path
    sha256: str


class Table(ABC):
    """Columns are read on demand, so a wide file costs only what the formula uses."""

    source: Source | None = None

    @property
    def place(self) -> str:
        return "Data" if self.source is None else f"Data file {self.source.path.name}"

    @property
    @abstractmethod
    def names(self) -> Sequence[str]: ...

    @property
    @abstractmethod
    def rows(self) -> int: ...

    @abstractmethod
    def factor(self, name: str) -> Factor: ...

    @abstractmethod
    def numbers(self, name: str) -> Array:
        """NaN where missing. Raises VarpriorError if the column holds text."""

    def missing(self, name: str) -> Mask:
        return self.factor(name).codes == MISSING

    def preview(self, rows: int, columns: int) -> list[list[str]]:
        """The top left corner, as text."""
        factors = [self.factor(name) for name in self.names[:columns]]
        return [
            ["" if f.codes[row] == MISSING else str(f.labels[f.codes[row]]) for f in factors]
            for row in range(min(rows, self.rows))
        ]

    def prefetch(self, names: Iterable[str]) -> None:  # noqa: B027 (optional)
        """A hint that these columns are about to be used."""

    def locate(self, row: int) -> str:
        return f"row {row + 1}"

    def notices(self) -> list[str]:
        """What was set aside in reading."""
        return []

    def matches(self, name: str) -> list[str]:
        """The columns with that name or, failing that, with that name in another letter case."""
        exact = [column for column in self.names if column == name]
        return exact or [column for column in self.names if folded(column) == folded(name)]


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip()
