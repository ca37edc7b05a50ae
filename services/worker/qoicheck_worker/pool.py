"""A bounded set of fit processes that threads borrow."""

from collections.abc import Iterator
from contextlib import contextmanager
from queue import LifoQueue

from qoicheck_core.definition.document import Document
from qoicheck_core.records.outline import Outline
from qoicheck_worker.process import FitProcess, Tick


class Pool:
    def __init__(self, size: int) -> None:
        self._all = [FitProcess() for _ in range(size)]
        self._idle: LifoQueue[FitProcess] = LifoQueue()
        for process in self._all:
            self._idle.put(process)

    def __len__(self) -> int:
        return len(self._all)

    @contextmanager
    def running(self, ahead: int | None = None) -> Iterator[Pool]:
        """Starts all the processes, or `ahead` of them and the rest on demand."""
        try:
            self.start(ahead)
            yield self
        finally:
            for process in self._all:
                process.stop()

    def start(self, count: int | None) -> None:
        for process in self._all[::-1][:count]:
            process.start()

    @contextmanager
    def borrow(self) -> Iterator[FitProcess]:
        process = self._idle.get()
        try:
            yield process
        finally:
            self._idle.put(process)

    def validate(self, document: Document, tick: Tick = lambda: None) -> Outline:
        with document.placing_errors(), self.borrow() as process:
            return process.validate(document.definition, tick)
