"""A check as files in a folder."""

from collections.abc import Iterable
from pathlib import Path

from qoicheck_core import plots
from qoicheck_core.calibration.records import Replicates
from qoicheck_core.calibration.series import ranks_csv
from qoicheck_store import queries
from qoicheck_store.database import Database
from qoicheck_store.views import Check


def export(db: Database, check: Check, folder: Path) -> list[str]:
    """Writes what the API's routes would give, and returns the files' names."""
    definition = queries.definition(db, check.id)
    subject = plots.Subject(definition, queries.series(db, check.id))
    records = Replicates(replicates=queries.records(db, check.id))
    files: dict[str, Iterable[bytes]] = {
        **{f"{name}.png": [plots.render(name, subject, "png")] for name in plots.PLOTS},
        "ranks.csv": map(str.encode, ranks_csv(subject.series, definition.max_rank)),
        "replicates.json": [records.model_dump_json(indent=1).encode()],
        "check.json": [check.model_dump_json(indent=1).encode()],
    }
    for name, pieces in files.items():
        with (folder / name).open("wb") as file:
            file.writelines(pieces)
    return list(files)
