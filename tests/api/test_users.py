"""Several people on one server."""

import json
import sqlite3
import subprocess
import time
from contextlib import closing

import psutil
import pytest

from support import servers
from support.checks import define
from support.observed import NORMAL, table

SMALL = define(replicates=10)
SLOW = define(sampler={"warmup": 100_000, "chains": 16}, data="N = 100000")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("users")


@pytest.fixture(scope="module")
def server(folder):
    with (
        (folder / "log").open("w") as log,
        servers.Api(log=log, QOICHECK_HOME=str(folder / "home"), QOICHECK_WORKERS="1") as server,
    ):
        yield server


@pytest.fixture(scope="module")
def ada(server):
    return server.new_user("ada")


@pytest.fixture(scope="module")
def bo(server):
    return server.new_user("bo")


def statuses(client, path):
    """Of every route that takes a check's id."""
    id, found = path.split("/")[-1], {}
    for route, methods in client.get("/openapi.json").json()["paths"].items():
        for method in methods if "{id}" in route or "compare" in route else ():
            url = route.format(id=id, plot="pareto_k", format="png", number=1)
            query = {"id": [id, id]} if "compare" in route else {}
            found[method, route] = client.request(method, url, params=query).status_code
    return found


def test_a_check_is_its_owners_until_shared_and_then_others_only_read_it(server, ada, bo):
    definition = define(NORMAL, kind="cross_validation", observed=table(y=range(9)))
    servers.finished(ada, path := servers.submit(ada, definition))
    for other in (bo, server.client):
        assert set(statuses(other, path).values()) == {404}
        assert other.get("/v1/checks", params={"owner": "ada"}).json() == {"checks": [], "total": 0}
    assert bo.get(path).json() == bo.get("/v1/checks/0123456789abcdef").json()

    assert ada.post(f"{path}/share").json()["shared"]
    for (method, route), status in statuses(bo, path).items():
        assert status == (403 if method != "get" else 404 if route.endswith("ranks") else 200)
    assert bo.get("/v1/checks", params={"owner": "ada"}).json()["total"] == 1
    ada.post(f"{path}/unshare")
    assert set(statuses(bo, path).values()) == {404}


def test_reuse_does_not_tell_what_another_user_has_fitted(ada, bo):
    checks = [servers.finished(c, servers.submit(c, SMALL.changed(seed=9))) for c in (ada, bo, bo)]
    assert [check["progress"]["reused"] for check in checks] == [0, 0, 10]


def test_a_key_gives_the_first_check_again_to_its_user_alone(ada, bo):
    key = {"headers": {"Idempotency-Key": "run 7"}}
    first = servers.submit(ada, SMALL, **key)
    assert servers.submit(ada, SMALL, **key) == first != servers.submit(bo, SMALL, **key)
    other = ada.post("/v1/checks", content=SMALL.changed(seed=2).model_dump_json(), **key)
    assert (other.status_code, other.json()["errors"][0]["field"]) == (422, "Idempotency-Key")


def test_tokens_are_revoked_at_once_and_a_removed_user_leaves_nothing(server, folder):
    first = server.new_user("cy")
    second = server.client_with(token := server.command("token", "add", "cy").strip())
    private = define(NORMAL, name="Unpublished", observed=table(y=[1.23456789, 2, 3]))
    servers.finished(first, path := servers.submit(first, private, params={"shared": True}))
    older, _ = (
        line.split()[0] for line in server.command("token", "list").splitlines() if "\tcy\t" in line
    )
    server.command("token", "revoke", older)
    assert [client.get(path).status_code for client in (first, second)] == [401, 200]

    def stored():
        return b"".join(file.read_bytes() for file in (folder / "home").glob("qoicheck.db*"))

    assert b"1.23456789" in stored()
    assert token.encode() not in stored() + (folder / "log").read_bytes()
    server.command("user", "remove", "cy", "--yes")
    assert [client.get(path).status_code for client in (second, server.client)] == [401, 404]
    assert b"1.23456789" not in stored()


@pytest.mark.parametrize("hog", [[define(replicates=5000, data="N = 5000")], [SLOW] * 3])
def test_another_users_small_check_does_not_wait_for_long_ones(ada, bo, hog):
    paths = [servers.submit(ada, definition) for definition in hog]
    servers.until(lambda: ada.get(paths[0]).json()["state"] == "running")
    assert servers.finished(bo, servers.submit(bo, SMALL))["verdict"] == "pass"
    assert [ada.post(f"{path}/cancel").json()["state"] for path in paths] == ["cancelled"] * len(
        hog
    )


def test_cancelling_ends_the_fit_that_is_running(server, ada):
    def busy():
        before = {child: child.cpu_times().user for child in server.children()}
        time.sleep(1)
        return [c for c in before if c.is_running() and c.cpu_times().user > before[c] + 0.1]

    path = servers.submit(ada, SLOW)
    servers.until(lambda: ada.get(path).json()["state"] == "running")
    time.sleep(2)
    servers.until(busy, ignoring=[psutil.Error])
    ada.post(f"{path}/cancel")
    servers.until(lambda: not busy(), 20, ignoring=[psutil.Error])


def test_the_log_is_json_and_names_the_check(folder, ada):
    id = servers.finished(ada, servers.submit(ada, SMALL))["id"]

    def messages():
        entries = map(json.loads, (folder / "log").read_text().splitlines())
        return {(e["message"], e.get("user")) for e in entries if e.get("check") == id}

    servers.until(lambda: messages() == {("POST /v1/checks", "ada"), ("Concluded.", None)}, 10)


def test_a_backup_of_sqlite_restores(folder, ada, tmp_path):
    check = servers.finished(ada, path := servers.submit(ada, SMALL))
    with closing(sqlite3.connect(folder / "home/qoicheck.db")) as live:
        live.execute("VACUUM INTO ?", [str(tmp_path / "qoicheck.db")])
    with servers.api(QOICHECK_HOME=str(tmp_path)) as restored:
        assert restored.get(path, headers=ada.headers).json() == check


def test_a_users_token_cannot_become_a_servers_first(server):
    token = server.command("user", "add", "di").strip()
    command = servers.qoicheck("serve", "--port", servers.free_port())
    environment = server.environment | {"QOICHECK_TOKEN": token}
    assert subprocess.run(command, env=environment, timeout=60, check=False).returncode == 2
