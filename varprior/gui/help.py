"""The Help menu's pages."""

from importlib import metadata

from PySide6.QtWidgets import QDialog, QMessageBox, QTextBrowser, QWidget

from varprior.examples import resource
from varprior.gui.widgets import button, column, row


def show_guide(parent: QWidget) -> None:
    dialog = QDialog(parent)
    dialog.setWindowTitle("How to use varprior")
    page = QTextBrowser(openLinks=False)
    page.document().setDocumentMargin(16)
    page.setMarkdown(resource("guide.md").read_text("utf-8"))
    dialog.setLayout(column(page, row(None, button("Close", dialog.accept), margins=(12, 8)), spacing=0))
    dialog.resize(760, 620)
    dialog.finished.connect(dialog.deleteLater)
    dialog.show()


def show_about(parent: QWidget) -> None:
    QMessageBox.about(
        parent,
        "About varprior",
        f"varprior {metadata.version('varprior')}, under the BSD 3-Clause licence.\n\n"
        "Joint variance priors by the hierarchical decomposition of Fuglstad, Hem, Knight, Rue and Riebler "
        "(Bayesian Analysis, 2020).",
    )
