"""A busy lab on a full store: PYTHONPATH=tests python -m benchmarks.load.

It first times how soon a second user is served, and how soon cancelled fits stop.
"""

import random
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx
import numpy as np
import psutil
from sqlalchemy import insert, select

from benchmarks.cases import definition
from benchmarks.running import empty_home, heading, row
from benchmarks.service import Lab, seconds, servers
from qoicheck_store import accounts, tables
from qoicheck_store.database import Database

CLIENTS, STORED, SECONDS = 50, 10_000, 60
_POLL_SECONDS, _SUBMITTING = 0.25, 0.02
SMALL = definition("conjugate", replicates=20)


def fairness(lab: Any, first: httpx.Client, second: httpx.Client) -> None:
    heading("In the way", "The other user's check starts", "Cancelled fits stop")
    slow = {"warmup": 100_000, "chains": 16}
    for words, sampler in (("5,000 replicates", {}), ("5,000 fits of many minutes", slow)):
        hog = servers.submit(first, definition("logistic", replicates=5000, sampler=sampler))
        time.sleep(5)
        start = time.perf_counter()
        small = servers.submit(second, SMALL)
        while second.get(small).json()["state"] == "queued":
            time.sleep(0.05)
        waited = time.perf_counter() - start
        servers.finished(second, small)
        first.post(f"{hog}/cancel")
        row(words, f"{waited:.1f} s", f"{seconds(lambda: _until_idle(lab)):.1f} s")


def _until_idle(lab: Any) -> None:
    def is_idle() -> bool:
        return not any(c.cpu_percent(0.1) for worker in lab.workers for c in worker.children())

    servers.until(is_idle, ignoring=[psutil.Error])


def fill(db: Database, check_id: str, owners: list[str]) -> None:
    """With copies of a finished check and its replicates."""
    with db.writing() as connection:
        for table in (tables.checks, tables.definitions, tables.replicates):
            key = next(iter(table.primary_key))
            for found in connection.execute(select(table).where(key == check_id)).mappings().all():
                copies = [{**found, key.name: f"{i:016x}"} for i in range(STORED)]
                for i, copy in enumerate(copies if table is tables.checks else ()):
                    copy["owner"] = owners[i % len(owners)]
                connection.execute(insert(table), copies)


def busy(client: httpx.Client, number: int, times: dict[str, list[float]]) -> int:
    """Gives the number of errors."""
    rng, path, errors = random.Random(number), f"/v1/checks/{number:016x}", 0
    deadline = time.monotonic() + SECONDS
    while time.monotonic() < deadline:
        time.sleep(rng.uniform(0, 2 * _POLL_SECONDS))
        start, chance = time.perf_counter(), rng.random()
        if chance < _SUBMITTING:
            body = SMALL.changed(seed=rng.randrange(10**9)).model_dump(mode="json")
            kind, response = "Submit", client.post("/v1/checks", json=body)
            path = response.headers.get("Location", path)
        else:
            kind = "List" if chance < 0.2 else "Status"
            response = client.get("/v1/checks" if kind == "List" else path)
        times[kind].append(time.perf_counter() - start)
        errors += response.is_error
    return errors


def main() -> None:
    with (
        servers.installed_tools() as tools,
        servers.postgres_server(tools) as postgres,
        empty_home() as environment,
    ):
        homes = [environment["QOICHECK_HOME"]] * 2
        with Lab(
            tools, postgres, homes, **environment, QOICHECK_LOG_LEVEL="warning"
        ).running() as lab:
            db = Database(lab.settings["QOICHECK_DATABASE_URL"])
            for name in (names := [f"user{i}" for i in range(CLIENTS)]):
                accounts.add_user(db, name)
            clients = [lab.api.client_with(accounts.add_token(db, name)) for name in names]
            fill(db, servers.finished(lab.client, servers.submit(lab.client, SMALL))["id"], names)
            fairness(lab, *clients[:2])
            times: dict[str, list[float]] = defaultdict(list)
            with ThreadPoolExecutor(CLIENTS) as threads:
                errors = sum(threads.map(busy, clients, range(CLIENTS), [times] * CLIENTS))
    heading("Request", "Count", "Median", "95%", "99%", "Slowest")
    for kind, found in sorted(times.items()):
        row(
            kind,
            len(found),
            *(f"{1000 * t:.0f} ms" for t in np.quantile(found, [0.5, 0.95, 0.99, 1])),
        )
    print(f"\n{errors} errors")
    raise SystemExit(errors > 0)


if __name__ == "__main__":
    main()
