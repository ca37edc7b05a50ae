"""The answer in plain words: which names are the same, and how the others differ."""

from collections.abc import Iterable, Iterator, Sequence

from qoicheck_core.base.tables import listed
from qoicheck_core.checks.ranks.populations import ByPair, by_pair, is_same
from qoicheck_core.checks.ranks.records import Answer, Comparison

_MOST_SENTENCES = 4  # Of each sort.
_DIAGNOSES = {"too_narrow": "too narrow for", "too_wide": "too wide for"}


def headline(answer: Answer) -> str:
    """What differs from the program comes first if it fails the check, and otherwise last."""
    pairs = by_pair(c for c in answer.comparisons if c.prior != c.posterior)
    is_mismatch = answer.density and answer.density.verdict == "differ"
    words = _Words(answer, pairs)
    sentences = [
        *_few([*words.populations()], "groups of names are the same"),
        *_few([*words.gaps()], "pairs differ"),
        *_few([*words.unsettled()], "pairs are left to their ranks"),
        *_on_the_fits(answer.comparisons, is_all=not (pairs or is_mismatch)),
    ]
    if density := answer.density:
        sentences.insert(0 if is_mismatch else len(sentences), density.in_words)
    return " ".join(filter(None, sentences))


class _Words:
    def __init__(self, answer: Answer, pairs: ByPair) -> None:
        self._pairs, self._groups = pairs, answer.populations or ()
        self._group = {name: i for i, group in enumerate(self._groups) for name in group}
        self._population = {m.name: m.population for m in answer.meanings or () if m.population}
        self._described: set[str] = set()

    def populations(self) -> Iterator[str]:
        for group in (group for group in self._groups if len(group) > 1):
            self._described |= {*group}
            grids = [name for name in group if name in self._population]
            formulas = [name for name in group if name not in grids]
            if grids and formulas:
                verb = "is" if len(formulas) == 1 else "are"
                population = self._population[grids[0]]
                yield f"{_names(formulas)} {verb} {population}, the same as {_names(grids)}."
            else:
                population = f": {self._population[grids[0]]}" if grids else ""
                yield f"{_names(group)} are the same{population}."

    def gaps(self) -> Iterator[str]:
        """Each claim that fails, and each other group once, against the earliest that it can."""

        def order(pair: tuple[str, str]) -> tuple[object, ...]:
            groups = [self._group.get(name, len(self._groups)) for name in pair]
            return not self._pairs[pair][0].claim, groups, [n in self._population for n in pair]

        told: set[int | str] = set()
        for pair in sorted(self._pairs, key=order):
            elements = self._pairs[pair]
            failed = [c for c in elements if c.verdict == "fail" and c.decided_by != "own_ranks"]
            groups = {self._group.get(name, name) for name in pair}
            if failed and (failed[0].claim or len(groups) == 1 or not groups <= told):
                told |= groups
                yield self._gap(failed, len(elements))

    def unsettled(self) -> Iterator[str]:
        """The pairs that no population or gap tells of."""
        told = set[frozenset[str]]()
        for (first, second), elements in self._pairs.items():
            verdicts, both = {c.verdict for c in elements}, frozenset([first, second])
            is_placed = both <= self._group.keys() and any(c.paired for c in elements)
            is_told = is_placed and self._group[first] == self._group[second]
            if "fail" in verdicts or is_told or both in told or all(map(is_same, elements)):
                continue
            told.add(both)
            if verdicts & {"undetermined", "noisy"}:
                yield f"Whether `{second}` is `{first}` is undecided."
            elif all(uppers := [(c.paired and c.paired.distance_upper) or 0 for c in elements]):
                within = f"to within {max(uppers):.2g} posterior SDs"
                yield f"`{second}` agrees with `{first}` in their ranks, and {within}."
            else:
                yield f"`{second}` agrees with `{first}` in their ranks."

    def _gap(self, failed: Sequence[Comparison], total: int) -> str:
        worst = max(failed, key=lambda c: (c.paired and c.paired.distance) or 0)
        first, second = f"`{worst.prior}`", f"`{worst.posterior}`"
        if worst.prior in self._population and worst.prior not in self._described:
            self._described.add(worst.prior)
            first += f", {self._population[worst.prior]}"
        if not worst.element:
            return f"{second} is {_how(worst)} {first}."
        return (
            f"In {len(failed):,} of {total:,} elements, {second} is not {first}. At "
            f"`[{worst.element}]` it is {_how(worst)} that."
        )


def _how(c: Comparison) -> str:
    if c.paired and c.paired.in_words:
        return c.paired.in_words
    if c.diagnosis == "shifted" and c.bias:
        return f"{abs(c.bias):.2g} {'higher' if c.bias > 0 else 'lower'} than"
    return _DIAGNOSES.get(c.diagnosis or "", "not distributed as")


def _on_the_fits(comparisons: Sequence[Comparison], *, is_all: bool) -> Iterator[str]:
    """Sentences on the names that are compared with themselves."""
    own = [c for c in comparisons if c.prior == c.posterior or c.decided_by == "own_ranks"]
    failed = [c for c in own if c.verdict == "fail"]
    differing = {c.posterior: c for c in reversed(failed) if c.decided_by == "paired"}
    for c in [*differing.values()][:_MOST_SENTENCES]:
        yield f"Stan's `{c.label}` is {_how(c)} its statement in the definition."
    if missed := [*dict.fromkeys(c.posterior for c in failed if c.posterior not in differing)]:
        yield f"The fits do not recover the true values of {_names(missed)}."
    names = [*dict.fromkeys(c.posterior for c in own if c.verdict != "constant")]
    if is_all and names and all(c.verdict in ("pass", "suspect", "constant") for c in own):
        if all(c.decided_by == "paired" or c.verdict == "constant" for c in own):
            yield f"Stan computes {_names(names)} as the definition does."
        else:
            yield f"The fits are calibrated for {_names(names)}."


def _names(names: Iterable[str]) -> str:
    *others, last = quoted = [f"`{name}`" for name in names]
    if len(quoted) > 5:
        return listed(quoted, 4)
    return f"{', '.join(others)} and {last}" if others else last


def _few(sentences: list[str], sort: str) -> list[str]:
    more = len(sentences) - _MOST_SENTENCES
    return sentences if more < 2 else [*sentences[:_MOST_SENTENCES], f"{more:,} more {sort}."]
