"""The Elicit dialog. It is loaded when it is first opened."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from varprior.gui.document import Document
from varprior.model.elicited import Kind

if TYPE_CHECKING:
    from varprior.gui.eliciting.dialog import ElicitDialog


def open_elicitation(document: Document, parent: QWidget, kind: Kind, name: str) -> "ElicitDialog":
    """Returns at once. The dialog is accepted once the document has its change, and deletes itself on closing."""
    from varprior.gui.eliciting.dialog import ElicitDialog

    dialog = ElicitDialog(document, parent.window(), kind, name)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
    return dialog
