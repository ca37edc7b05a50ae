"""From a definition to the list of pairs to compare, each bound on its two sides."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from qoicheck_core.base import limits
from qoicheck_core.base.errors import Place
from qoicheck_core.checks.calibration.sources import Simulator, Uploads
from qoicheck_core.checks.ranks.pairing import listed_pairs
from qoicheck_core.checks.ranks.records import LOG_LIKELIHOOD
from qoicheck_core.definition.fields import Definition
from qoicheck_core.fitting.inferences import program_of
from qoicheck_core.language.syntax import Name, Statement, names_in
from qoicheck_core.model.binding import Binder
from qoicheck_core.model.graph import Given, Missing, Node, first_missing, reachable
from qoicheck_core.model.likelihood import add_log_likelihood
from qoicheck_core.model.model import Model, Supply
from qoicheck_core.model.sides import Constants
from qoicheck_core.model.validation.grids import check_grids
from qoicheck_core.model.validation.labels import check_labels
from qoicheck_core.model.validation.names import check_names, check_stan_data, check_use, checked
from qoicheck_core.records.outline import Family, Pair, Unchecked


@dataclass(frozen=True)
class BoundPair:
    pair: Pair
    prior: Node
    posterior: Node
    place: Place


class Plan:
    """Raises `DefinitionError` for all that can be known to be wrong without simulating."""

    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.program = program_of(definition)
        self.source: Simulator | Uploads | None = None
        if definition.simulator:
            self.source = Simulator(definition)
        elif definition.datasets is not None:
            self.source = Uploads(definition.datasets, self.program)
        uploaded = len(self.source) if isinstance(self.source, Uploads) else 0
        self.most_replicates = definition.replicates or uploaded
        if self.most_replicates > limits.REPLICATES:
            raise Place("datasets").error(f"There are more than {limits.REPLICATES:,} of them.")
        self.names = Model(
            definition, self.program, self.source.supply if self.source else Supply({})
        )
        if isinstance(self.source, Simulator):
            check_stan_data(self.names, self.source.program)
        self.unchecked = add_log_likelihood(self.names, definition)
        check_names(self.names)
        check_labels(self.names)
        self._prior = Binder(self.names, "prior")
        self._posterior = Binder(self.names, "posterior")
        self.model = {name: self._prior.bind(self._use(name)) for name in self.names.model}
        self.known = self.names.known_when_fitting()
        latent = [name for name, statement in self.names.model.items() if statement.drawn]
        self.true = [
            n for n in dict.fromkeys(self.names.of_prior() + latent) if n not in self.known
        ]
        self.discard = self._discard(definition.discard_if) if definition.discard_if else None
        self.constants: Constants = {}

        claims, questions = list(self._listed("compare")), list(self._listed("explore"))
        pairs: dict[tuple[str, str], BoundPair] = {}
        for bound in (*claims, *self._automatic([*claims, *questions]), *questions):
            pairs.setdefault((bound.pair.prior, bound.pair.posterior), bound)
        self.pairs = list(pairs.values())
        if not self.pairs:
            field = "simulator" if definition.simulator else "datasets" if uploaded else "prior"
            raise Place(field).error(
                f"There is nothing to compare: `{field}` defines none of the program's parameters "
                f"({', '.join(self.program.parameters)})."
            )
        sides = [side for bound in self.pairs for side in (bound.prior, bound.posterior)]
        check_grids(self.names, self._prior, sides)
        read = reachable(bound.posterior for bound in self.pairs)
        from_fit = {node.name for node in read if isinstance(node, Given)}
        self.from_stan = [s.name for s in self._shared_with_stan() if s.name in from_fit]

    def _use(self, name: str) -> Name:
        statement = self.names.statements.get(name)
        return Name(statement.place if statement else Place(f"quantities.{name}"), name)

    def _bind(self, prior: Name, posterior: Name, family: Family) -> BoundPair:
        pair = Pair(prior=str(prior), posterior=str(posterior), family=family)
        return BoundPair(
            pair, self._prior.bind(prior), self._posterior.bind(posterior), prior.place
        )

    def _discard(self, text: str) -> Node:
        """A rule that read a parameter would change the prior, but not the Stan program's."""
        expression = checked(self.names, text, "discard_if")
        statement = Statement(Place("discard_if"), "discard_if", expression)
        from_data = Binder(self.names, "posterior", recompute=self.names.outputs)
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
        name = self.names.parse(text, field)
        if not isinstance(name, Name):
            raise Place(field).error("Expected a name. Give the expression one in `quantities`.")
        name = Name(Place(field), name.name, name.grid)
        for entry in self.unchecked:
            if entry.name == name.name:
                raise name.place.error(f"`{name}` cannot be compared. {entry.reason}")
        check_use(self.names, name)
        return name

    def _automatic(self, listed: list[BoundPair]) -> Iterator[BoundPair]:
        """Each true value that the fit outputs, the log-likelihood, and the other quantities."""
        names, program = self.names, self.program
        true = [name for name in names.of_prior() if name in names.outputs]
        for name, declared in program.parameters.items():
            if name in names.statements and declared.numeric:
                true.append(name)
            else:
                reason = "No statement gives this parameter a true value."
                if not declared.numeric:
                    reason = f"Values of type `{declared.type.base}` cannot be compared."
                self.unchecked.append(Unchecked(name=name, reason=reason))
        for name in true:
            use = self._use(name)
            yield self._bind(use, use, "automatic")

        named = {name for bound in listed for name in (bound.pair.prior, bound.pair.posterior)}
        # On the posterior side Stan's output hides a quantity of its name, which would go untested.
        named -= {s.name for s in self._shared_with_stan()} - {b.pair.prior for b in listed}
        parts = {u.name for s in names.statements.values() for u in names_in(s.expression)}
        likelihood = [LOG_LIKELIHOOD] if LOG_LIKELIHOOD in names.statements else []
        for name in dict.fromkeys(likelihood + [q for q in names.quantities if q not in named]):
            check_use(names, use := self._use(name))
            bound = self._bind(use, use, "automatic")
            bound = self._likelihood(bound) if name == LOG_LIKELIHOOD else bound
            derived = name not in names.quantities and self.definition.log_lik is None
            if not (missing := _first_missing(bound)):
                yield bound
            elif derived or name in parts:
                advice = " Give `log_lik` to check it." if derived else ""
                self.unchecked.append(Unchecked(name=name, reason=f"{missing.reason}.{advice}"))
            else:
                raise missing.use.place.error(f"{missing.reason}.")

    def _likelihood(self, bound: BoundPair) -> BoundPair:
        """It must be one function on both sides, though Stan's `mu` may not be the response's."""
        own = [s.name for s in self._shared_with_stan() if s.name in self.names.model]
        node = Binder(self.names, "posterior", recompute=own).bind(self._use(LOG_LIKELIHOOD))
        recomputed = replace(bound, posterior=node)
        return bound if _first_missing(recomputed) else recomputed

    def _shared_with_stan(self) -> list[Statement]:
        """Computed names outside `prior` that the program outputs too."""
        shared = (s for s in self.names.statements.values() if s.name in self.names.outputs)
        return [s for s in shared if not s.drawn and s.place.field != "prior"]


def _first_missing(bound: BoundPair) -> Missing | None:
    return first_missing(bound.prior, bound.posterior)
