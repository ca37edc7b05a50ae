"""The ways to warm up that pilots try, and the choice among them.

Costs are counted in gradients and never timed, so that every run makes the same choice.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from qoicheck_core.definition.fields import Metric
from qoicheck_core.fitting.rules import Rules
from qoicheck_core.fitting.stan_warmup import plain_tuning
from qoicheck_core.records.diagnostics import Trial, Tuning
from qoicheck_core.stan.program import Program

VERSION = 4  # Stored fits are keyed by it. Raise it with any change to what a fit draws.
OPTIMISER_COST = 150  # Neither engine says how many gradients L-BFGS took.
INITIAL_WINDOW = 20  # Iterations from a random start, before the windows.
_MOST_DENSE = 120  # Stan factors a dense metric at every iteration.
_FAILURE = 5  # Times the best trial's cost: a fit that fails starts again in a slower way.


@dataclass(frozen=True)
class Recipe:
    """A warm-up. Its metric is from the mode's Hessian, or from `windows` of so many iterations.

    `last_warmup` then finds the step size. `steps` is the leapfrog steps a draw, if all goes well.
    """

    name: str
    steps: int
    from_mode: bool = False
    dense: bool = False
    windows: tuple[int, ...] = ()
    window_depth: int = 5
    last_warmup: int = 25
    adapt_delta: float = 0.8
    max_treedepth: int | None = None
    dimensions: range = range(10**9)

    @property
    def metric(self) -> Metric:
        return "dense_e" if self.dense else "diag_e"

    @property
    def warmup(self) -> int:
        return (INITIAL_WINDOW if self.arrives else 0) + sum(self.windows) + self.last_warmup

    @property
    def arrives(self) -> bool:
        """Whether it must first find the posterior from a random start."""
        return bool(self.windows) and not self.from_mode

    def least_cost(self, draws: int, call_cost: int) -> int:
        """The gradients that a chain takes if all goes well."""
        calls = 1 + self.arrives + len(self.windows)
        optimising = 2 * OPTIMISER_COST + 3 * call_cost if self.from_mode else 0
        return (self.warmup + draws) * (self.steps + 1) + calls * call_cost + optimising


_SMALL = range(_MOST_DENSE + 1)
# On a normal posterior, a short path gives independent draws. A full one swings to the other side,
# which costs more and does nothing for the tails.
RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe("normal", 3, True, True, adapt_delta=0.7, max_treedepth=2, dimensions=range(25)),
        Recipe("refined", 6, True, True, windows=(60,), max_treedepth=4, dimensions=_SMALL),
        Recipe("dense", 15, dense=True, windows=(25, 60), dimensions=_SMALL),
        Recipe("diagonal", 15, windows=(35,), adapt_delta=0.7),
        Recipe("patient", 100, windows=(30, 50, 100), window_depth=8),
        Recipe("one run", 7, last_warmup=150, max_treedepth=7),
    )
}


def is_tuned(rules: Rules, program: Program) -> bool:
    """Whether recipes are tried. A user who sets the warm-up or the metric wants Stan's own."""
    sampler = rules.sampler
    # The search for a mode may step to where an equation is stiff, and its solver takes minutes.
    is_suited = program.can_resume and not program.solves_differential_equations
    return sampler.tune and not (sampler.warmup or sampler.metric) and is_suited


def candidates(dimensions: int, draws: int, call_cost: int) -> list[Recipe]:
    """The recipes to try, cheapest first. Stan's brief warm-up pays only if runs start slowly."""
    apt = (r for r in RECIPES.values() if dimensions in r.dimensions)
    apt = (r for r in apt if r.windows or r.from_mode or call_cost > 1000)
    return sorted(apt, key=lambda recipe: recipe.least_cost(draws, call_cost))


def choose(rules: Rules, pilots: Sequence[Sequence[Trial]]) -> Tuning:
    """The recipe with the least cost over the pilots that finished.

    A pilot without trials says that only Stan's own warm-up will do.
    """
    worked = [trials for trials in pilots if any(trial.cost for trial in trials)]
    if not all(pilots) or 2 * len(worked) <= len(pilots):
        return plain_tuning(rules)
    totals: dict[str, float] = {trial.recipe: 0 for trials in worked for trial in trials}
    for trials in worked:
        least = min(trial.cost for trial in trials if trial.cost)
        costs = {trial.recipe: trial.cost or _FAILURE * least for trial in trials}
        for name in totals:  # Where it was not tried, it does no better than where it was.
            seen = (t.cost for others in worked for t in others if t.recipe == name and t.cost)
            totals[name] += costs.get(name, max(1.5 * least, min(seen, default=_FAILURE * least)))
    recipe = RECIPES[min(totals, key=totals.__getitem__)]
    needed = [t.draws for trials in pilots for t in trials if t.cost and t.recipe == recipe.name]
    draws = min(needed or [0]) // rules.sampler.chains  # A short trial overestimates the need.
    draws = min(max(draws, rules.fewest_draws), 3 * rules.fewest_draws)
    return Tuning(recipe=recipe.name, metric=recipe.metric, warmup=recipe.warmup, draws=draws)
