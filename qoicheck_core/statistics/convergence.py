"""R-hat and effective sample sizes (Vehtari et al. 2021), by Stan's own estimators."""

from dataclasses import dataclass

import numpy as np
import stanli

from qoicheck_core.language.arrays import Array
from qoicheck_core.statistics.ranks import ties


@dataclass(frozen=True)
class Convergence:
    """The worst value of each over the parameters that vary."""

    rhat: float
    ess_bulk: float
    ess_tail: float


def convergence(draws: Array) -> Convergence:
    """`draws` is chain by draw by parameter. If nothing varies, the sampler is stuck."""
    varying = draws[..., ~ties(draws[0, 0], draws).all(axis=(0, 1))]
    if not varying.size:
        return Convergence(np.inf, 0, 0)
    names = [f"p{i}" for i in range(varying.shape[-1])]
    summary = stanli.Fit(names, varying, sampler_stats=None, max_depth=0, seed=0).summary()
    return Convergence(
        float(np.where(np.isnan(summary.r_hat), np.inf, summary.r_hat).max()),
        float(np.nan_to_num(summary.ess_bulk).min()),
        float(np.nan_to_num(summary.ess_tail).min()),
    )
