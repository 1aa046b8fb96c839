"""Data frames and dicts of columns."""

import functools
from collections.abc import Callable, Collection, Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

from varprior.errors import VarpriorError
from varprior.files import summaries
from varprior.files.cells import Coder, as_text, text_factor
from varprior.files.text_table import TextTable
from varprior.model.table import MAX_ROWS, MISSING, Factor, Source
from varprior.numeric import Array, Mask
from varprior.wording import count


class FrameTable(TextTable):
    """Holds copies, so that changing the frame afterwards cannot change the prior.

    A frame from a `source` is loaded only when it is needed, which for a saved prior may be never.
    """

    def __init__(self, load: Callable[[], Any], source: Source | None = None) -> None:
        self.source = source
        self._load = load
        self._factors: dict[str, Factor] = {}
        self._categorical: dict[str, list[str]] = {}
        self._row_names: list[NDArray[Any]] = []
        if source is None:
            self.prefetch(self.names)

    def __getstate__(self) -> dict[str, Any]:
        """Once there are snapshots, the loader is spent."""
        return self.__dict__ | ({"_load": None} if "_snapshots" in self.__dict__ else {})

    @functools.cached_property
    def _snapshots(self) -> list[tuple[str, NDArray[Any]]]:
        frame = self._load()
        columns = frame.items() if hasattr(frame, "items") else ((name, frame[name]) for name in frame.columns)
        snapshots = []
        for name, values in columns:
            snapshots.append((str(name), _snapshot(str(name), values)))
            kind = str(getattr(values, "dtype", "")).lower()
            if kind.startswith(("categor", "enum")):
                declared = () if kind.startswith("categorical") else values.dtype.categories  # polars' has no order
                self._categorical[str(name)] = [as_text(label).strip() for label in declared]
        rows = max((len(values) for _, values in snapshots), default=0)
        for name, values in snapshots:
            if len(values) != rows:
                cause = f"It has {count(len(values), 'value')} where another column has {rows:,}."
                raise VarpriorError(f"Data, column {name}", cause, "Give every column one value per row.")
        if hasattr(getattr(frame, "index", None), "nlevels"):  # pandas names its margins there
            levels = map(frame.index.get_level_values, range(frame.index.nlevels))
            self._row_names = [np.array(level, dtype=object) for level in levels if level.dtype.kind == "O"]
        return snapshots

    @functools.cached_property
    def _columns(self) -> dict[str, NDArray[Any]]:
        return dict(self._snapshots)

    @property
    def names(self) -> Sequence[str]:
        return [name for name, _ in self._snapshots]

    @property
    def rows(self) -> int:
        return len(self._snapshots[0][1]) if self._snapshots else 0

    def is_categorical(self, name: str) -> bool:
        return name in self._columns and name in self._categorical

    def declared_levels(self, name: str) -> Sequence[str]:
        return self._categorical[name] if self.is_categorical(name) else ()

    @functools.cached_property
    def _labelled(self) -> list[Factor]:
        """The columns and row names in which a row of totals may be named."""
        columns = [*(values for _, values in self._snapshots), *self._row_names]
        return [_object_factor("", values) for values in columns if _names_a_summary(values)]

    def refuse_summaries(self, used: Collection[str]) -> None:
        summaries.refuse(self, self._labelled, used)

    def preview(self, rows: int, columns: int) -> list[list[str]]:
        shown = (map(as_text, values[:rows].tolist()) for _, values in self._snapshots[:columns])
        return list(map(list, zip(*shown, strict=True)))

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
    if isinstance(values, Sized) and np.iterable(values) and len(values) > MAX_ROWS:
        raise VarpriorError("Data", f"There are {len(values):,} rows.", f"Use at most {MAX_ROWS:,}.")
    if hasattr(values, "isna"):  # pandas: nullable integers would turn into floats and lose digits
        plain = isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf"
        return np.array(values) if plain else np.where(values.isna(), "", values.astype(object))
    if np.ma.isMaskedArray(values):
        values = values.tolist()
    array = np.array(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.ndim != 1:
        cause = "It is not a plain list of values."
        raise VarpriorError(f"Data, column {name}", cause, "Give every column one value per row.")
    return array.astype(str) if array.dtype.kind == "M" else array


def _is_numeric(values: NDArray[Any]) -> bool:
    return values.dtype.kind in "biuf"


def _names_a_summary(values: NDArray[Any]) -> bool:
    try:
        texts = [] if _is_numeric(values) else [cell for cell in set(values.tolist()) if isinstance(cell, str)]
    except TypeError:  # its cells hold lists
        return False
    return summaries.might_label(texts) and any(map(summaries.is_label, texts))


def _number_factor(values: NDArray[Any]) -> Factor:
    if values.dtype.kind == "i" and len(values) and int(values.max()) - int(values.min()) < len(values):
        lowest = int(values.min())  # counting is quicker than sorting
        whole = Factor(values.astype(np.intp) - lowest, np.arange(lowest, int(values.max()) + 1))
        return whole.subset(np.ones(len(values), bool))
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
    return text_factor(codes, [as_text(value) for value in coder])
