"""A check as files in a folder."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from qoicheck_core import plots
from qoicheck_core.calibration.records import Replicates
from qoicheck_core.calibration.series import ranks_csv
from qoicheck_store import queries
from qoicheck_store.database import Database
from qoicheck_store.views import Check


def export(db: Database, check: Check, folder: Path, *, names: str, draws: bool) -> list[str]:
    """Writes what the API's routes would give, and returns the files' names."""
    subject = queries.subject(db, check.id, names)
    records = queries.records(db, check.id)

    def details() -> Iterator[bytes]:
        for record in records:
            detail = queries.replicate(db, check.id, record.replicate)
            yield detail.model_dump_json().encode() + b"\n"

    files: dict[str, Iterable[bytes]] = {
        **{f"{name}.png": [plots.render(name, subject, "png")] for name in plots.PLOTS},
        "ranks.csv": map(str.encode, ranks_csv(subject.series, subject.outline.max_rank)),
        "replicates.json": [Replicates(replicates=records).model_dump_json(indent=1).encode()],
        "check.json": [check.model_dump_json(indent=1).encode()],
        **({"draws.jsonl": details()} if draws else {}),
    }
    for name, pieces in files.items():
        with (folder / name).open("wb") as file:
            file.writelines(pieces)
    return list(files)
