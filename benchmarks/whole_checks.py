"""Times whole checks from an empty store, through the command line and over HTTP.

Run it on an idle machine, with CmdStan installed or named by `CMDSTAN`.
"""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from qoicheck_core.document import Document
from qoicheck_core.stan.toolchain import find_cmdstan

EXAMPLES = Path(__file__).parents[1] / "examples"
QOICHECK = [sys.executable, "-m", "qoicheck"]
CASES = [
    ("logistic-effect", 100, "stanli"),
    ("logistic-effect", 2000, "stanli"),
    ("logistic-effect", 100, "cmdstan"),
    ("marginal-mean", 100, "stanli"),
    ("marginal-mean", 100, "cmdstan"),
]


@contextmanager
def empty_home() -> Iterator[dict[str, str]]:
    ours = {"CMDSTAN": str(find_cmdstan()), "QOICHECK_TOKEN": "benchmark"}
    others = {name: value for name, value in os.environ.items() if not name.startswith("QOICHECK")}
    with TemporaryDirectory() as home:
        yield others | ours | {"QOICHECK_HOME": home}


@contextmanager
def timed(seconds: list[float]) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds.append(time.perf_counter() - start)


def command_line(path: Path, replicates: int, engine: str, seconds: list[float]) -> None:
    command = [*QOICHECK, "run", str(path), f"--replicates={replicates}", f"--engine={engine}"]
    with empty_home() as environment, timed(seconds):
        done = subprocess.run(command, env=environment, capture_output=True, check=False)
    assert done.returncode in (0, 1), done.stderr


def over_http(path: Path, replicates: int, engine: str, seconds: list[float]) -> None:
    overrides = {"replicates": replicates, "sampler": {"engine": engine}}
    definition = Document.from_path(path, overrides).definition.model_dump(mode="json")
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    quiet = subprocess.DEVNULL
    with (
        empty_home() as environment,
        subprocess.Popen(
            [*QOICHECK, "serve", f"--port={port}"], env=environment, stdout=quiet, stderr=quiet
        ) as server,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}",
            headers={"Authorization": "Bearer benchmark"},
            transport=httpx.HTTPTransport(retries=6),
            timeout=None,
        ) as api,
    ):
        try:
            api.post("/v1/checks/validate", json=definition).raise_for_status()
            with timed(seconds):
                url = api.post("/v1/checks", json=definition).headers["Location"]
                assert api.get(url, params={"wait": 3600}).json()["state"] == "succeeded"
            for route in ("", "/ranks", "/plots/matrix.png"):
                with timed(seconds):
                    api.get(url + route).raise_for_status()
        finally:
            server.terminate()


def main() -> None:
    print("| Example | Replicates | Engine | `run` | HTTP | Status | Ranks | `matrix.png` |")
    print("| --- " * 8 + "|")
    for name, replicates, engine in CASES:
        seconds: list[float] = []
        for interface in (command_line, over_http):
            interface(EXAMPLES / f"{name}.yaml", replicates, engine, seconds)
        cells = [f"{s:.1f} s" for s in seconds[:2]] + [f"{1000 * s:.0f} ms" for s in seconds[2:]]
        print(f"| {name} | {replicates:,} | {engine} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
