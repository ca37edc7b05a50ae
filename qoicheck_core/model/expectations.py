"""The statement behind each `expected(y)`: the mean of an outcome given the parameters."""

from qoicheck_core.language.distributions import DISTRIBUTIONS
from qoicheck_core.language.distributions.compounds import COMPOUNDS
from qoicheck_core.language.signatures import EXPECTED
from qoicheck_core.language.syntax import Call, Derived, Expression, Law, Name, Statement, rewritten
from qoicheck_core.model.model import Model


def with_expectations(model: Model) -> Model:
    uses = {use.name: use for use in model.uses() if use.name.startswith(f"{EXPECTED} ")}
    return model.with_generative({name: _statement(model, use) for name, use in uses.items()})


def _statement(model: Model, use: Name) -> Statement:
    name = use.name.removeprefix(f"{EXPECTED} ")
    drawn = model.generative.get(name)
    mean: Expression | None = None
    if drawn and drawn.drawn and drawn.place.field == "response":
        match rewritten(drawn, lambda node: node).expression:
            case Derived(law=Law() as law) as derived:
                mean = derived.reading(law.mean)
            case Call(name=family) as call if family in DISTRIBUTIONS or family in COMPOUNDS:
                mean = Call(drawn.place, EXPECTED, (call,))
    if not (drawn and mean):
        raise use.place.error(
            f"`expected` needs an outcome that a `~` draws, and `{name}` is none."
        )
    return Statement(drawn.place, use.name, mean)
