"""The shape of a saved prior. The published JSON Schema is generated from these types."""

from typing import Any, Final, Literal

import msgspec

from varprior.families import AnyShare, AnyTotal, Normal
from varprior.model.design import DesignSummary
from varprior.model.spec import OutcomeScale
from varprior.prior.spectrum import Spectrum

FORMAT_VERSION: Final = 1


class _Entry(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class SavedShares(_Entry, frozen=True):
    prior: AnyShare
    default: bool = False


class SavedTotal(_Entry, frozen=True):
    prior: AnyTotal
    default: bool = False


class SavedNode(_Entry, frozen=True):
    """A component of the formula, or a split with children."""

    name: str
    component: str | None = None
    note: str = ""
    total: SavedTotal | None = None
    shares: SavedShares | None = None
    children: tuple["SavedNode", ...] = ()


class SavedData(_Entry, frozen=True):
    """The path is relative to the saved file."""

    path: str
    sha256: str


class SavedSpectrum(_Entry, frozen=True):
    """`first` and `second` give the weight of each component in the split's two children."""

    first: dict[str, float]
    second: dict[str, float]
    spectrum: Spectrum


class Computed(_Entry, frozen=True):
    """What was learnt from the data."""

    design: DesignSummary
    spectra: tuple[SavedSpectrum, ...]


class SavedPrior(_Entry, frozen=True):
    """`checksum` ties `computed` to the formula, the family and the data that it came from."""

    format: Literal["varprior"]
    version: Literal[1]
    formula: str
    family: str
    data: SavedData | None
    outcome_scale: OutcomeScale
    trees: tuple[SavedNode, ...]
    coefficients: dict[str, Normal]
    computed: Computed
    checksum: str


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(SavedPrior)}
