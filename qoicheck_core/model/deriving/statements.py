"""The statements that a definition needs and does not have, each made from the program."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from qoicheck_core.base.errors import DefinitionError, Place
from qoicheck_core.base.tables import listed
from qoicheck_core.language.syntax import Derived, Name, Routine, Sampling, Statement, names_in
from qoicheck_core.model.deriving import priors, showing
from qoicheck_core.model.deriving.code import FITTED, STATISTICS, Code
from qoicheck_core.model.deriving.joint_prior import JOINT, JointPrior, Piece
from qoicheck_core.model.deriving.laws import SiteLaw
from qoicheck_core.model.deriving.likelihoods import likelihood, refusal
from qoicheck_core.model.deriving.routines import Computed
from qoicheck_core.model.deriving.sites import Sites
from qoicheck_core.stan.syntax import dependence, tree


class Deriver:
    """Collects derived `statements`. The user has `stated` some names, and `taken` others for
    quantities, so the program's variables of those names are computed where they are read.
    """

    def __init__(self, sites: Sites, stated: Collection[str], taken: Collection[str]) -> None:
        self.sites, self._stated = sites, stated
        self._taken = {*taken} & sites.code.computed.keys()
        self.statements: dict[str, Statement] = {}
        code = sites.code
        transforms = (name for name in stated if name in code.computed)
        self.replaced = {*code.behind(name) for name in transforms} & code.program.parameters.keys()
        self.replaced -= {*stated}  # The user draws a transform of them instead.

    def outcome(self, name: str, *, is_simulated: bool = False) -> Statement | None:
        """Adds its statement. If it is transformed data, gives the statement of its real value."""
        code = self.sites.code
        indicator = self.sites.indicator(name) if is_simulated else ""  # It is then drawn anew.
        following = {n for n in code.computed if indicator in code.behind(n)}
        law, reads = likelihood(self.sites, name, self._taken | following)
        offsets = [site.at for site in self.sites.of(name).values()]
        text = (
            showing.drawing(law)
            if isinstance(law, SiteLaw)
            else showing.by_its_lines(code, name, "~", offsets)
        )
        self._add(_statement("response", name, text, reads, law=law))
        if name in code.program.data:
            return None
        observed = self._computed(code, name)
        self.read(use.name for use in names_in(observed.expression))
        return observed

    def read(self, names: Iterable[str]) -> None:
        """Adds the program's variables among those names, and all that they are computed from."""
        program, sites = self.sites.code.program, self.sites
        for name in names:
            if name in self.statements or name in self._stated or name in self._taken:
                continue
            if name in sites.code.computed:
                self._add(self._computed(sites.code, name))
            elif (
                name in program.outputs.keys() - program.parameters.keys() - program.random_outputs
            ):
                self._add(self._computed(sites.generating, name))

    def parameters_behind(self, name: str) -> set[str]:
        """Those that its derived statement would need, without what the user has stated."""
        sites, program = self.sites, self.sites.code.program
        code = sites.code if name in sites.code.types else sites.generating
        sources = {n: read for n, read in code.sources.items() if n not in self._stated}
        return dependence.behind([name], sources) & program.parameters.keys() - {*self._stated}

    def some_priors(self, names: Iterable[str]) -> None:
        """Adds those of the parameters that can be drawn in order."""
        laws = {n: law for n in names if (law := priors.in_order(self.sites, n, self._taken))}
        for name, law in laws.items() if priors.are_acyclic(self.sites, laws) else ():
            self._add(_statement("prior", name, showing.drawing(law), law.slice.inputs, law=law))

    def all_priors(self, names: list[str]) -> None:
        """Adds them all: in order if they allow it, and otherwise jointly."""
        sites, program = self.sites, self.sites.code.program
        if flat := [name for name in names if priors.is_improper(sites, name)]:
            raise program.parameters[flat[0]].place.error(
                f"The prior of {listed([f'`{name}`' for name in flat], 6)} is flat, and so cannot "
                "be drawn from. Give it a proper prior in the program, or one to simulate from in "
                "`prior`. A check of the real fit needs none: choose a `kind` such as "
                "`posterior_predictive` or `agreement`."
            )
        is_whole = len(names) == len(program.parameters)
        if not (is_whole and priors.cutting_constraints(sites)):
            self.some_priors(names)
        if not (rest := [name for name in names if name not in self.statements]):
            return
        if not is_whole:
            why = "Its prior can only be drawn together with all the other parameters"
            raise refusal(sites.code, sites.code.types[rest[0]].at, rest[0], why)
        self._jointly()

    def _jointly(self) -> None:
        sites, code = self.sites, self.sites.code
        of_priors = {site.at for site in sites.all if site.name in code.program.parameters}
        for at in sorted(sites.of_likelihood & {*sites.loose, *of_priors}):
            message = (
                "This statement has terms of both the prior and the likelihood. Split it in two."
            )
            raise code.program.place(at).error(message)
        law = JointPrior(sites, [])
        try:
            reads = tuple(law.program.data)
        except DefinitionError:
            raise Place("prior").error(
                "The prior depends on the outcome, so write it here."
            ) from None
        self._add(_statement("prior", JOINT, "", reads, law=law))
        sizes = sorted(
            tree.variables_in(*(d.type for d in code.program.parameters.values()))
            - code.program.parameters.keys()
        )
        for name in code.program.parameters:
            text = f"{name} ~ (by NUTS, on the terms of the program's prior)"
            self._add(_statement("prior", name, text, (JOINT, *sizes), routine=Piece(code, name)))

    def _computed(self, code: Code, name: str) -> Statement:
        sites = self.sites
        learnt = sites.learnt(code)
        found = code.slice([name], self._taken - {name}, learnt - {name})
        routine = Computed(code, name, found)
        field = "data" if code.is_data(name) else "prior"
        is_of_outcome = name not in sites.outcomes and code.reads(
            sites.outcomes, tree.Variable(name)
        )
        if sites.is_by_row(code, name) and (
            is_of_outcome or (field == "prior" and routine.in_lanes)
        ):
            field = "response"
        statement = _statement(
            field, name, showing.computing(code, name, found), found.inputs, routine=routine
        )
        expression = statement.expression
        assert isinstance(expression, Derived)
        if name in learnt:
            expression = replace(expression, learnt=frozenset(found.inputs))
        elif field == "data" and _hides_a_statistic(sites, code, routine):
            expression = replace(expression, is_for_fitted_rows=True)
        return replace(statement, expression=expression)

    def _add(self, statement: Statement) -> None:
        self.statements[statement.name] = statement
        self.read(use.name for use in names_in(statement.expression))


def _statement(
    field: str,
    name: str,
    text: str,
    reads: tuple[str, ...],
    *,
    routine: Routine | None = None,
    law: Sampling | None = None,
) -> Statement:
    place = Place(field, source=text)
    inputs = tuple(Name(place, read.removeprefix(FITTED)) for read in reads)
    learnt = frozenset(read for read in reads if read.startswith(FITTED))
    return Statement(
        place, name, Derived(place, reads, inputs, routine, law, learnt), law is not None
    )


def _hides_a_statistic(sites: Sites, code: Code, routine: Computed) -> bool:
    """Whether a function may learn from the rows that it is given, as a QR decomposition does."""
    for call in tree.calls_in(*routine.slice.statements):
        inner = {c.name for c in tree.calls_in(*code.functions.get(call.name, ()))}
        whole = (a.name for a in call.arguments if isinstance(a, tree.Variable))
        may_learn = not routine.in_lanes or not inner.isdisjoint(STATISTICS)
        if may_learn and any(sites.is_by_row(code, name) for name in whole):
            return True
    return False
