"""uvicorn on Postgres, and two Celery workers on Redis, each a process with a home of its own."""

import json
import os
import subprocess
from contextlib import ExitStack, contextmanager

import psutil
import yaml

from qoicheck.cli import app
from support import EXAMPLES, ROOT, servers
from support.checks import Run, define


@contextmanager
def lab(new_database, redis_port, homes):
    settings = {
        "QOICHECK_DATABASE_URL": new_database(),
        "QOICHECK_BROKER_URL": f"redis://127.0.0.1:{redis_port}/0",
        "QOICHECK_WORKERS": "1",
    }
    with ExitStack() as stack:  # All three migrate the empty database at once.
        workers = [
            stack.enter_context(
                servers.running(
                    servers.qoicheck("worker"),
                    env=os.environ | settings | {"QOICHECK_HOME": str(home)},
                )
            )
            for home in homes
        ]
        yield stack.enter_context(servers.api(**settings)), workers


def test_celery_workers_on_cmdstan_give_the_embedded_ranks(
    cmdstan, tools, new_database, home, tmp_path
):
    example = EXAMPLES / "logistic-effect.yaml"
    definition = yaml.safe_load(example.read_text()) | {"sampler": {"engine": "cmdstan"}}
    port = servers.free_port()
    with (
        servers.redis_server(tools, port),
        lab(new_database, port, [home, tmp_path / "other"]) as (api, workers),
    ):
        url = api.post("/v1/checks", json=definition).headers["Location"]
        check = api.get(url, params={"wait": 320}).json()
        ranks = api.get(f"{url}/ranks", params={"format": "csv"}).text
        assert api.get(f"{url}/plots/ecdf_diff.png").content.startswith(b"\x89PNG")
        children = [c for w in workers for c in psutil.Process(w.pid).children(recursive=True)]
    assert (check["state"], check["result"]["engine"]) == ("succeeded", "cmdstan")
    assert list((tmp_path / "other/programs").glob("*")), "the second worker took no part"
    assert [worker.returncode for worker in workers] == [0, 0]
    servers.until(lambda: servers.all_ended(children))

    command = servers.qoicheck("run", example, "--engine", "cmdstan", "--json", "--out", tmp_path)
    embedded = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    assert embedded["result"] == check["result"]
    assert (tmp_path / "ranks.csv").read_text() == ranks
    assert ranks.count("\n") == 1 + 6 * 100


def test_work_survives_a_broker_that_is_down_and_a_worker_that_is_killed(
    tools, new_database, tmp_path
):
    definition, port = define(replicates=400), servers.free_port()
    with lab(new_database, port, [tmp_path / "a", tmp_path / "b"]) as (api, workers):
        url = api.post("/v1/checks", json=definition.model_dump(mode="json")).headers["Location"]
        assert api.get(url, params={"wait": 1}).json()["state"] == "queued"
        with servers.redis_server(tools, port) as broker:
            servers.until(lambda: api.get(url).json()["progress"]["done"] > 50)
            children = psutil.Process(workers[0].pid).children(recursive=True)
            workers[0].kill()
            broker.flushall()
            check = api.get(url, params={"wait": 200}).json()
    assert children
    assert servers.all_ended(children)
    assert check["result"] == Run(definition).result.model_dump(mode="json")


def test_the_compose_file_runs_commands_that_exist_and_publishes_only_the_api():
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    commands = {command.callback.__name__ for command in app.registered_commands}
    ours = {name: service["command"][0] for name, service in services.items() if "build" in service}
    assert ours == {"migrations": "migrate", "api": "serve", "worker": "worker"}
    assert set(ours.values()) <= commands
    assert [name for name, service in services.items() if "ports" in service] == ["api"]
