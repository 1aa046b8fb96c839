"""Keeps a copy of unsaved work, so that a crash does not lose it."""

import datetime
import uuid
from dataclasses import dataclass
from pathlib import Path

import msgspec
from PySide6.QtCore import QLockFile, QObject, QStandardPaths, QTimer, Signal

from varprior.errors import VarpriorError
from varprior.files import saved
from varprior.files.disk import write_bytes
from varprior.gui.document import Document

_DELAY_MS = 300


class Origin(msgspec.Struct):
    title: str = "Untitled"
    path: str | None = None
    digest: str | None = None


def folder() -> Path:
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation)) / "recovery"


@dataclass(frozen=True)
class Draft:
    """An ordinary saved prior, beside a note of where it belongs and its owner's lock."""

    path: Path

    @property
    def origin(self) -> Origin:
        try:
            return msgspec.json.decode(self.path.with_suffix(".origin").read_bytes(), type=Origin)
        except (OSError, msgspec.DecodeError):
            return Origin()

    @property
    def when(self) -> str:
        return f"{datetime.datetime.fromtimestamp(self.path.stat().st_mtime):%Y-%m-%d %H:%M}"

    def lock(self) -> QLockFile:
        lock = QLockFile(str(self.path.with_suffix(".lock")))
        lock.setStaleLockTime(0)  # stale only once its process has gone
        return lock

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
        self.path.with_suffix(".origin").unlink(missing_ok=True)


def abandoned_drafts() -> list[Draft]:
    drafts = []
    for draft in map(Draft, sorted(folder().glob("*.json"))):
        lock = draft.lock()
        if lock.tryLock(0):
            lock.unlock()
            drafts.append(draft)
    return drafts


class Autosave(QObject):
    failed = Signal(object)

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._draft = Draft(folder() / f"{uuid.uuid4().hex}.json")
        self._lock = self._draft.lock()
        self._written: object = None
        self._complained = False
        self._timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._timer.timeout.connect(self.write)
        document.changed.connect(self._schedule)
        document.history.cleanChanged.connect(self._schedule)

    def write(self) -> bool:
        """Whether the work is now safe."""
        document = self._document
        if not document.modified:
            self._forget()
        elif document.joint is not self._written and not document.joint.pending:
            try:
                self._write_draft()
            except (OSError, VarpriorError) as problem:
                if not self._complained:
                    cause = f"No copy of unsaved work can be kept ({getattr(problem, 'cause', problem)})"
                    self.failed.emit(VarpriorError("Crash recovery", cause, "Save often."))
                self._complained = True
                return False
        return True

    def close(self) -> None:
        self._timer.timeout.disconnect()
        self._forget()
        self._lock.unlock()

    def _write_draft(self) -> None:
        document = self._document
        folder().mkdir(parents=True, exist_ok=True)
        if not self._lock.isLocked():
            self._lock.tryLock(0)
        origin = Origin(document.title, str(document.path) if document.path else None, document.digest)
        write_bytes(self._draft.path.with_suffix(".origin"), msgspec.json.encode(origin))
        saved.save(document.joint, self._draft.path)
        self._written = document.joint

    def _schedule(self) -> None:
        if not self._document.dragging and not self._timer.isActive():
            self._timer.start()

    def _forget(self) -> None:
        if self._written is not None:
            self._draft.discard()
            self._written = None
