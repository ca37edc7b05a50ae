"""A fit with Stan's own warm-up: what `tune: false` asks for, and what tuning falls back on."""

from dataclasses import replace

from qoicheck_core.fitting.rules import (
    CAUTIOUS_ADAPT_DELTA,
    PILOT_CHAINS,
    Fit,
    Rules,
    settled_apart,
)
from qoicheck_core.records.diagnostics import STAN, Tuning
from qoicheck_core.stan.engine import Nuts, Posterior

DOUBLINGS = 5
STANS_ITERATIONS = 1000


def plain_tuning(rules: Rules) -> Tuning:
    """The settings for Stan's own warm-up: the user's, or else Stan's defaults."""
    sampler = rules.sampler
    return Tuning(
        recipe=STAN,
        metric=sampler.metric or "diag_e",
        warmup=sampler.warmup or STANS_ITERATIONS,
        draws=max(sampler.draws or STANS_ITERATIONS, rules.fewest_draws),
    )


def plain_fit(
    posterior: Posterior, rules: Rules, seed: int, chains: int, *, diverged: bool = False
) -> Fit:
    """A fit that doubles its iterations until every parameter has the ESS, or up to the cap.

    A longer run is thinned back to the same number of draws, so memory does not grow.
    """
    settings, program = plain_tuning(rules), posterior.program
    nuts = Nuts(
        seed,
        chains,
        settings.warmup,
        settings.draws,
        adapt_delta=rules.sampler.adapt_delta or (CAUTIOUS_ADAPT_DELTA if diverged else 0.8),
        max_treedepth=rules.sampler.max_treedepth,
        metric=settings.metric,
        at_once=PILOT_CHAINS if rules.on_real_data else 1,  # Such a check is often a single fit.
    )
    while True:
        sample = posterior.sample(nuts)
        found = rules.diagnose(program, sample, STAN, nuts.thin, nuts.adapt_delta)
        found = found.changed(diverged_before=diverged)
        if found.chains_disagree and settled_apart(program, sample):
            return Fit(sample, found, converged=False)
        if found.divergences and rules.may_shorten_steps and not diverged:
            nuts, diverged = replace(nuts, adapt_delta=CAUTIOUS_ADAPT_DELTA), True
        elif not rules.are_met(found) and nuts.thin < 2**DOUBLINGS:
            nuts = replace(nuts, thin=2 * nuts.thin)
        else:
            return Fit(sample, found, rules.are_met(found))
