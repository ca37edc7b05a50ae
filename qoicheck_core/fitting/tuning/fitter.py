"""A fit that warms up by a recipe, and a pilot that tries recipes. A poor one goes on more safely.

A divergence brings a smaller step, slow mixing a better metric, and a low ESS more draws. If
none of that helps, the fit starts again with Stan's own warm-up.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from qoicheck_core.base.errors import DefinitionError
from qoicheck_core.fitting.rules import CAUTIOUS_ADAPT_DELTA, Fit, Rules, parameters, settled_apart
from qoicheck_core.fitting.stan_warmup import plain_fit
from qoicheck_core.fitting.tuning.chain import Chain, Unsuitable
from qoicheck_core.fitting.tuning.recipes import RECIPES, Recipe, candidates, is_tuned
from qoicheck_core.records.diagnostics import STAN, Trial, Tuning
from qoicheck_core.stan.engine import Nuts, Posterior, joined
from qoicheck_core.statistics.convergence import convergence

_FAILURES = Unsuitable, DefinitionError, np.linalg.LinAlgError
_LONGEST = 32  # Times the fewest draws.
_MOST_KEPT = 6  # Likewise.
# Whole trees answer a poor metric with more steps. If they mix slowly all the same, the posterior
# is curved, and the low ESS of a short trial says little about the recipe.
_LONGEST_WHOLE_TRIAL = 5
_POOR_ESS = 1 / 40  # For each draw.
_MANY_STEPS = 60
_BRIEF_TRIAL = 150
_WORTH_TRYING = 1.3  # Times a recipe's least cost.
_SAME_HEIGHT = 0.01
_DIVERGENCE_PENALTY = 3  # A factor on the cost.


class _Disagreement(Unsuitable):
    """Chains or searches for the mode end in different places."""


@dataclass
class Fitter:
    """Fits one posterior by NUTS. `call_cost` is what starting a run costs, in gradients."""

    posterior: Posterior
    rules: Rules
    seed: int
    call_cost: int
    diverged: bool = False

    def __post_init__(self) -> None:
        self._rng = np.random.default_rng(self.seed)

    def fit(self, tuning: Tuning) -> Fit:
        count = self.rules.chains(pilot=False)
        if tuning.recipe != STAN:
            with suppress(*_FAILURES):
                chains = [self._begin(RECIPES[tuning.recipe], tuning.draws) for _ in range(count)]
                return self._converge(chains)
        return self._stan_fit(count)

    def pilot(self) -> Fit:
        """A fit that tries the recipes. Its chains start apart, and reuse trials that mix well."""
        count, draws = self.rules.chains(pilot=True), self.rules.fewest_draws
        if not is_tuned(self.rules, self.posterior.program):
            return self._stan_fit(count)
        trials, tried = self._try_recipes()
        try:
            if not tried:
                raise Unsuitable
            best, *others = sorted(tried, key=lambda trial: trial.cost or 0)
            mixing = [trial for trial in others if trial.draws <= max(2 * best.draws, 4 * draws)]
            chains = [tried[trial] for trial in (best, *mixing)][:count]
            chains += [self._begin(tried[best].recipe, draws) for _ in range(count - len(chains))]
            if _found_a_minor_mode({*chains, *tried.values()}):
                raise _Disagreement
            return replace(self._converge(chains), trials=tuple(trials))
        except _Disagreement:  # If Stan's own chains agree, a recipe strands its chains.
            return self._stan_fit(count)
        except _FAILURES:
            failed = [trial if self.diverged else trial.changed(cost=None) for trial in trials]
            return replace(self._stan_fit(count), trials=tuple(failed))

    def on_real_data(self) -> Fit:
        """A long fit. It is mostly draws, so a recipe is used only where its draws are cheap."""
        count, draws = self.rules.chains(pilot=True), self.rules.fewest_draws
        if is_tuned(self.rules, self.posterior.program):
            recipes = candidates(self._dimensions(), draws, self.call_cost)
            for recipe in (recipe for recipe in recipes if recipe.steps < _MANY_STEPS):
                with suppress(*_FAILURES):
                    if self._is_easy(self._chain(recipe)):
                        break
            else:
                return self._stan_fit(count)
            with suppress(*_FAILURES):
                chains = [self._begin(recipe, draws) for _ in range(count)]
                if not _found_a_minor_mode(set(chains)):
                    return self._converge(chains)
        return self._stan_fit(count)

    def _is_easy(self, chain: Chain) -> bool:
        chain.begin(_BRIEF_TRIAL)
        ess = convergence(parameters(self.posterior.program, chain.sample)).ess
        diverges = chain.sample.divergent.any()
        return not diverges and chain.steps_per_draw < _MANY_STEPS and ess > _BRIEF_TRIAL / 10

    def _stan_fit(self, chains: int) -> Fit:
        return plain_fit(self.posterior, self.rules, self.seed, chains, diverged=self.diverged)

    def _chain(self, recipe: Recipe) -> Chain:
        return Chain(self.posterior, recipe, self.rules, self._rng, self.call_cost)

    def _begin(self, recipe: Recipe, draws: int) -> Chain:
        """A chain with its first draws. If the mode fails it, it warms up without."""
        try:
            chain = self._chain(recipe)
        except _FAILURES:
            if not recipe.from_mode:
                raise
            chain = self._chain(RECIPES["dense"])
        chain.begin(draws)
        return chain

    def _try_recipes(self) -> tuple[list[Trial], dict[Trial, Chain]]:
        """The trials, and the chains of those that worked, until none could beat the best."""
        draws, best = self.rules.fewest_draws, math.inf
        trials: list[Trial] = []
        tried: dict[Trial, Chain] = {}
        for recipe in candidates(self._dimensions(), draws, self.call_cost):
            if best < _WORTH_TRYING * recipe.least_cost(draws, self.call_cost):
                break
            trial = Trial(recipe=recipe.name, cost=None, draws=0)
            with suppress(*_FAILURES):
                chain = self._chain(recipe)
                if chain.step_size and draws / chain.step_size > 10 * best:
                    raise Unsuitable
                chain.begin(draws)
                trial = self._trial(chain)
                tried[trial], best = chain, min(best, trial.cost or best)
            trials.append(trial)
        return trials, tried

    def _dimensions(self) -> int:
        """The number of parameters, counted on the constrained scale, which is near enough."""
        with suppress(DefinitionError):
            sample = self.posterior.sample(Nuts(self.seed, 1, warmup=0, draws=1, max_treedepth=1))
            return sum(value.size for value in sample.point(self.posterior.program).values())
        return -1

    def _trial(self, chain: Chain) -> Trial:
        draws = chain.sample.draws.shape[1]
        ess = convergence(parameters(self.posterior.program, chain.sample)).ess
        longest = _LONGEST if chain.recipe.max_treedepth else _LONGEST_WHOLE_TRIAL
        needed = draws * min(max(self.rules.ess / max(ess, 1), 1), longest)
        cost = chain.cost + (needed - draws) * (chain.steps_per_draw + 1)
        cost = cost * chain.overhead + self.call_cost * math.ceil(math.log2(needed / draws))
        cost *= _DIVERGENCE_PENALTY if chain.sample.divergent.any() else 1
        return Trial(recipe=chain.recipe.name, cost=int(cost), draws=int(needed))

    def _converge(self, chains: list[Chain]) -> Fit:
        """The fit, once the chains meet the rules. Raises `Unsuitable` if they cannot."""
        rules, first, relearnt = self.rules, chains[0].sample.draws.shape[1], False
        program, smaller_steps = self.posterior.program, iter([CAUTIOUS_ADAPT_DELTA, 0.99])
        while True:
            lead, sample = chains[0], joined([chain.sample for chain in chains], axis=0)
            found = rules.diagnose(program, sample, lead.recipe.name, lead.thin, lead.adapt_delta)
            found = found.changed(diverged_before=self.diverged)
            ess = max(min(found.ess_bulk, found.ess_tail), 1)
            if found.chains_disagree and settled_apart(program, sample):
                raise _Disagreement
            if found.divergences and rules.may_shorten_steps:
                self.diverged = True
                if not (adapt_delta := next(smaller_steps, None)):
                    raise Unsuitable
                for chain in chains:
                    chain.shorten_steps(adapt_delta)
                    chain.begin(first)
            elif rules.are_met(found):
                return Fit(sample, found, converged=True)
            elif not relearnt and _is_slow(chains, ess / (found.chains * found.iterations)):
                relearnt = True
                for chain in chains:
                    chain.relearn()
                    chain.begin(first)
            elif found.iterations < _LONGEST * rules.fewest_draws:
                share = 1 if found.chains_disagree else min(max(1.1 * rules.ess / ess - 1, 0.25), 1)
                more = int(share * sample.draws.shape[1])
                for chain in chains:
                    chain.extend(more, _MOST_KEPT * rules.fewest_draws)
            else:
                raise _Disagreement if found.chains_disagree else Unsuitable


def _found_a_minor_mode(chains: set[Chain]) -> bool:
    """Whether two searches ended at one lower log density. Those that stall end anywhere."""
    heights = sorted(*chain.lower_optima for chain in chains)
    return bool((np.diff(heights) < _SAME_HEIGHT).any())


def _is_slow(chains: list[Chain], ess_per_draw: float) -> bool:
    return ess_per_draw < _POOR_ESS or min(c.steps_per_draw for c in chains) > _MANY_STEPS
