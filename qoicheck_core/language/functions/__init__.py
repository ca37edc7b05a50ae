"""The functions of the language. Importing a module adds its functions to the table."""

from qoicheck_core.language.functions import (
    elementwise,
    learnt,
    margins,
    matrices,
    summaries,
    vectors,
)
from qoicheck_core.language.functions.registry import FUNCTIONS

__all__ = ["FUNCTIONS", "elementwise", "learnt", "margins", "matrices", "summaries", "vectors"]
