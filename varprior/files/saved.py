"""Saved priors: turns a joint prior into JSON, and JSON back into one."""

import hashlib
import json
import os
from pathlib import Path
from typing import cast

import msgspec

from varprior.errors import DataChangedError, VarpriorError
from varprior.families import AnyShare, AnyTotal, PCShare, TotalPrior
from varprior.files.disk import read_bytes, write_bytes
from varprior.files.schema import (
    FORMAT_VERSION,
    Computed,
    SavedData,
    SavedNode,
    SavedPrior,
    SavedShares,
    SavedSpectrum,
    SavedTotal,
)
from varprior.files.tables import open_table
from varprior.model.likelihood import make_model
from varprior.model.spec import Spec, default_total
from varprior.model.table import Source, Table
from varprior.model.tree import DEFAULT_SPLIT, Forest, Node
from varprior.prior.evidence import Evidence, contrast
from varprior.prior.joint import JointPrior

MAX_BYTES = 2**24
_RESTORE = "Correct it in a text editor, or go back to an earlier copy."


class _Header(msgspec.Struct):
    format: str = ""
    version: int = 0


def is_table(path: Path) -> bool:
    """Whether a file that the user opens is data and not a saved prior."""
    try:
        with path.open("rb") as stream:
            return path.suffix.lower() != ".json" and not stream.read(64).lstrip().startswith(b"{")
    except OSError:
        return False


def save(joint: JointPrior, path: Path) -> None:
    source = joint.evidence.source
    if source is not None and path.resolve() == source.path.resolve():
        raise VarpriorError(f"File {path}", "That is the data file.", "Save the prior under another name.")
    write_bytes(path, encode(joint, path.resolve().parent))


def encode(joint: JointPrior, folder: Path) -> bytes:
    spec, source = joint.spec, joint.evidence.source
    saved = SavedPrior(
        "varprior",
        FORMAT_VERSION,
        spec.model.formula.text,
        spec.model.likelihood.name,
        SavedData(_relative(source.path, folder), source.sha256) if source else None,
        spec.scale,
        tuple(_save_node(spec, root) for root in spec.forest.roots),
        dict(spec.coefficients),
        Computed(joint.evidence.summary, tuple(_spectra(joint))),
        checksum="",
    )
    signed = msgspec.structs.replace(saved, checksum=_checksum(saved))
    return msgspec.json.format(msgspec.json.encode(signed), indent=2) + b"\n"


def load(path: Path, data: object = None) -> tuple[JointPrior, tuple[str, ...]]:
    """The prior, and what the user should be told. `data` replaces the saved reference; False means none."""
    content = read_bytes(path, MAX_BYTES)
    table = None if data is None or data is False else open_table(data)
    try:
        saved = _decode(content)
        model = make_model(saved.formula, saved.family)
        default = default_total(model, saved.outcome_scale)
        forest = Forest(tuple(_load_node(root, default) for root in saved.trees))
        spec = Spec(model, forest, saved.outcome_scale, tuple(saved.coefficients.items()))
        source = Source(path.resolve().parent / saved.data.path, saved.data.sha256) if saved.data else None
        if data is None and source is not None:
            table = _open_if_there(source.path)
        return _rebuild(saved, spec, source, table)
    except VarpriorError as error:
        raise error.within(f"File {path.name}") from None
    except RecursionError:
        raise VarpriorError(f"File {path.name}", "It is nested too deeply.", _RESTORE) from None


def _decode(content: bytes) -> SavedPrior:
    try:
        text = content.decode(json.detect_encoding(content))
        header = msgspec.json.decode(text, type=_Header)
        if header.format != "varprior":
            raise VarpriorError("Contents", "This is not a saved prior.", "Choose a file that varprior saved.")
        if header.version > FORMAT_VERSION:
            cause = f"It is {header.version}, and this varprior reads up to {FORMAT_VERSION}."
            raise VarpriorError("Format version", cause, "Update varprior to open it.")
        return msgspec.json.decode(text, type=SavedPrior)
    except msgspec.ValidationError as problem:
        raise VarpriorError("Contents", f"{problem}.", _RESTORE) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as problem:
        cause = f"This is not complete JSON ({problem})."
        raise VarpriorError("Contents", cause, f"Check that it is a saved prior. {_RESTORE}") from None


