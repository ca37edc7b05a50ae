"""Bounds on what a user may ask for. `QOICHECK_MAX_NAME` sets each, and docs/limits.md has them."""

import os

from qoicheck_core.base.errors import BadSetting, suggestion

PREFIX = "QOICHECK_MAX_"


def whole_number(variable: str, default: int, least: int = 1) -> int:
    text = os.environ.get(variable) or str(default)
    if not text.isdecimal() or int(text) < least:
        raise BadSetting(f"{variable} must be a whole number from {least}, but is {text!r}.")
    return int(text)


DEFAULTS: dict[str, int] = {}


def _most(name: str, default: int) -> int:
    DEFAULTS[PREFIX + name] = default
    return whole_number(PREFIX + name, default)


DEFINITION_BYTES = _most("BODY_MB", 64) * 2**20
CODE_CHARACTERS = _most("CODE_CHARACTERS", 2_000_000)
DOCUMENT_VALUES = _most("YAML_VALUES", 500_000)
ALIASED_VALUES = _most("ALIASED_VALUES", 20_000)
JSON_LISTS = _most("JSON_LISTS", 3_000_000)
DOCUMENT_DEPTH = _most("DOCUMENT_DEPTH", 20)
STATEMENTS = _most("NAMES", 2_000)
NESTING = _most("NESTING", 200)
ARRAY_ELEMENTS = _most("ARRAY_ELEMENTS", 100_000_000)
GRID_ROWS = _most("GRID_ROWS", 10_000_000)
TABLE_COLUMNS = _most("TABLE_COLUMNS", 20_000)
COMPARISONS = _most("COMPARISONS", 20_000)
RANKS = _most("RANKS", 20_000_000)
REPLICATES = _most("REPLICATES", 100_000)
MAX_RANK = _most("RANK", 4_999)
ITERATIONS = _most("DRAWS", 100_000)
CHAINS = _most("CHAINS", 16)
FITS = _most("FOLDS", 5_000)
ALTERNATIVES = _most("ALTERNATIVES", 50)
STATISTICS = _most("STATISTICS", 5_000)
DISCARDS = _most("DISCARDS", 1_000)
VALIDATION_SECONDS = _most("VALIDATION_SECONDS", 60)
COMPILATION_SECONDS = _most("COMPILATION_SECONDS", 1800)
FIT_SECONDS = _most("FIT_SECONDS", 86_400)
FIT_BYTES = _most("FIT_MEMORY_GB", 8) * 2**30
PRINTED_BYTES = _most("PRINTED_MB", 100) * 2**20
QUEUED_CHECKS = _most("QUEUED_CHECKS", 2_000)
REQUESTS_A_MINUTE = _most("REQUESTS_A_MINUTE", 12_000)

OUT_OF_MEMORY = (
    f"This needs more memory than the {FIT_BYTES >> 30} GB that a fit may use. "
    "Look for a huge array or an endless loop."
)

for _name in os.environ:  # A misspelt limit would leave the default in force, unnoticed.
    if _name.startswith(PREFIX) and _name not in DEFAULTS:
        raise BadSetting(f"{_name} is no setting.{suggestion(_name, DEFAULTS)}")
