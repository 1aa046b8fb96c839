"""What is known about the design: the data themselves, or only the spectra that were saved."""

import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING

from varprior.errors import VarpriorError
from varprior.model.design import Design, DesignSummary, make_design
from varprior.model.likelihood import Model
from varprior.model.table import Source, Table
from varprior.model.tree import Node
from varprior.prior.spectrum import Spectrum

if TYPE_CHECKING:
    from varprior.prior.overlap import Overlap

# Components with their weights, sorted by name: one child of a split, standing at its base.
Mixture = tuple[tuple[str, float], ...]
Contrast = tuple[Mixture, Mixture]

_SMALLEST_WEIGHT = 1e-9
_REMEMBERED_SPECTRA = 1000
_REMEMBERED_OVERLAPS = 8
_QUICK_ROWS, _QUICK_LEVELS = 10_000, 300


class Evidence:
    """Shared by all the priors that are edited from one another, so that no spectrum is computed twice."""

    def __init__(
        self,
        model: Model,
        table: Table | None,
        summary: DesignSummary | None = None,
        saved: Mapping[Contrast, Spectrum] | None = None,
        source: Source | None = None,
    ) -> None:
        """With a `summary` from a saved file, the table is not read until a new spectrum is needed."""
        self.table = table
        self.source = source if table is None else table.source
        self._model = model
        self._design: Design | None = None
        self._saved = dict(saved or {})
        self._computed: dict[Contrast, Spectrum] = {}
        self._overlaps: dict[tuple[frozenset[str], ...], Overlap] = {}
        self._computing = threading.Lock()
        self.summary = summary or self.design().summary

    def design(self) -> Design:
        if self.table is None:
            name = "" if self.source is None else f" ({self.source.path.name})"
            raise VarpriorError(
                "Data",
                f"This needs the data{name}, which were not opened with the prior.",
                "Locate the data, or use Beta or Dirichlet, which need none.",
            )
        if self._design is None:
            self._design = make_design(self._model, self.table)
        return self._design

    def known(self, split: Node) -> Spectrum | None:
        """The spectrum of a two-way split, if it takes no work."""
        key, swapped = contrast(split)
        spectrum = self._saved.get(key) or self._computed.get(key)
        return spectrum.mirrored() if spectrum and swapped else spectrum

    def at_hand(self, split: Node) -> Spectrum | None:
        """The spectrum of a two-way split, if it is known or takes only a moment."""
        if (known := self.known(split)) or self.table is None or self._computing.locked():
            return known
        levels = sorted(self.summary.levels[name] for name in split.components)
        if self.summary.rows > _QUICK_ROWS or sum(levels[:-1]) > _QUICK_LEVELS:
            return None
        try:
            return self.spectrum(split)
        except VarpriorError:  # said in full if a PC prior is asked for
            return None

    def spectrum(self, split: Node) -> Spectrum:
        if (known := self.known(split)) is not None:
            return known
        key, swapped = contrast(split)
        with self._computing:
            spectrum = self._compute(key)
            _remember(self._computed, key, spectrum, _REMEMBERED_SPECTRA)
        return spectrum.mirrored() if swapped else spectrum

    def _compute(self, key: Contrast) -> Spectrum:
        from varprior.prior.overlap import Overlap  # loads scipy.sparse, which a saved prior can do without

        weights = dict(key[0] + key[1])
        if min(weights.values()) < _SMALLEST_WEIGHT:
            raise VarpriorError(
                "PC prior",
                f"The splits below leave {min(weights, key=weights.__getitem__)} less than "
                f"{_SMALLEST_WEIGHT:g} of its side, which is too little to compute with.",
                "Give it a larger share, or use Beta on this split.",
            )
        sides = tuple(frozenset(dict(mixture)) for mixture in key)
        overlap = self._overlaps.get(sides)
        if overlap is None:
            effects = self.design().effects
            first, second = ({name: effects[name] for name, _ in mixture} for mixture in key)
            overlap = Overlap(first, second)
        _remember(self._overlaps, sides, overlap, _REMEMBERED_OVERLAPS)
        return overlap.spectrum(weights)


def contrast(split: Node) -> tuple[Contrast, bool]:
    """The two children in an order that does not depend on the tree's, and whether that swaps them."""
    first, second = (
        tuple(sorted((name, float(f"{weight:.14g}")) for name, weight in _at_base(child).items()))
        for child in split.children
    )
    return ((second, first), True) if second < first else ((first, second), False)


def _at_base(node: Node) -> dict[str, float]:
    if node.component is not None:
        return {node.component: 1.0}
    shares = zip(node.children, node.split_prior.base(len(node.children)), strict=True)
    return {name: share * part for child, share in shares if share for name, part in _at_base(child).items()}


def _remember(cache: dict, key: object, value: object, capacity: int) -> None:  # type: ignore[type-arg]
    cache.pop(key, None)
    cache[key] = value
    if len(cache) > capacity:
        del cache[next(iter(cache))]
