"""Agreement on one fit of the real data."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from qoicheck_core.base import limits
from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import DefinitionError, OutOfRange, Place
from qoicheck_core.checks.agreement.judging import Sides, judged
from qoicheck_core.checks.kind import Runner, Settings
from qoicheck_core.checks.paired import noise
from qoicheck_core.checks.paired.gap import noise_share, repeats_needed
from qoicheck_core.checks.paired.meanings import meanings
from qoicheck_core.checks.ranks.pairing import (
    check_comparisons,
    common_elements,
    listed_pairs,
    named,
)
from qoicheck_core.checks.real_data.data import RealData
from qoicheck_core.checks.real_data.predictions import Predictions
from qoicheck_core.checks.real_data.records import Estimate
from qoicheck_core.checks.real_data.runner import density_gap, fitted, with_values
from qoicheck_core.checks.real_data.statistics import estimates
from qoicheck_core.fitting.inferences import dry_run
from qoicheck_core.fitting.stored import Fetch
from qoicheck_core.language.arrays import real, shape_of, size_of
from qoicheck_core.language.labels import element_names
from qoicheck_core.language.syntax import Name
from qoicheck_core.model.binding import Binder, by_statements
from qoicheck_core.model.graph import Given, Node, Rule, first_missing, reachable
from qoicheck_core.model.model import Model
from qoicheck_core.model.sides import Side
from qoicheck_core.model.validation.grids import check_grids
from qoicheck_core.records.outline import Family, Outline, Pair
from qoicheck_core.records.payloads import ReplicateOutput
from qoicheck_core.records.replicates import Replicate
from qoicheck_core.stan.funnels import funnels
from qoicheck_core.statistics.ranks import thin

_DRAWS, _TRIAL_DRAWS, _TRIAL_REPEATS = 200, 20, 8
_MOST_ROWS = 100_000_000  # That the repeats of a pair simulate over all the draws.
_LEEWAY = 1.4  # `same` needs an upper limit of twice the tolerance, and here repeats are the cost.
_TO_RANK = 20  # The fewest repeats of a single prediction.


@dataclass(frozen=True, eq=False)
class _Bound:
    pair: Pair
    nodes: tuple[Node, Node]
    place: Place


def outline_of(data: RealData) -> Outline:
    """The outline, after the pairs have been evaluated at a few rough draws."""
    tried, model = dry_run(data.model, data.fitted), data.model
    bound = _bind(model, ())
    if tried.draws and not any(np.isnan(x).any() for x in tried.draws.values()):
        with suppress(OutOfRange):  # Without warm-up, the draws lie anywhere.
            _Pairs(Predictions(data, tried.draws, 0, is_fit=False)).elements()
    pairs = tuple(each.pair for each in bound)
    return Outline.of(
        data.definition,
        engine=tried.engine,
        replicates=1,
        pairs=pairs,
        meanings=meanings(model, pairs),
        derived=model.derived_in_order,
        funnels=funnels(model.program),
        unchecked=(),
        warnings=tried.warnings,
    )


@dataclass(frozen=True)
class FitRunner(Runner):
    data: RealData
    outline: Outline

    def run(self, number: int, settings: Settings, fetch: Fetch) -> ReplicateOutput:
        output = ReplicateOutput(Replicate(replicate=number, status="failed"))
        try:
            output = with_values(output, self.data)
            fit, output = fitted(self.data, self.outline, output, fetch)
            pairs = _Pairs(predictions := Predictions(self.data, fit.draws, number))
            stored = judged(self.data.definition, pairs.sides(), pairs.estimates())
        except DefinitionError as error:
            return output.changed(status="failed", error=error.problems[0])
        return replace(output, scores=stored.to_bytes()).changed(density=density_gap(predictions))


def _bind(model: Model, absent: Iterable[str]) -> list[_Bound]:
    """The listed pairs, and each name whose statement Stan's output could differ from."""
    stated, as_fitted = by_statements(model, [*absent]), Binder(model, "posterior", [*absent])
    pairs: dict[tuple[str, str], _Bound] = {}

    def bound(first: Name, second: Name, family: Family) -> _Bound:
        pair = Pair(prior=str(first), posterior=str(second), family=family)
        node = as_fitted.bind(second)
        if noise.outputs_behind(node) == noise.outputs_behind(own := stated.bind(second)):
            node = node if first_missing(own) else own  # One node, so that it is simulated once.
        return _Bound(pair, (stated.bind(first), node), first.place)

    def is_hidden(each: _Bound) -> bool:
        return isinstance(each.nodes[1], Given) and isinstance(each.nodes[0], Rule)

    own = [n for n in (*model.of_prior(), *model.quantities) if n in model.outputs]
    automatic = [bound(use, use, "automatic") for use in map(model.use, own)]
    automatic = [b for b in automatic if is_hidden(b) and not noise.why_unpaired(model, *b.nodes)]
    claims, questions = (
        [
            bound(*both, f)
            for both in listed_pairs(model.definition, f, lambda *at: named(model, *at))
        ]
        for f in ("compare", "explore")
    )
    for each in (*claims, *automatic, *questions):
        if reason := noise.why_unpaired(model, *each.nodes):
            raise each.place.error(f"{reason} `kind: calibration` can compare it by its ranks.")
        if each.pair.prior != each.pair.posterior or is_hidden(each):
            pairs.setdefault((each.pair.prior, each.pair.posterior), each)
    if not pairs:
        raise Place("compare").error("`kind: agreement` needs a pair of two names to compare.")
    check_grids(model, stated, [each.nodes[0] for each in pairs.values()])
    return [*pairs.values()]


