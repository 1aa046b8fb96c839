"""Data frames and dicts of columns."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from varprior.errors import VarpriorError
from varprior.files.cells import Coder, text_factor
from varprior.files.text_table import TextTable
from varprior.model.table import MAX_ROWS, MISSING, Factor
from varprior.numeric import Array, Mask
from varprior.wording import exact


class FrameTable(TextTable):
    """Holds copies, so that changing the frame afterwards cannot change the prior."""

    def __init__(self, frame: Any) -> None:
        columns = list(frame.items()) if hasattr(frame, "items") else [(c, frame[c]) for c in frame.columns]
        self._names = [str(name) for name, _ in columns]
        self._columns = {str(name): _snapshot(str(name), values) for name, values in columns}
        self._factors: dict[str, Factor] = {}
        lengths = {name: len(values) for name, values in self._columns.items()}
        self._rows = max(lengths.values(), default=0)
        if self._rows > MAX_ROWS:
            raise VarpriorError("Data", f"There are {self._rows:,} rows.", f"Use at most {MAX_ROWS:,}.")
        for name, length in lengths.items():
            if length != self._rows:
                cause = f"It has {length:,} values where another column has {self._rows:,}."
                raise VarpriorError(f"Data, column {name}", cause, "Give every column one value per row.")

    @property
    def names(self) -> Sequence[str]:
        return self._names

    @property
    def rows(self) -> int:
        return self._rows

    @property
    def decimal_mark(self) -> None:
        return None

    def factor(self, name: str) -> Factor:
        if name not in self._factors:
            values = self._columns[name]
            self._factors[name] = _number_factor(values) if _is_numeric(values) else _object_factor(name, values)
        return self._factors[name]

    def numbers(self, name: str) -> Array:
        values = self._columns[name]
        return values.astype(float) if _is_numeric(values) else super().numbers(name)

    def missing(self, name: str) -> Mask:
        values = self._columns[name]
        return np.isnan(values) if _is_numeric(values) else super().missing(name)


def _snapshot(name: str, values: Any) -> NDArray[Any]:
    if hasattr(values, "isna"):  # pandas: nullable integers would turn into floats and lose digits
        plain = isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf"
        return np.array(values) if plain else np.where(values.isna(), "", values.astype(object))
    if np.ma.isMaskedArray(values):
        values = values.tolist()
    array = np.array(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.ndim != 1:
        cause = "It is not a plain list of values."
        raise VarpriorError(f"Data, column {name}", cause, "Give every column one value per row.")
    return array


def _is_numeric(values: NDArray[Any]) -> bool:
    return values.dtype.kind in "biuf"


def _number_factor(values: NDArray[Any]) -> Factor:
    labels, codes = np.unique(values, return_inverse=True)
    if len(labels) and np.isnan(labels[-1]):
        return Factor(np.where(codes == len(labels) - 1, MISSING, codes), labels[:-1])
    return Factor(codes, labels)


def _object_factor(name: str, values: NDArray[Any]) -> Factor:
    coder = Coder()
    try:
        codes = coder.encode(values.tolist())
    except TypeError:
        raise VarpriorError(f"Data, column {name}", "Its cells hold lists.", "Put one value in each cell.") from None
    return text_factor(codes, [_as_text(value) for value in coder])


def _as_text(value: object) -> str:
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else exact(float(value))
    if isinstance(value, bool | np.bool_):
        return str(int(value))
    return "" if value is None else str(value)
