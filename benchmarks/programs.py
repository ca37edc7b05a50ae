"""Which programs run from their data alone: python -m benchmarks.programs FOLDER.

The folder has a NAME.json beside each NAME.stan. `brms.R` writes such a folder.
"""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import qoicheck
from benchmarks.running import heading, row


def tried(program: Path, kind: str) -> str:
    start = time.perf_counter()
    try:
        result = qoicheck.run(program, data=program.with_suffix(".json"), kind=kind, progress=False)
    except (qoicheck.DefinitionError, qoicheck.CouldNotRun) as error:
        return " ".join(str(error).split())
    return f"{time.perf_counter() - start:.0f} s{', unsound fit' if result.verdict else ''}"


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        os.environ["QOICHECK_HOME"] = home
        heading("Program", "Posterior predictive check", "Cross-validation of the same fit")
        for file in sorted(Path(sys.argv[1]).glob("*.stan")):
            row(file.stem, tried(file, "posterior_predictive"), tried(file, "cross_validation"))
