"""Writes release-store.db.xz, and what the release reports of it to release-store.json.xz.

Run it with the Python of an environment that has commit 642dc45 (0.1.0) installed.
"""

import hashlib
import json
import lzma
import os
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
from qoicheck_core.kinds import open_runner, validate

import qoicheck
from qoicheck.sources import document_of
from qoicheck_store import accounts, leases, lifecycle, queries, tables
from qoicheck_worker import settings

HERE = Path(__file__).parent
COUNTS = {
    "model": """data { int N; array[N] int y; } parameters { real<lower=0, upper=1> p; }
    model { p ~ beta(2, 2); y ~ binomial(40, p); }""",
    "data": "N = 6",
    "prior": "p ~ beta(2, 2)",
    "response": "y ~ binomial(40, p, size=N)",
    "quantities": {"odds": "p / (1 - p)"},
    "replicates": 12,
    "max_rank": 19,
}
REAL = {
    "model": """data { int N; real s; vector[N] y; } parameters { real mu; }
    model { mu ~ normal(0, s); y ~ normal(mu, 1); }""",
    "observed": "y\n0.3\n-1.2\n0.8\n1.9\n0.1\n-0.4\n1.1\n0.6\n2.4\n-0.7\n0.9\n0.2\n",
    "data": "N = rows\ns = 2",
    "prior": "mu ~ normal(0, s)",
    "response": "y ~ normal(mu, 1, size=N)",
    "quantities": {"greatest": "max(y)"},
    "sampler": {"draws": 400},
}


def finished_checks():
    values = np.random.default_rng(1).normal(size=(12, 20)).round(3)
    external = [{"name": "theta", "prior": values[:, 0], "posterior": values[:, 1:]}]
    yield "calibration", COUNTS
    yield "external", {"kind": "external", "values": external, "max_rank": 19}
    for kind, fields in {
        "prior_predictive": {"plausible": {"y": [-5, 5]}},
        "posterior_predictive": {},
        "holdout": {},
        "cross_validation": {},
        "sensitivity": {"alternatives": {"narrow": {"data": "N = rows\ns = 0.2"}}},
    }.items():
        yield kind, REAL | {"kind": kind} | fields
    unfit = COUNTS["model"].replace("p ~ beta(2, 2);", "target += 1e6 * p / (1 - p);")
    yield "failed", COUNTS | {"model": unfit}


def begun(db, name, seed):
    """Submits a check of ada's, ends six replicates as a worker does, and leases one more."""
    definition = document_of(COUNTS, {"name": name, "seed": seed}).definition
    outline = validate(definition)
    id = lifecycle.submit(db, definition, outline, "ada", shared=True, key=name)
    runner = open_runner(definition, outline.engine)
    for _ in range(6):
        lease = leases.claim(db, id, 1, 30)
        leases.settle(db, lease, [runner.run(lease.numbers[0], lease.tuning, lambda *_: None)])
    leases.claim(db, id, 1, 30)
    return id


def reported(db, id):
    def file(name):
        return b"".join(qoicheck.Local().file(id, name)).decode()

    check = queries.check(db, id)
    replicates = [json.loads(line) for line in file("draws.jsonl").splitlines()]
    for replicate in replicates:  # The draws would double the size.
        replicate["draws"] = {
            name: hashlib.sha256(json.dumps(x).encode()).hexdigest()
            for name, x in replicate["draws"].items()
        }
    return {
        "check": check.model_dump(mode="json"),
        "definition": queries.definition(db, id).model_dump(mode="json"),
        "plots": list(check.plots),
        "ranks": file("ranks.csv") if check.has_ranks else None,
        "observations": json.loads(file("observations.json")) if check.has_observations else None,
        "replicates": replicates,
    }


def main(home):
    assert tables.REVISION == "0003", "This is not the release."
    os.environ["QOICHECK_HOME"] = home
    for name, definition in finished_checks():
        with suppress(qoicheck.CouldNotRun):
            qoicheck.run(definition, name=name)
    db = settings.database()
    accounts.add_user(db, "ada")
    token = accounts.add_token(db, "ada")
    lifecycle.cancel(db, begun(db, "cancelled", seed=2))
    begun(db, "running", seed=3)
    checks = {check.name: reported(db, check.id) for check in qoicheck.Local().list().checks}
    db.engine.dispose()
    with closing(sqlite3.connect(db.engine.url.database)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    for suffix, content in {
        "db": Path(db.engine.url.database).read_bytes(),
        "json": json.dumps({"token": token, "checks": checks}, indent=1).encode(),
    }.items():
        (HERE / f"release-store.{suffix}.xz").write_bytes(lzma.compress(content))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