def _open_if_there(path: Path) -> Table | None:
    try:
        return open_table(path)
    except VarpriorError:
        return None


def _rebuild(
    saved: SavedPrior, spec: Spec, source: Source | None, table: Table | None
) -> tuple[JointPrior, tuple[str, ...]]:
    intact = saved.checksum == _checksum(saved)
    same_data = table is not None and table.source and source and table.source.sha256 == source.sha256
    if intact and (table is None or same_data):
        spectra = {
            (tuple(sorted(s.first.items())), tuple(sorted(s.second.items()))): s.spectrum
            for s in saved.computed.spectra
        }
        joint = JointPrior(spec, Evidence(spec.model, table, saved.computed.design, spectra, source))
        if table is not None or source is None:
            return joint, ()
        return joint, (f"Opened without its data ({source.path.name}), from what the file remembers of them.",)
    if table is None:
        cause = "It does not match the formula and the spectra, and there are no data to compute them again."
        raise VarpriorError("Checksum", cause, "Open it with its data, or go back to an earlier copy.")
    try:
        joint = JointPrior(spec, Evidence(spec.model, table))
    except VarpriorError as error:
        if not intact:
            raise
        cause = f"They have changed since the prior was saved, and no longer fit it. {error.place}: {error.cause}"
        raise DataChangedError("Data", cause, "Restore the data, or open the prior without them.") from None
    if not intact:
        return joint, ("The file was edited by hand, so the prior was recomputed from the data.",)
    if source is None or table.source is None:
        return joint, ()
    return joint, (f"{table.source.path.name} has changed since the prior was saved, so it was recomputed.",)


def _checksum(saved: SavedPrior) -> str:
    inputs = (saved.formula, saved.family, saved.data and saved.data.sha256, saved.computed)
    return hashlib.sha256(msgspec.json.encode(inputs, order="sorted")).hexdigest()


def _relative(path: Path, folder: Path) -> str:
    located = path.parent.resolve() / path.name
    if located.anchor != folder.anchor:  # another drive
        return located.as_posix()
    return Path(os.path.relpath(located, folder)).as_posix()


def _spectra(joint: JointPrior) -> list[SavedSpectrum]:
    """Those in use and, where they are at hand, those that would let a two-way split take a PC prior."""
    entries = []
    for split in joint.spec.forest.splits:
        if len(split.children) == 2:
            needed = isinstance(split.split, PCShare)
            if spectrum := joint.evidence.spectrum(split) if needed else joint.evidence.at_hand(split):
                (first, second), swapped = contrast(split)
                entries.append(SavedSpectrum(dict(first), dict(second), spectrum.mirrored() if swapped else spectrum))
    return entries


def _save_node(spec: Spec, node: Node) -> SavedNode:
    is_root = spec.forest.parent(node.name) is None
    return SavedNode(
        node.name,
        node.component,
        node.note,
        SavedTotal(cast(AnyTotal, spec.total_prior(node)), node.total is None) if is_root else None,
        SavedShares(cast(AnyShare, node.split_prior), node.split is None) if node.children else None,
        tuple(_save_node(spec, child) for child in node.children),
    )


def _load_node(saved: SavedNode, default: TotalPrior) -> Node:
    """The saved numbers always win: a prior marked as the default that is not, is the user's own."""
    shares, total = saved.shares, saved.total
    return Node(
        saved.name,
        tuple(_load_node(child, default) for child in saved.children),
        saved.component,
        None if shares is None or shares == SavedShares(DEFAULT_SPLIT, True) else shares.prior,
        None if total is None or (total.default and total.prior == default) else total.prior,
        saved.note,
    )
