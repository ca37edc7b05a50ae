"""Which simulation each replicate gets, once `discard_if` has had its say.

A rule that reads only the data leaves the posterior as it is, so the ranks stay uniform.
"""

from contextlib import suppress
from itertools import count

from qoicheck_core.base import limits
from qoicheck_core.base.errors import DefinitionError, Place
from qoicheck_core.checks.calibration.plan import Plan
from qoicheck_core.checks.calibration.simulation import Simulation


class Simulations:
    """The simulation of each replicate. One that is discarded gives way to the source's next."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._kept: list[int] = []  # The numbers of uploaded data sets.

    def of(self, replicate: int) -> Simulation:
        if self._plan.source.size:
            self._keep(replicate)
            previous, number = [0, *self._kept][replicate - 1 : replicate + 1]
            simulation = Simulation(self._plan, number)
            simulation.discarded = number - previous - 1
            return simulation
        for discarded in range(limits.DISCARDS):
            if not (simulation := Simulation(self._plan, replicate, discarded)).is_discarded():
                return simulation
        raise Place("discard_if").error(f"It held for {limits.DISCARDS:,} data sets in a row.")

    def count(self) -> int:
        """The number of replicates. It reads each uploaded data set that one will get."""
        wanted = self._plan.most_replicates
        if not self._plan.source.size:
            return wanted
        self._keep(wanted)
        if len(self._kept) < (self._plan.definition.replicates or 1):
            left = " that `discard_if` leaves" if self._plan.discard else ""
            message = f"There are only {len(self._kept)} data sets{left}."
            raise Place("replicates" if self._kept else "discard_if").error(message)
        return len(self._kept)

    def exist(self, wanted: int) -> bool:
        """Whether the source has so many data sets."""
        if self._plan.source.size >= wanted:
            with suppress(DefinitionError):
                self._keep(wanted)
        return not self._plan.source.size or len(self._kept) >= wanted

    def _keep(self, wanted: int) -> None:
        for number in count(self._kept[-1] + 1 if self._kept else 1):
            if len(self._kept) >= wanted or number > self._plan.source.size:
                return
            if not Simulation(self._plan, number).is_discarded():
                self._kept.append(number)
