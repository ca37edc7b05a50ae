"""Which of the program's summands stand against which of the definition's statements."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal

from qoicheck_core.model.density.jacobians import ChangeOfVariables
from qoicheck_core.model.model import Model
from qoicheck_core.stan.summands import Summand, Summands
from qoicheck_core.stan.syntax import tree
from qoicheck_core.stan.syntax.dependence import behind


@dataclass(frozen=True)
class Match:
    """A summand's part, and the statements that it may belong to, the likeliest first.

    It `counts` toward what is compared, is `left out` with a name that has no density in the
    definition, or is `unknown`.
    """

    part: Literal["counts", "left out", "unknown"]
    owners: list[str]


class Matching:
    """`compared` are the names whose statements can be set against the program. `left_out` are the
    parameters and outcomes that leaves to the ranks.
    """

    def __init__(
        self,
        model: Model,
        summands: Summands,
        stated: Collection[str],
        changes: Iterable[ChangeOfVariables],
    ) -> None:
        program, self._model = model.program, model
        self._sources = {n: s for n, s in summands.sources.items() if n not in stated}
        self._drawn_as = {name: change.drawn for change in changes for name in change.parameters}
        drawn = {s.name for s in model.generative.values() if s.drawn and s.place.field != "data"}
        outcomes = {n for n in program.data if n in stated or model.needed_by([n]) & drawn}
        outcomes |= {*stated} & {*model.observed_as}  # One may be transformed data.
        self._random = {*program.parameters, *outcomes, *stated}
        direct = {name for name in stated if name in program.parameters or name in outcomes}
        self.compared = direct | {*names for names in self._drawn_as.values()}
        if not model.on_real_data:  # The definition may have integrated such a parameter out.
            unstated = program.parameters.keys() - model.generative.keys()
            explained = {n: s for n, s in summands.sources.items() if n not in model.generative}
            for summand in summands.all:
                reads = behind((*term.reads for term in summand.terms), explained)
                if reads & unstated - self._drawn_as.keys():
                    self.compared -= self._subjects(summand) or self._reads(summand)
        self.left_out = self._as_drawn({*program.parameters, *outcomes}) - self.compared
        self.matches = [*map(self._match, summands.all)]

    def _match(self, summand: Summand) -> Match:
        subjects = self._as_drawn(self._subjects(summand))
        reads = self._as_drawn(self._reads(summand)) & self.compared

        def depth(name: str) -> tuple[bool, int, str]:
            return name in subjects, len(self._model.needed_by([name])), name

        owners = sorted(reads or self.compared, key=depth, reverse=True)
        if not self.left_out or (subjects and subjects <= self.compared):
            return Match("counts", owners)
        return Match("left out" if subjects and subjects <= self.left_out else "unknown", owners)

    def _subjects(self, summand: Summand) -> set[str]:
        """The random names that it is a density of. Empty if it has a term of another sort."""
        terms = [term for term in summand.terms if self._behind(term.reads)]
        variates = [term.density.variate for term in terms if term.density]
        return self._behind(tree.variables_in(*variates)) if len(variates) == len(terms) else set()

    def _reads(self, summand: Summand) -> set[str]:
        return self._behind(*term.reads for term in summand.terms)

    def _behind(self, names: Iterable[str]) -> set[str]:
        return behind(names, self._sources) & self._random

    def _as_drawn(self, names: Iterable[str]) -> set[str]:
        return {*self._drawn_as.get(name, [name]) for name in names}
