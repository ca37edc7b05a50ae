"""uvicorn on Postgres, and Celery workers on Redis, each a process with a home of its own."""

import json
import os
import re
import subprocess
import time

import yaml
from prometheus_client.parser import text_string_to_metric_families

from support import EXAMPLES, ROOT, servers
from support.checks import define
from support.lab import SERVICES, Lab, restart


def test_celery_workers_on_cmdstan_give_the_embedded_ranks(
    cmdstan, tools, postgres, home, tmp_path
):
    example = EXAMPLES / "logistic-effect.yaml"
    definition = yaml.safe_load(example.read_text()) | {"sampler": {"engine": "cmdstan"}}
    with Lab(tools, postgres, [home, home]).running() as lab:
        url = lab.client.post("/v1/checks", json=definition).headers["Location"]
        check = servers.finished(lab.client, url)
        ranks = lab.client.get(f"{url}/ranks", params={"format": "csv"}).text
        assert lab.client.get(f"{url}/plots/ecdf_diff.png").content.startswith(b"\x89PNG")
    assert (check["state"], check["result"]["engine"]) == ("succeeded", "cmdstan")

    command = servers.qoicheck("run", example, "--engine", "cmdstan", "--json", "--out", tmp_path)
    embedded = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    assert embedded["result"] == check["result"]
    assert (tmp_path / "ranks.csv").read_text() == ranks
    assert ranks.count("\n") == 1 + 6 * 100


def gauges(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}


def test_it_tells_of_outages_works_through_them_and_restores_from_a_backup(
    tools, postgres, tmp_path
):
    with Lab(tools, postgres, [tmp_path / "a"]).running() as lab:
        ada = lab.api.new_user("ada")
        assert ada.get("/readyz").json() == {"status": "ok", "database": "ok", "broker": "ok"}
        lab.redis.stop()
        path = servers.submit(ada, define(replicates=20))
        assert ada.get(path, params={"wait": 2}).json()["state"] == "queued"
        assert ada.get("/readyz").json()["broker"] == "unreachable"
        found = gauges(ada)
        assert found["qoicheck_checks", "queued"] == 1
        assert found[("qoicheck_unfinished_replicates",)] == 20
        assert found["qoicheck_request_seconds_count", "POST", "/v1/checks", "202"] == 1
        lab.redis.start()
        assert servers.finished(ada, path)["verdict"] == "pass"

        postgres.stop()
        statuses = [ada.get(route).status_code for route in ("/healthz", "/readyz", path)]
        down = gauges(ada)
        restart(lab.workers[0])
        time.sleep(3)  # It starts without its database.
        postgres.start()
        assert (statuses, down[("qoicheck_database_up",)]) == ([200, 503, 503], 0)
        assert servers.finished(ada, servers.submit(ada, define(replicates=10)))["verdict"]

        routes = [path, *(f"{path}/{part}" for part in ("ranks", "definition", "replicates/3"))]
        before = [ada.get(route).json() for route in routes]
        dump = [tools / "pg_dump", "--format=custom", lab.settings["QOICHECK_DATABASE_URL"]]
        restore = [tools / "pg_restore", "--dbname", copy := postgres.new_database()]
        subprocess.run(restore, input=subprocess.check_output(dump), check=True)
    with servers.api(QOICHECK_DATABASE_URL=copy) as restored:
        assert [restored.get(route, headers=ada.headers).json() for route in routes] == before


def test_compose_accepts_the_file_but_not_without_a_password(tools):
    command = [tools / "docker-compose", "--env-file", os.devnull, "config", "--format", "json"]
    assert subprocess.run(command, cwd=ROOT, env={}, capture_output=True, check=False).returncode
    said = subprocess.check_output(command, cwd=ROOT, env={"POSTGRES_PASSWORD": "x"})
    services = json.loads(said)["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["api"]
    assert [name for name in services if "healthcheck" not in services[name]] == ["migrations"]
    assert all("user" in service or "build" in service for service in SERVICES.values())
    assert re.findall("^USER (.*)", (ROOT / "Dockerfile").read_text(), re.MULTILINE) == ["qoicheck"]
