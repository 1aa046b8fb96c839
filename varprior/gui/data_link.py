"""Keeps the document in step with its data: editing the model, and finding or re-reading the table."""

from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from varprior.gui import prompts
from varprior.gui.bars import Banner
from varprior.gui.document import Document
from varprior.gui.model_dialog import CheckedModel
from varprior.gui.session import Session
from varprior.model.edits import Edit, change_model
from varprior.model.spec import Spec
from varprior.model.table import Table
from varprior.prior.evidence import Evidence


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


class DataLink(QObject):
    def __init__(self, window: QWidget, session: Session, document: Document, banner: Banner) -> None:
        super().__init__(document)
        self._window = window
        self._session = session
        self._document = document
        self._banner = banner
        source = document.joint.evidence.source
        self._seen = source and _stamp(source.path)

    def edit_model(self) -> None:
        table = self._document.joint.evidence.table
        if table is None:
            self._banner.tell("Changing the model needs the data.", {"Locate data…": self.locate})
        else:
            self._session.ask_for_model(table, self._document.spec, self._change_model)

    def locate(self) -> None:
        if path := prompts.file_to_open(self._window, "Use another data file", prompts.TABLES):
            self._session.read_table(path, self._use)

    def check_for_changes(self) -> None:
        evidence = self._document.joint.evidence
        source = evidence.source
        if source is None or evidence.table is None or (stamp := _stamp(source.path)) == self._seen:
            return
        self._seen = stamp
        if stamp is None:
            text = f"{source.path.name} has been moved or deleted. The prior still uses the rows that were read."
            self._banner.tell(text, {"Locate data…": self.locate})
        else:
            self._session.read_table(source.path, self._use)

    def _use(self, table: Table) -> None:
        document, old = self._document, self._document.joint.evidence
        if table.source is None or (table.source == old.source and old.table is not None):
            return
        self._seen = _stamp(table.source.path)
        same = old.source is not None and old.source.sha256 == table.source.sha256
        told = "holds the same data as before." if same else "has other contents, so the prior was recomputed."
        document.reshape(
            f"Read {table.source.path.name}",
            lambda spec: Edit(spec, spec.forest.roots[0].name),
            lambda spec: Evidence(spec.model, table),
            f"{table.source.path.name} {told}",
        )

    def _change_model(self, checked: CheckedModel) -> None:
        def edit(spec: Spec) -> Edit:
            return change_model(spec, checked.model, checked.scale)

        self._document.reshape("Edit the model", edit, lambda _: checked.evidence)
