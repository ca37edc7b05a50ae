"""The functions of the language. Importing a module adds its functions to the table."""

from qoicheck_core.language.functions import elementwise, learnt, matrices, summaries, vectors
from qoicheck_core.language.functions.registry import FUNCTIONS

__all__ = ["FUNCTIONS", "elementwise", "learnt", "matrices", "summaries", "vectors"]
