"""The groups of compared names that describe one population."""

from collections.abc import Iterable
from itertools import product

from qoicheck_core.checks.paired.records import Populations
from qoicheck_core.checks.ranks.records import Comparison

type ByPair = dict[tuple[str, str], list[Comparison]]


def by_pair(comparisons: Iterable[Comparison]) -> ByPair:
    """The elements of each pair, without those that are constant."""
    found: ByPair = {}
    for c in comparisons:
        if c.verdict != "constant":
            found.setdefault((c.prior, c.posterior), []).append(c)
    return found


def is_same(c: Comparison) -> bool:
    """Whether the sides are the same. Single predictions must agree in their spread too."""
    by_spread = c.decided_by == "ranks" and c.verdict == "fail"
    return bool(c.paired and c.paired.verdict == "same") and not by_spread


def populations(comparisons: Iterable[Comparison]) -> Populations:
    """The groups, those of the claims first. No group has two names that were seen to differ."""
    pairs = by_pair(c for c in comparisons if c.prior != c.posterior and c.paired)
    same = [pair for pair, elements in pairs.items() if all(map(is_same, elements))]
    apart = {
        frozenset(pair)
        for pair, elements in pairs.items()
        if any(c.verdict == "fail" and not is_same(c) for c in elements)
    }
    names = [*dict.fromkeys(*pair for pair in pairs if pair in same or frozenset(pair) in apart)]
    group = {name: frozenset([name]) for name in names}
    for first, second in sorted(same, key=lambda pair: _farthest(pairs[pair])):
        if apart.isdisjoint(map(frozenset, product(group[first], group[second]))):
            joined = group[first] | group[second]
            group |= dict.fromkeys(joined, joined)
    position = {name: i for i, name in enumerate(names)}
    return tuple(tuple(sorted(g, key=position.__getitem__)) for g in dict.fromkeys(group.values()))


def _farthest(elements: list[Comparison]) -> float:
    return max(c.paired.distance_upper or 0 for c in elements if c.paired)
