"""What `Local` and `Client` both offer."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

lazy from tqdm import tqdm

from qoicheck.result import CouldNotRun, Result
from qoicheck.sources import Source, document_of
from qoicheck_core.definition.document import Document
from qoicheck_core.records.outline import Outline
lazy from qoicheck.terminal import plain
lazy from qoicheck_core.checks.cross_validation.ranking import Ranking
lazy from qoicheck_store.views import Check, CheckPage, ListQuery

type Show = Callable[[Check], None]


class Checks(ABC):
    def run(self, definition: Source, /, *, progress: bool = True, **fields: Any) -> Result:
        """Runs a check to its end. `fields` replace the definition's own.

        A `.stan` file needs no definition. Its `data` are a path, a dict of arrays or a data frame.

        Ctrl-C cancels it. Its finished fits stay in the store, so running it again goes on.
        """
        document = document_of(definition, fields)
        with progress_bar(progress) as show:
            result = Result(self._run(document, show), self.file)
        if not result.check.result:
            raise CouldNotRun(result, result.check.error and document.place(result.check.error))
        return result

    def validate(self, definition: Source, /, **fields: Any) -> Outline:
        """Tries it on one data set, and says what a check would compare."""
        return self._validate(document_of(definition, fields))

    def get(self, id: str) -> Result:
        """A check as it stands."""
        return Result(self._check(id), self.file)

    def list(self, **filters: Any) -> CheckPage:
        """Checks, newest first, by `state`, `verdict`, `name`, `owner`, `limit` and `offset`."""
        return self._page(ListQuery(**filters))

    def compare(self, *checks: Result | str) -> Ranking:
        """Orders cross-validations of the same data by `elpd`."""
        if len(checks) < 2:
            raise ValueError("Give at least two.")
        return self._compare([check if isinstance(check, str) else check.id for check in checks])

    @abstractmethod
    def cancel(self, id: str) -> None: ...

    @abstractmethod
    def delete(self, id: str) -> None: ...

    @abstractmethod
    def share(self, id: str, shared: bool = True) -> None: ...

    @abstractmethod
    def file(self, id: str, name: str, only: str = "") -> Iterable[bytes]:
        """A file, by the name that `Result.save` gives it. `only` filters a plot's panels."""

    @abstractmethod
    def _run(self, document: Document, show: Show) -> Check: ...

    @abstractmethod
    def _validate(self, document: Document) -> Outline: ...

    @abstractmethod
    def _check(self, id: str) -> Check: ...

    @abstractmethod
    def _page(self, wanted: ListQuery) -> CheckPage: ...

    @abstractmethod
    def _compare(self, ids: Sequence[str]) -> Ranking: ...


@contextmanager
def progress_bar(wanted: bool) -> Iterator[Show]:
    """A progress bar in a terminal or a notebook, and none in a log."""
    if not wanted or not (sys.stderr.isatty() or "ipykernel" in sys.modules):
        yield lambda _: None
        return
    with tqdm(desc="Validating", unit=" fits", leave=False, smoothing=0) as bar:
        shown = set[frozenset[str]]()

        def show(check: Check) -> None:
            for sentence in check.so_far:  # Once for each, though its figures change.
                if (names := frozenset(sentence.split("`")[1::2])) not in shown:
                    shown.add(names)
                    bar.write(f"So far: {plain(sentence)}", sys.stderr)
            progress = check.progress
            bar.desc = f"Fitting ({progress.failed} not ranked)" if progress.failed else "Fitting"
            bar.total = progress.total
            bar.update(progress.done - bar.n)

        yield show