class _Pairs:
    """The pairs at the draws of a fit."""

    def __init__(self, predictions: Predictions) -> None:
        self._definition, self._whole = predictions.data.definition, predictions.side
        self._bound = _bind(
            predictions.model, predictions.model.outputs.keys() - predictions.draws.keys()
        )
        self._side = self._at(_DRAWS, "paired")
        self._values: dict[Node, list[Array]] = {}

    def elements(self) -> dict[_Bound, list[str]]:
        """Each pair's elements. It refuses sides that do not match."""
        roots = (*each.nodes for each in self._bound)
        first = {n: x for n, [x] in self._whole.simulated(roots, 1, range(1)).items()}
        found = {}
        for each in self._bound:
            a, b = (first[node] for node in each.nodes)
            labels = common_elements(each.pair, each.place, a, b)
            found[each] = [*element_names(shape_of(a), labels)]
        sizes = [(b.pair.prior, b.place, len(found[b])) for b in self._bound]
        check_comparisons(sizes, limits.RANKS // limits.COMPARISONS)
        return found

    def sides(self) -> list[Sides]:
        repeats = self._repeats(elements := self.elements())
        by_count: dict[int, list[Node]] = {}
        for node, count in repeats.items():
            by_count.setdefault(count, []).append(node)
        for count, nodes in by_count.items():
            self._values |= self._side.simulated(nodes, count)
        return [self._sides(each, elements[each], self._values) for each in self._bound]

    def estimates(self) -> Iterator[Estimate]:
        """Each name's posterior: from all the draws, unless it needs a grid."""
        nodes = {b.pair.prior: b.nodes[0] for b in self._bound}
        nodes |= {b.pair.posterior: b.nodes[1] for b in self._bound}
        for name, node in nodes.items():
            on_grid = any(isinstance(n, Rule) and n.rows for n in reachable([node]))
            [draws] = self._values[node][:1] if on_grid else self._whole.simulated([node], 1)[node]
            yield from estimates(name, real(draws))

    def _at(self, count: int, purpose: str) -> Side:
        whole = self._whole
        return whole.at_draws(thin(whole.draws, min(count, whole.draws)), purpose)

    def _repeats(self, elements: Mapping[_Bound, list[str]]) -> dict[Node, int]:
        """How often to simulate each node, by trial simulations that are not judged."""
        side, tolerance = self._side, self._definition.tolerance
        noisy = [each for each in self._bound if noise.is_noisy(*each.nodes)]
        trial = self._at(_TRIAL_DRAWS, "trial")
        tried = trial.simulated((*each.nodes for each in noisy), _TRIAL_REPEATS)
        counts = dict.fromkeys((*each.nodes for each in self._bound), 1)
        for each in noisy:
            sides = self._sides(each, elements[each], tried)
            found = [gap.judged(tolerance) for gap in sides.gaps()]
            # A wide gap is clear from fewer repeats than it takes to show that there is none.
            least = min(
                (f.distance or 0 if f and f.verdict == "differ" else 0 for f in found), default=0
            )
            variance = np.array([gap.variance for gap in sides.gaps()])
            precision = max(_LEEWAY * tolerance, least / 4)
            needed = repeats_needed(
                noise_share(sides.first, sides.second, variance), side.draws, precision
            )
            needed = min(
                needed, noise.affordable_repeats(side, each.nodes, _MOST_ROWS // side.draws)
            )
            needed = max(needed, _TO_RANK) if sides.is_single else needed
            for node in filter(noise.is_noisy, each.nodes):
                counts[node] = max(counts[node], needed)
        return counts

    def _sides(
        self, each: _Bound, elements: list[str], values: Mapping[Node, list[Array]]
    ) -> Sides:
        runs = [values[node] for node in each.nodes]
        if any(size_of(x) != len(elements) for run in runs for x in run):
            raise each.place.error("Its length differs between simulations. Summarise it.")
        if (shared := min(map(len, runs))) > 1:
            runs = [run[:shared] for run in runs]
        first, second = (
            np.array([real(x).reshape(len(x), len(elements)) for x in run]) for run in runs
        )
        is_single = noise.is_single_prediction(self._side, *each.nodes)
        terms = [(self._side, node) for node in each.nodes]
        return Sides(each.pair, elements, first, second, is_single, terms)
