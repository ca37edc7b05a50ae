"""From a definition to the list of pairs to compare, each bound on its two sides."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from qoicheck_core.base import limits
from qoicheck_core.base.errors import Place
from qoicheck_core.checks.calibration.sources import source_of
from qoicheck_core.checks.paired.noise import is_noisy, outputs_behind, why_unpaired
from qoicheck_core.checks.ranks.pairing import listed_pairs, named
from qoicheck_core.definition.fields import Definition
from qoicheck_core.language.syntax import Name, Statement, names_in
from qoicheck_core.model.binding import Binder, by_statements
from qoicheck_core.model.compiling import program_of, simulated_model
from qoicheck_core.model.graph import Given, Missing, Node, first_missing, reachable
from qoicheck_core.model.likelihood import LOG_LIKELIHOOD
from qoicheck_core.model.sides import Constants
from qoicheck_core.model.validation.grids import check_grids
from qoicheck_core.model.validation.names import check_use, checked
from qoicheck_core.records.outline import Family, Pair, Unchecked


@dataclass(frozen=True)
class Pairing:
    """A pair's two nodes at one draw, and the one quantity whose own ranks can stand for both."""

    sides: tuple[Node, Node]
    at_truth: bool  # Whether those are of the prior side.
    own: BoundPair


@dataclass(frozen=True, eq=False)
class BoundPair:
    """A pair with the node of each side."""

    pair: Pair
    prior: Node
    posterior: Node
    place: Place
    paired: Pairing | None = None


