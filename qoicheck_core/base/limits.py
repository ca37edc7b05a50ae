"""Bounds on what a user may ask for. `QOICHECK_MAX_NAME` sets each, and docs/limits.md has them."""

import os

from qoicheck_core.base.errors import BadSetting, suggestion

PREFIX = "QOICHECK_MAX_"


def whole_number(variable: str, default: int, least: int = 1) -> int:
    """The value of an environment variable that must be a whole number."""
    text = os.environ.get(variable) or str(default)
    if not text.isdecimal() or int(text) < least:
        raise BadSetting(f"{variable} must be a whole number from {least}, but is {text!r}.")
    return int(text)


DEFAULTS: dict[str, int] = {}


def _limit(name: str, default: int) -> int:
    DEFAULTS[PREFIX + name] = default
    return whole_number(PREFIX + name, default)


DEFINITION_BYTES = _limit("BODY_MB", 64) * 2**20
CODE_CHARACTERS = _limit("CODE_CHARACTERS", 2_000_000)
DOCUMENT_VALUES = _limit("YAML_VALUES", 500_000)
ALIASED_VALUES = _limit("ALIASED_VALUES", 20_000)
JSON_LISTS = _limit("JSON_LISTS", 3_000_000)
DOCUMENT_DEPTH = _limit("DOCUMENT_DEPTH", 20)
STATEMENTS = _limit("NAMES", 2_000)
NESTING = _limit("NESTING", 200)
ARRAY_ELEMENTS = _limit("ARRAY_ELEMENTS", 100_000_000)
GRID_ROWS = _limit("GRID_ROWS", 10_000_000)
TABLE_COLUMNS = _limit("TABLE_COLUMNS", 20_000)
COMPARISONS = _limit("COMPARISONS", 20_000)
RANKS = _limit("RANKS", 20_000_000)
REPLICATES = _limit("REPLICATES", 100_000)
MAX_RANK = _limit("RANK", 4_999)
ITERATIONS = _limit("DRAWS", 100_000)
CHAINS = _limit("CHAINS", 16)
FITS = _limit("FOLDS", 5_000)
ALTERNATIVES = _limit("ALTERNATIVES", 50)
STATISTICS = _limit("STATISTICS", 5_000)
DISCARDS = _limit("DISCARDS", 1_000)
VALIDATION_SECONDS = _limit("VALIDATION_SECONDS", 60)
COMPILATION_SECONDS = _limit("COMPILATION_SECONDS", 1800)
FIT_SECONDS = _limit("FIT_SECONDS", 86_400)
FIT_BYTES = _limit("FIT_MEMORY_GB", 8) * 2**30
PRINTED_BYTES = _limit("PRINTED_MB", 100) * 2**20
QUEUED_CHECKS = _limit("QUEUED_CHECKS", 2_000)
REQUESTS_A_MINUTE = _limit("REQUESTS_A_MINUTE", 12_000)

OUT_OF_MEMORY = (
    f"This needs more memory than the {FIT_BYTES >> 30} GB that a fit may use. "
    "Look for a huge array or an endless loop."
)

for _name in os.environ:  # A misspelt limit would leave the default in force, unnoticed.
    if _name.startswith(PREFIX) and _name not in DEFAULTS:
        raise BadSetting(f"{_name} is no setting.{suggestion(_name, DEFAULTS)}")
