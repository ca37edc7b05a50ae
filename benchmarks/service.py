"""Times the service and a long check: PYTHONPATH=tests python -m benchmarks.service.

It installs and starts PostgreSQL and Redis as the tests do.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from statistics import median
from typing import Any

import httpx

from benchmarks.cases import definition
from benchmarks.running import empty_home, heading, row, run
from qoicheck_core.checks.registry import KINDS
from qoicheck_core.definition.fields import Definition

PLOTS = KINDS["calibration"].plots(None)
servers: Any = import_module("support.servers")
Lab: Any = import_module("support.lab").Lab


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def over_http(api: httpx.Client, check: Definition) -> tuple[float, str, dict[str, Any]]:
    """From submission to result, on a server that has run another check."""
    for submitted in (definition("conjugate", seed=0, replicates=500), check):
        start = time.perf_counter()
        url = api.post("/v1/checks", json=submitted.model_dump(mode="json")).headers["Location"]
        result = api.get(url, params={"wait": 3600}, timeout=None).json()["result"]
    return time.perf_counter() - start, url, result


def case_study(replicates: list[int]) -> None:
    heading(
        "Replicates", "`qoicheck run`", "Two Celery workers", "One", "Two against one", "Results"
    )
    with servers.installed_tools() as tools, servers.postgres_server(tools) as postgres:
        for count in replicates:
            check, found = definition("case-1", replicates=count), []
            embedded = run(check)
            for workers in (2, 1):
                with empty_home() as environment:
                    lab = Lab(
                        tools, postgres, [environment["QOICHECK_HOME"]] * workers, **environment
                    )
                    with lab.running():
                        found.append(over_http(lab.client, check))
            times = embedded.seconds, found[0][0], found[1][0]
            same = "identical" if embedded.result == found[0][2] == found[1][2] else "DIFFERENT"
            row(count, *(f"{t:.1f} s" for t in times), f"{times[2] / times[1]:.2f}", same)


def long_check() -> None:
    heading(
        "Replicates",
        "`qoicheck run`",
        "HTTP",
        "Status",
        "Slowest plot",
        "Again",
        "Peak memory: command, fit process",
    )
    for count in (1000, 10_000):
        check = definition("conjugate", replicates=count)
        embedded, watched = run(check), run(check, watch_memory=True)
        with empty_home() as environment, servers.api(**environment) as api:
            whole, url, _ = over_http(api, check)
            paths = [url] * 9 + [f"{url}/plots/{plot}.png" for plot in PLOTS] * 2
            times = [seconds(partial(_get, api, path)) for path in paths]
        quick = median(times[:9]), max(times[9 : -len(PLOTS)]), max(times[-len(PLOTS) :])
        row(
            *(f"{count:,}", f"{embedded.seconds:.1f} s"),
            *(f"{whole:.1f} s", *(f"{1000 * t:.0f} ms" for t in quick)),
            "{} MB, {} MB".format(*watched.megabytes),
        )


def _get(api: httpx.Client, path: str) -> None:
    api.get(path).raise_for_status()


def main() -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    case_study([int(count) for count in sys.argv[1:]] or [100, 1000])
    long_check()
    ask = partial(subprocess.check_output, servers.qoicheck("--help"))
    print(f"\n`qoicheck --help`: {median(seconds(ask) for _ in range(5)):.2f} s")


if __name__ == "__main__":
    main()
