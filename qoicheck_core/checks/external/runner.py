"""A check of values that other software produced. It ranks them, and fits nothing."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from qoicheck_core.base import limits
from qoicheck_core.base.arrays import Array
from qoicheck_core.base.errors import Place
from qoicheck_core.checks.kind import Runner, Settings
from qoicheck_core.checks.ranks.confirming import replicates_to_confirm
from qoicheck_core.checks.ranks.pairing import among_values, check_comparisons, listed_pairs
from qoicheck_core.checks.ranks.ranking import rank_pair
from qoicheck_core.checks.ranks.scores import COLUMNS, Block, Scores
from qoicheck_core.definition.fields import Definition
from qoicheck_core.fitting.stored import Fetch
from qoicheck_core.inputs.values import FIELD, Element, read_values
from qoicheck_core.records.outline import Family, Outline, Pair
from qoicheck_core.records.payloads import ReplicateOutput
from qoicheck_core.records.replicates import Replicate
from qoicheck_core.statistics.ranks import thin

# Between successive ranked draws, on average. Independent draws give about 0.
_AUTOCORRELATED = 0.2


class UploadedRanks(Runner):
    """The replicates that `values` holds."""

    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self._quantities: dict[str, dict[str | None, Element]] = {}
        elements = read_values(definition.values or "")
        for element in elements:
            self._quantities.setdefault(element.quantity, {})[element.label] = element
        self._given = max(element.replicates for element in elements)
        self._count = self._replicates(self._given)
        self._max_rank = self._scale(elements)
        self._pairs = self._find_pairs()
        sizes = [(p.prior, Place(FIELD), len(self._quantities[p.prior])) for p in self._pairs]
        check_comparisons(sizes, self._count)

    def outline(self) -> Outline:
        return Outline.of(
            self._definition,
            engine=None,
            replicates=self._count,
            replicates_to_confirm=replicates_to_confirm(
                self._definition, self._count, lambda wanted: wanted <= self._given
            ),
            max_rank=self._max_rank,
            pairs=tuple(self._pairs),
            quantities=tuple(self._quantities),
            unchecked=(),
            warnings=tuple(self._warnings()),
        )

    def run(self, number: int, settings: Settings, fetch: Fetch) -> ReplicateOutput:
        scores = Scores(tuple(self._block(pair, number) for pair in self._pairs))
        return ReplicateOutput(Replicate(replicate=number, status="ranked"), scores.to_bytes())

    def _block(self, pair: Pair, number: int) -> Block:
        priors, posteriors = self._quantities[pair.prior], self._quantities[pair.posterior]
        both = [(a, posteriors[label]) for label, a in priors.items()]
        both = [(a, b) for a, b in both if number <= min(a.replicates, b.replicates)]
        labels = tuple(a.label or "" for a, _ in both)
        if not both or both[0][0].ranks is not None:
            columns = np.full((len(COLUMNS), len(both)), np.nan)
            columns[0] = [a.ranks[number - 1] for a, _ in both if a.ranks is not None]
            columns[COLUMNS.index("all_tied")] = 0
            return Block((len(both),), labels, columns)
        true = np.array([[a.prior[number - 1] for a, _ in both]])
        draws = np.column_stack([self._thinned(b.posterior[number - 1]) for _, b in both])
        return rank_pair(pair, [true], [draws], labels, self._definition.seed, number)

    def _thinned(self, draws: Array) -> Array:
        return draws[thin(len(draws), self._max_rank)]

    def _replicates(self, given: int) -> int:
        wanted = self._definition.replicates or given
        if wanted > given:
            raise Place("replicates").error(f"`values` has only {given} replicates.")
        if wanted > limits.REPLICATES:
            raise Place(FIELD).error(f"There are more than {limits.REPLICATES:,} replicates.")
        return wanted

    def _scale(self, elements: list[Element]) -> int:
        """The number of draws behind every rank. It is never guessed from the largest rank."""
        asked = self._definition.max_rank
        fewest = min((len(draws) for e in elements for draws in e.posterior), default=asked)
        ranked = [element for element in elements if element.ranks is not None]
        scales = {element.max_rank or asked for element in ranked} or {min(asked, fewest)}
        if len(scales) > 1 or (scale := scales.pop()) > min(fewest, limits.MAX_RANK):
            raise Place(FIELD).error(
                f"All ranks must have one `max_rank`, of at most {limits.MAX_RANK:,}, and all "
                "lists of draws must be as long as that."
            )
        for element in ranked:
            ranks = np.asarray(element.ranks)
            if (odd := ranks[~np.isin(ranks, np.arange(scale + 1))]).size:
                raise Place(FIELD).error(
                    f"`{element.name}` has the rank {odd[0]:g}, but a rank is a whole number from "
                    f"0 to `max_rank`, which is {scale}. Set that to the number of draws."
                )
        return scale

    def _find_pairs(self) -> list[Pair]:
        pairs: dict[tuple[str, str], Pair] = {}
        claims, questions = (self._listed(family) for family in ("compare", "explore"))
        named = {name for pair in (*claims, *questions) for name in (pair.prior, pair.posterior)}
        unnamed = [name for name in self._quantities if name not in named]
        automatic = [self._pair(name, name, "automatic") for name in unnamed]
        for pair in (*claims, *automatic, *questions):
            pairs.setdefault((pair.prior, pair.posterior), pair)
        return list(pairs.values())

    def _listed(self, family: Family) -> list[Pair]:
        known = partial(among_values, self._quantities)
        return [
            self._pair(*names, family) for names in listed_pairs(self._definition, family, known)
        ]

    def _pair(self, prior: str, posterior: str, family: Family) -> Pair:
        place = Place(FIELD if family == "automatic" else family)
        priors, posteriors = self._quantities[prior], self._quantities[posterior]
        if priors.keys() != posteriors.keys():
            raise place.error(f"`{prior}` and `{posterior}` do not have the same elements.")
        bare = [e.ranks is not None for e in (*priors.values(), *posteriors.values())]
        if any(bare) and (prior != posterior or not all(bare)):
            raise place.error(f"Ranks cannot be paired with other values: `{prior}`.")
        for label, a in () if any(bare) else priors.items():
            if odd := sorted(set(a.ids) ^ set(posteriors[label].ids)):
                raise place.error(
                    f"Only one of `{prior}` and `{posterior}` has replicate {odd[0]}."
                )
            if len(a.prior) != len(b := posteriors[label].posterior) or not b:
                advice = " Transpose the draws." if b and len(b[0]) == len(a.prior) else ""
                raise place.error(
                    f"`{a.name}` has {len(a.prior)} prior values, but `{posteriors[label].name}` "
                    f"has {len(b)} lists of draws. Each replicate needs one of each.{advice}"
                )
        return Pair(prior=prior, posterior=posterior, family=family)

    def _warnings(self) -> Iterator[str]:
        elements = [*quantity.values() for quantity in self._quantities.values()]
        if slow := [e.name for e in elements if self._autocorrelation(e) > _AUTOCORRELATED]:
            yield (
                f"Successive draws of `{slow[0]}` are correlated, even thinned to "
                f"{self._max_rank}. That can fail a right model. Give longer chains, or lower "
                "`max_rank`."
            )
        ranks = [element.ranks for element in elements if element.ranks is not None]
        if ranks:
            low, high = min(r.min() for r in ranks), max(r.max() for r in ranks)
            if ((high - low + 1) / (self._max_rank + 1)) ** sum(map(len, ranks)) < 1e-4:
                yield (
                    f"The ranks run from {low:g} to {high:g}, on a scale from 0 to "
                    f"{self._max_rank}. Check that `max_rank` is the number of draws, and that "
                    "ranks start at 0."
                )

    def _autocorrelation(self, element: Element) -> float:
        if not element.posterior:
            return 0
        draws = np.array([self._thinned(draws) for draws in element.posterior[:200]])
        with np.errstate(all="ignore"):
            centred = draws - draws.mean(axis=1, keepdims=True)
            each = (centred[:, 1:] * centred[:, :-1]).sum(axis=1) / (centred**2).sum(axis=1)
        return float(np.nan_to_num(each).mean())
