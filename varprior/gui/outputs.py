"""Writes what the workspace shows to files: code, plots and the tree."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QMainWindow

from varprior import export
from varprior.files.disk import write_bytes
from varprior.gui import prompts
from varprior.gui.bars import Banner
from varprior.gui.density_grid import DensityGrid
from varprior.gui.pair_tab import PairTab
from varprior.gui.session import Session
from varprior.gui.workspace import Workspace
from varprior.plots.figures import prior_figure, save_figure, tree_figure


class Outputs:
    def __init__(self, window: QMainWindow, session: Session, workspace: Workspace, banner: Banner) -> None:
        self._window = window
        self._session = session
        self._workspace = workspace
        self._document = workspace.document
        self._banner = banner

    def toggle_pin(self) -> None:
        pinning = self._document.pinned is None
        document = self._session.settled() if pinning else None
        self._document.pin(document.joint if document else None)

    def copy_code(self) -> None:
        self._session.settled()
        self._workspace.tabs.code.copy()
        self._window.statusBar().showMessage("Copied the Stan code", 4000)

    def save_code(self) -> None:
        def write(path: Path) -> None:
            write_bytes(path, export.render(self._document.joint, "stan").encode())

        self._save("Export Stan code", {"Stan program": "stan"}, "", write)

    def save_plots(self) -> None:
        tab, document = self._workspace.tabs.currentWidget(), self._document

        def write(path: Path) -> None:
            shown = isinstance(tab, DensityGrid | PairTab) and tab.figure()
            save_figure(shown or prior_figure(document.joint, "all", document.pinned), path)

        self._save("Save the plots", prompts.FIGURES, "-plots", write)

    def save_tree(self) -> None:
        self._save(
            "Save the tree",
            prompts.FIGURES,
            "-tree",
            lambda path: save_figure(tree_figure(self._document.joint), path),
        )

    def _save(self, title: str, kinds: dict[str, str], suffix: str, write: Callable[[Path], None]) -> None:
        document = self._document
        self._session.settled()
        if path := prompts.file_to_write(self._window, title, kinds, document.title + suffix, document.folder):
            self._session.runner.submit(
                f"Writing {path.name}",
                lambda: write(path),
                lambda _: self._window.statusBar().showMessage(f"Saved {path}", 6000),
                self._banner.complain,
            )
