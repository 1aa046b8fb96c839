"""Objects in .rds and .RData files. They are parsed as data, and R is never run."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from varprior.errors import VarpriorError
from varprior.files.cells import as_text
from varprior.files.sheets import only_one
from varprior.progress import checkpoint

R_ENDINGS = (".rds", ".rdata", ".rda")


@dataclass(frozen=True)
class RMatrix:
    values: Any
    rows: list[str] | None
    columns: list[str] | None


@dataclass(frozen=True)
class RNeighbours:
    """spdep's `nb`: for each region, its neighbours' positions from 1, or 0 for none."""

    lists: list[Any]
    ids: list[str] | None


def read_r(content: bytes, place: str, name: str | None, noun: str, suits: Callable[[object], bool]) -> Any:
    """The one object that `suits`, at the top of the file or in a named list."""
    import rdata  # loads pandas and xarray

    checkpoint("Reading the R file")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about classes and encodings that it does not know
        try:
            top = rdata.parser.parse_data(content)
        except Exception as problem:  # the parser raises many kinds on damaged files
            cause = f"It cannot be read as an R file ({type(problem).__name__}: {problem!s:.80})."
            raise VarpriorError(place, cause, "Save it again with saveRDS().") from None
        converter = rdata.conversion.SimpleConverter(_constructors(rdata), default_encoding="utf-8")
        found = {label: value for label, value in _objects(converter, top.object, "") if suits(value)}
    return found[only_one(list(found), name, place, noun)]


def _objects(converter: Any, node: Any, label: str) -> Iterator[tuple[str, object]]:
    """Each is converted alone, so that a function saved beside the data does no harm."""
    if node.info.type.name == "LIST":
        for name, member in _pairs(converter, node):
            yield from _objects(converter, member, name)
        return
    try:
        attributes = dict(_pairs(converter, node.attributes))
        if node.info.type.name == "VEC" and "names" in attributes and "class" not in attributes:
            for name, member in zip(converter.convert(attributes["names"]), node.value, strict=True):
                yield from _objects(converter, member, f"{label}${name}".removeprefix("$"))
        else:
            yield label or "object", _converted(converter, node, attributes)
    except Exception:  # not data that we can use; the user is told if nothing is left
        return


def _pairs(converter: Any, node: Any) -> Iterator[tuple[str, Any]]:
    while node is not None and node.info.type.name == "LIST":
        yield str(converter.convert(node.tag)), node.value[0]
        node = node.value[1]


def _converted(converter: Any, node: Any, attributes: dict[str, Any]) -> object:
    def attribute(name: str) -> Any:
        return converter.convert(attributes[name]) if name in attributes else None

    if node.info.type.name == "S4":
        values, names = _from_matrix_package(str(attribute("class")[0]), attribute), attribute("Dimnames")
    elif node.info.type.name in ("REAL", "INT", "LGL") and "dim" in attributes:
        flat: Any = np.ma.filled(np.ma.asarray(node.value, dtype=float), np.nan)
        values, names = flat.reshape(attribute("dim"), order="F"), attribute("dimnames")
    else:
        return converter.convert(node)
    rows, columns = (None if each is None else list(map(str, each)) for each in _two(names))
    return RMatrix(values, rows, columns)


def _two(names: Any) -> list[Any]:
    return [None, None] if names is None else list(names.values() if isinstance(names, dict) else names)


def _from_matrix_package(kind: str, slot: Callable[[str], Any]) -> Any:
    """A symmetric class stores one triangle, which is mirrored later like any other."""
    from scipy import sparse

    shape, x = tuple(slot("Dim").tolist()), slot("x")
    if kind[2:] in ("CMatrix", "TMatrix"):
        x = np.ones(len(slot("i"))) if x is None else np.asarray(x, dtype=float)
        if kind[2] == "T":
            return sparse.csr_array((x, (slot("i"), slot("j"))), shape=shape)
        matrix = sparse.csc_array((x, slot("i"), slot("p")), shape=shape)
        matrix.check_format()
        return matrix.tocsr()
    if kind == "ddiMatrix":
        return sparse.diags_array(x if len(x) else np.ones(shape[0]), format="csr")
    values = np.asarray(x, dtype=float).reshape(shape, order="F")
    return values if kind == "dgeMatrix" else (np.triu if slot("uplo")[0] == "U" else np.tril)(values)


def _constructors(rdata: Any) -> dict[str | bytes, Any]:
    def neighbours(lists: Any, attributes: Any) -> RNeighbours:
        ids = attributes.get("region.id")
        return RNeighbours(list(lists), None if ids is None else list(map(as_text, ids)))

    return {**rdata.conversion.DEFAULT_CLASS_MAP, "nb": neighbours}
