"""Agreement between values that other software computed. Nothing is fitted."""

from functools import partial
from itertools import combinations

import numpy as np

from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place
from qoicheck_core.checks.agreement.judging import Sides, judged
from qoicheck_core.checks.kind import Runner, Settings
from qoicheck_core.checks.paired.gap import FEWEST_DRAWS
from qoicheck_core.checks.ranks.pairing import among_values, check_comparisons, listed_pairs
from qoicheck_core.checks.real_data.statistics import estimates
from qoicheck_core.definition.fields import Definition
from qoicheck_core.fitting.stored import Fetch
from qoicheck_core.inputs.draws import read_draws
from qoicheck_core.inputs.values import FIELD, Element
from qoicheck_core.records.outline import Family, Outline, Pair
from qoicheck_core.records.payloads import ReplicateOutput
from qoicheck_core.records.replicates import Replicate

_MOST_NAMES = 100  # That are all compared with each other unasked.


class UploadedDraws(Runner):
    """The quantities that `values` holds. `b[1]` and `b[2]` are elements of one."""

    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self._quantities: dict[str, dict[str, Array]] = {}
        for name, values in read_draws(definition.values or "").items():
            if values.shape[1] < FEWEST_DRAWS:
                message = (
                    f"`{name}` has {values.shape[1]} draws, and a verdict needs {FEWEST_DRAWS}."
                )
                raise Place(FIELD).error(message)
            element = Element(name)
            self._quantities.setdefault(element.quantity, {})[element.label or ""] = values
        self._pairs = self._find_pairs()

    def outline(self) -> Outline:
        pairs = tuple(self._pairs)
        return Outline.of(self._definition, engine=None, replicates=1, pairs=pairs, unchecked=())

    def run(self, number: int, settings: Settings, fetch: Fetch) -> ReplicateOutput:
        compared = dict.fromkeys(*(pair.prior, pair.posterior) for pair in self._pairs)
        found = (
            estimate.changed(element=label or None)
            for name in compared
            for label, values in self._quantities[name].items()
            for estimate in estimates(name, values.ravel())
        )
        stored = judged(self._definition, [*map(self._sides, self._pairs)], found)
        return ReplicateOutput(Replicate(replicate=number, status="checked"), stored.to_bytes())

    def _sides(self, pair: Pair) -> Sides:
        labels = [*self._quantities[pair.prior]]
        first, second = (
            np.stack(np.broadcast_arrays(*map(self._quantities[name].get, labels)), axis=-1)
            for name in (pair.prior, pair.posterior)
        )
        return Sides(pair, labels, first, second)

    def _find_pairs(self) -> list[Pair]:
        """The listed pairs. Without any, it is claimed that all the quantities are the same."""
        pairs: dict[tuple[str, str], Pair] = {}
        known = partial(among_values, self._quantities)
        families: list[Family] = ["compare", "explore"]
        wanted = [(*both, f) for f in families for both in listed_pairs(self._definition, f, known)]
        if not wanted and len(self._quantities) <= _MOST_NAMES:
            wanted = [(*both, "compare") for both in combinations(self._quantities, 2)]
        for first, second, family in wanted:
            if self._quantities[first].keys() != self._quantities[second].keys():
                raise Place(family).error(
                    f"`{first}` and `{second}` do not have the same elements."
                )
            if first != second:
                pairs.setdefault(
                    (first, second), Pair(prior=first, posterior=second, family=family)
                )
        if not pairs:
            raise Place("compare").error("`kind: agreement` needs a pair of two names to compare.")
        for name, elements in self._quantities.items():
            if len({len(values) for values in elements.values()} - {1}) > 1:
                raise Place(FIELD).error(f"The elements of `{name}` have unequal numbers of calls.")
        check_comparisons([(a, Place(FIELD), len(self._quantities[a])) for a, _ in pairs], 1)
        return [*pairs.values()]
