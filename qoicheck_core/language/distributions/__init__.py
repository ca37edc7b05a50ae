"""The distributions of the language, with Stan's names and parameterisations."""

from qoicheck_core.language.distributions.family import Family
from qoicheck_core.language.distributions.multivariate import MULTIVARIATE
from qoicheck_core.language.distributions.univariate import UNIVARIATE

DISTRIBUTIONS: dict[str, Family] = {**UNIVARIATE, **MULTIVARIATE}