class Plan:
    """A calibration's model, source and pairs. It refuses all that is wrong before simulating."""

    def __init__(self, definition: Definition, *, may_compile: bool = True) -> None:
        self.definition = definition
        self.program = program_of(definition)
        self.source = source_of(definition, self.program, may_compile=may_compile)
        self.most_replicates = definition.replicates or self.source.size
        if self.most_replicates > limits.REPLICATES:
            raise Place("datasets").error(f"There are more than {limits.REPLICATES:,} of them.")
        self.model = simulated_model(definition, self.program, self.source.supply)
        self.program = self.model.program
        self.unchecked = list(self.model.unchecked)
        self._prior = Binder(self.model, "prior")
        self._posterior = Binder(self.model, "posterior")
        self._stated = by_statements(self.model)
        self.nodes = {
            name: self._prior.bind(self.model.use(name)) for name in self.model.generative
        }
        self.known = self.model.known_when_fitting()
        latent = [name for name, statement in self.model.generative.items() if statement.drawn]
        self.true = [
            n for n in dict.fromkeys(self.model.of_prior() + latent) if n not in self.known
        ]
        self.discard = self._discard(definition.discard_if) if definition.discard_if else None
        self.constants: Constants = {}

        claims, questions = list(self._listed("compare")), list(self._listed("explore"))
        pairs: dict[tuple[str, str], BoundPair] = {}
        for bound in (*claims, *self._automatic([*claims, *questions]), *questions):
            pairs.setdefault((bound.pair.prior, bound.pair.posterior), bound)
        self.pairs = list(pairs.values())
        if not self.pairs:
            field = self.source.field
            raise Place(field).error(
                f"There is nothing to compare: `{field}` defines none of the program's parameters "
                f"({', '.join(self.program.parameters)})."
            )
        sides = [side for bound in self.pairs for side in (bound.prior, bound.posterior)]
        check_grids(self.model, self._prior, sides)
        read = reachable(bound.posterior for bound in self.pairs)
        from_fit = {node.name for node in read if isinstance(node, Given)}
        self.from_stan = [s.name for s in self._shared_with_stan() if s.name in from_fit]

    def _bind(self, prior: Name, posterior: Name, family: Family) -> BoundPair:
        pair = Pair(prior=str(prior), posterior=str(posterior), family=family)
        nodes = self._prior.bind(prior), self._posterior.bind(posterior)
        return BoundPair(pair, *nodes, prior.place, self._pairing(prior, posterior))

    def _pairing(self, first: Name, second: Name) -> Pairing | None:
        stated, fitted = self._stated.bind(first), self._posterior.bind(second)
        is_stans = isinstance(fitted, Given) and not isinstance(stated, Given)
        if (str(first) == str(second) and not is_stans) or why_unpaired(self.model, stated, fitted):
            return None

        def own(name: Name, posterior: Node) -> BoundPair:
            pair = Pair(prior=str(name), posterior=str(name), family="automatic")
            return BoundPair(pair, self._prior.bind(name), posterior, name.place)

        itself = own(second, fitted)
        if first_missing(itself.prior) or is_noisy(itself.prior) != is_noisy(fitted):
            return Pairing((stated, fitted), False, own(first, stated))
        if outputs_behind(fitted) <= {s.name for s in self.model.generative.values() if s.drawn}:
            return Pairing((self._prior.bind(first), itself.prior), True, itself)
        return Pairing((stated, fitted), False, itself)

    def _discard(self, text: str) -> Node:
        """The node of `discard_if`. Reading a parameter would change the prior, but not Stan's."""
        expression = checked(self.model, text, "discard_if")
        statement = Statement(Place("discard_if"), "discard_if", expression)
        from_data = Binder(self.model, "posterior", recompute=self.model.outputs)
        for use in names_in(statement.expression):
            if use.grid or first_missing(from_data.bind(use)):
                raise use.place.error(
                    f"`{use}` is not known when fitting. `discard_if` may read data and outcomes, "
                    "but no parameter, latent draw or grid."
                )
        return self._prior.rule(statement)

    def _listed(self, family: Family) -> Iterator[BoundPair]:
        for prior, posterior in listed_pairs(self.definition, family, self._named):
            bound = self._bind(prior, posterior, family)
            if missing := _first_missing(bound):
                raise missing.use.place.error(f"{missing.reason}.")
            yield bound

    def _named(self, text: str, field: str) -> Name:
        for entry in self.unchecked:
            if entry.name == text.strip().rpartition(".")[2]:
                raise Place(field).error(f"`{text}` cannot be compared. {entry.reason}")
        return named(self.model, text, field)

    def _automatic(self, listed: list[BoundPair]) -> Iterator[BoundPair]:
        """Each true value that the fit outputs, the log-likelihood, and the other quantities."""
        model, program = self.model, self.program
        true = [name for name in model.of_prior() if name in model.outputs]
        for name, declared in program.parameters.items():
            if name in model.statements and declared.numeric:
                true.append(name)
            else:
                reason = "No statement gives this parameter a true value."
                if not declared.numeric:
                    reason = f"Values of type `{declared.type.base}` cannot be compared."
                self.unchecked.append(Unchecked(name=name, reason=reason))
        for name in true:
            use = self.model.use(name)
            yield self._bind(use, use, "automatic")

        in_pairs = {name for bound in listed for name in (bound.pair.prior, bound.pair.posterior)}
        # On the posterior side Stan's output hides a quantity of its name, which would go untested.
        in_pairs -= {s.name for s in self._shared_with_stan()} - {b.pair.prior for b in listed}
        parts = model.parts()
        likelihood = [LOG_LIKELIHOOD] if LOG_LIKELIHOOD in model.statements else []
        for name in dict.fromkeys(likelihood + [q for q in model.quantities if q not in in_pairs]):
            check_use(model, use := self.model.use(name))
            bound = self._bind(use, use, "automatic")
            bound = self._likelihood(bound) if name == LOG_LIKELIHOOD else bound
            derived = name not in model.quantities and self.definition.log_lik is None
            if not (missing := _first_missing(bound)):
                yield bound
            elif derived or name in parts:
                advice = " Give `log_lik` to check it." if derived else ""
                self.unchecked.append(Unchecked(name=name, reason=f"{missing.reason}.{advice}"))
            else:
                raise missing.use.place.error(f"{missing.reason}.")

    def _likelihood(self, bound: BoundPair) -> BoundPair:
        """The pair as one function on both sides, since Stan's `mu` may not be the response's."""
        own = [s.name for s in self._shared_with_stan() if s.name in self.model.generative]
        node = Binder(self.model, "posterior", recompute=own).bind(self.model.use(LOG_LIKELIHOOD))
        recomputed = replace(bound, posterior=node)
        return bound if _first_missing(recomputed) else recomputed

    def _shared_with_stan(self) -> list[Statement]:
        """Computed names outside `prior` that the program outputs too."""
        shared = (s for s in self.model.statements.values() if s.name in self.model.outputs)
        return [s for s in shared if not s.drawn and s.place.field != "prior"]


def _first_missing(bound: BoundPair) -> Missing | None:
    return first_missing(bound.prior, bound.posterior)
