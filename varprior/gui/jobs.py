"""Runs work off the window's thread, one job at a time, in order."""

import functools
import threading
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from PySide6.QtCore import QObject, Qt, Signal

from varprior.errors import VarpriorError
from varprior.progress import Cancelled, reporting_to

# Work that ends within this many seconds is delivered at once, without a flicker of progress.
_PATIENCE = 0.05
_THREAD_NAME = "varprior-job"

# What is lost if a job is dropped: a result that can be had again, a change of the prior, or text that was typed.
Stake = Literal["result", "change", "text"]


@dataclass(eq=False)
class _Job:
    activity: str
    work: Callable[[], Any]
    done: Callable[[Any], object]
    failed: Callable[[VarpriorError], object]
    key: object
    stake: Stake
    cancelled: bool = False
    result: Any = None
    error: BaseException | None = None
    finished: threading.Event = field(default_factory=threading.Event)
    lock: threading.Lock = field(default_factory=threading.Lock)


def _abandon(jobs: Iterable[_Job], *_: object) -> None:
    """After this their threads never touch the runner again, so it can be deleted while they wind down."""
    for job in jobs:
        with job.lock:
            job.cancelled = True


def join_cancelled() -> None:
    """Waits for the threads of cancelled jobs to reach a checkpoint."""
    for thread in threading.enumerate():
        if thread.name == _THREAD_NAME:
            thread.join()


class Runner(QObject):
    """`work` must touch no widget. `done` and `failed` are called on the window's thread."""

    activity_changed = Signal(str)  # empty when idle
    interrupted = Signal()  # by the user
    _reported = Signal(object, str)
    _ended = Signal(object)

    def __init__(self, parent: QObject, patience: float = _PATIENCE) -> None:
        super().__init__(parent)
        self._patience = patience
        self._waiting: deque[_Job] = deque()
        self._current: _Job | None = None
        self._live: set[_Job] = set()
        self.destroyed.connect(functools.partial(_abandon, self._live))
        self._reported.connect(self._report, Qt.ConnectionType.QueuedConnection)
        self._ended.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._current is not None or bool(self._waiting)

    @property
    def holds_changes(self) -> bool:
        return any(job and job.stake != "result" for job in (self._current, *self._waiting))

    def submit(
        self,
        activity: str,
        work: Callable[[], Any],
        done: Callable[[Any], object],
        failed: Callable[[VarpriorError], object],
        key: object = None,
        stake: Stake = "result",
    ) -> None:
        """A job replaces the last waiting one if they share a `key`, as the steps of one drag do."""
        if key is not None and self._waiting and self._waiting[-1].key == key:
            self._waiting.pop()
        job = _Job(activity, work, done, failed, key, stake)
        self._waiting.append(job)
        if self._current is None:
            self._start_next()
            if self._current is job and job.finished.wait(self._patience):
                self._deliver(job)
            else:
                self.activity_changed.emit(activity)

    def cancel(self) -> None:
        """The running job stops at its next checkpoint, and its result is dropped."""
        self._waiting.clear()
        if self._current is not None:
            _abandon([self._current])
            self._current = None
            self.activity_changed.emit("")

    def cancel_all_but_text(self) -> None:
        """Text is only waiting its turn, so it is not what the user means to stop."""
        typed = [job for job in self._waiting if job.stake == "text"]
        self.cancel()
        for job in typed:
            self.submit(job.activity, job.work, job.done, job.failed, job.key, job.stake)

    def interrupt(self) -> None:
        self.cancel()
        self.interrupted.emit()

    def _start_next(self) -> None:
        self._current = self._waiting.popleft()
        self._live.clear()
        self._live.add(self._current)
        threading.Thread(target=self._run, args=(self._current,), name=_THREAD_NAME).start()

    def _run(self, job: _Job) -> None:
        def listen(activity: str) -> None:
            with job.lock:
                if job.cancelled:
                    raise Cancelled
                self._reported.emit(job, activity)

        try:
            with reporting_to(listen):
                job.result = job.work()
        except Exception as error:
            job.error = error
        job.finished.set()
        with job.lock:
            if not job.cancelled:
                self._ended.emit(job)

    def _report(self, job: _Job, activity: str) -> None:
        if job is self._current:
            self.activity_changed.emit(activity)

    def _deliver(self, job: _Job) -> None:
        if job is not self._current:
            return
        self._current = None
        try:
            if job.error is None:
                job.done(job.result)
            elif isinstance(job.error, VarpriorError):
                job.failed(job.error)
            else:
                raise job.error
        finally:
            if self._current is None and self._waiting:
                self._start_next()
            if self._current is None:
                self.activity_changed.emit("")
