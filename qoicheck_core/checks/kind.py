"""A kind of check: all that the store, the workers and the interfaces ask of one."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from qoicheck_core.base.errors import Place, Problem
from qoicheck_core.base.refusals import NotFound
from qoicheck_core.base.tables import Table, counted
from qoicheck_core.definition.fields import Definition
from qoicheck_core.fitting.stored import Fetch
from qoicheck_core.records.conclusion import Conclusion
from qoicheck_core.records.outline import Outline
from qoicheck_core.records.payloads import ReplicateOutput
from qoicheck_core.records.replicates import Replicate

type Payloads = Iterable[tuple[int, bytes]]  # Each replicate's number, and its `scores`.
type Settings = str | None  # JSON that a check's first stage chose. None during that stage.


class Runner(ABC):
    """The replicates of one check. It lives in the fit process."""

    @abstractmethod
    def run(self, number: int, settings: Settings, fetch: Fetch) -> ReplicateOutput:
        """Fits and examines one replicate. They are numbered from 1.

        The output's `scores` are any bytes, which come back to the kind as `payloads`. A replicate
        without them has failed, and its record must have an `error`.
        """

    def confirm(self, number: int, settings: Settings, fetch: Fetch) -> None:  # noqa: B027
        """Witnesses the fit of a replicate that went without."""


@dataclass(frozen=True)
class StoredCheck[R: Conclusion]:
    """A check as the store has it so far. Its `payloads` can be read once."""

    id: str
    name: str
    state: str
    outline: Outline
    result: R | None
    payloads: Payloads


class EndedCheck(NamedTuple):
    """A check all of whose replicates have ended. Its `payloads` can be read once."""

    definition: Definition
    outline: Outline
    records: Sequence[Replicate]
    payloads: Payloads


class PlotData(Protocol):
    """What the plots of a check are drawn from."""

    @property
    def title(self) -> str: ...

    @property
    def is_empty(self) -> bool: ...


class Kind[R: Conclusion](ABC):
    """A kind of check, whose result is an `R`. It keeps no state.

    `validate` and `open` run in the fit process. The other methods must run no user's code.
    """

    result_type: type[R]
    unread_fields: tuple[str, ...] = ()  # Left out when a definition is written for its user.
    failures_to_judge = 1  # How many failed replicates `reason_to_stop` is given, at most.
    key: Mapping[str, str] = frozendict()  # The meaning of each term in its tables.
    live_plot = ""  # The plot that a page shows while the check runs.

    def check_fields(self, definition: Definition) -> None:
        """Refuses a definition that lacks a field. By default it needs something to fit."""
        if definition.values is not None:
            raise Place("values").error("Only `kind: external` and `kind: agreement` read it.")
        is_derived = definition.model and definition.sampler.engine != "rejection"
        if (who := self.drawn_from_prior_by(definition)) and not is_derived:
            if not definition.prior:
                raise Place("prior").error(
                    f"{who} draws from the prior, so it needs statements for that. The prior must "
                    "be proper: a flat one cannot be drawn from."
                )
            if not definition.response:
                raise Place("response").error(f"{who} needs statements that draw the outcome.")
        elif not definition.model:
            raise Place("model").error("This field is required.")

    def drawn_from_prior_by(self, definition: Definition) -> str:
        """Words for what draws from `prior` in Stan's place. Empty if Stan fits."""
        return "`engine: rejection`" if definition.sampler.engine == "rejection" else ""

    def likely_fits(self, definition: Definition) -> int | None:
        """How many fit processes are worth starting before validation. None means all."""
        return 1

    @abstractmethod
    def validate(self, definition: Definition) -> Outline:
        """Tries the definition, and says how many replicates it has. Raises `DefinitionError`."""

    @abstractmethod
    def open(self, definition: Definition, outline: Outline) -> Runner:
        """The runner of a definition that is valid."""

    def first_stage(self, outline: Outline) -> int:
        """How many replicates must end before the others start."""
        return 0

    def after_first_stage(self, outline: Outline, records: Sequence[Replicate]) -> str:
        """The settings that the other replicates are run with."""
        return "null"

    def reason_to_stop(self, outline: Outline, failures: Sequence[Replicate]) -> Problem | None:
        """The error that ends a check, given its earliest replicates that left no `scores`."""
        return failures[0].error or Problem(message="A replicate gave no scores, and no error.")

    def last_needed(
        self, outline: Outline, failures: Sequence[Replicate], unscored: Sequence[int], total: int
    ) -> int:
        """The replicate after which no other can change the verdict.

        It is given those failures, and the numbers of all so far. More must never raise it.
        """
        return total

    def gaps_so_far(
        self, outline: Outline, records: Sequence[Replicate], payloads: Payloads
    ) -> list[str]:
        """A sentence for each finding that is clear from these first replicates."""
        return []

    def goes_on_to(self, check: EndedCheck, result: R) -> int | None:
        """How many replicates it needs in all, if this result is too close to call."""
        return None

    @abstractmethod
    def conclude(self, check: EndedCheck) -> R:
        """The result. `Conclusion.of` fills in what every result has."""

    def headline(self, result: R) -> str:
        """The answer in plain words, where that is more than the `reason`."""
        return ""

    @abstractmethod
    def tables(self, result: R, names: str = "") -> list[Table]:
        """The result as the terminal and the pages show it. `names` filters the rows."""

    def objections(self, result: R) -> list[str]:
        """A sentence for each finding that fails `assert_passed`."""
        return [] if result.verdict in ("pass", None) else [result.reason]

    def fits_in_words(self, result: R) -> str:
        """A sentence on the fits and their diagnostics."""
        count = counted(result.fits.ranked, "fit" if result.engine else "replicate")
        return f"{count}{result.engine_in_words()}."

    def method(self, result: R) -> str:
        """A paragraph for the report, on how the check was done."""
        return ""

    def caveat(self, result: R) -> str:
        """What the verdict does not show."""
        return ""

    def downloads(self, result: R | None) -> Mapping[str, str]:
        """A title for each table that the check has as CSV: `ranks` or `observations`."""
        return {}

    def plots(self, result: R | None) -> Sequence[str]:
        """The names of its plots in `report/plots/catalogue.py`, the main one first."""
        return ()

    def plot_data(self, check: StoredCheck[R], names: str = "") -> PlotData:
        """What those plots are drawn from. `names` filters their panels."""
        raise NotFound("This check has no plots.")
