"""Whatever happens to a process in the middle of a check, its ranks are those of a quiet run."""

import random
import time

import pytest

from support import servers
from support.checks import define
from support.lab import FAULTS, LEASE_SECONDS, Lab, under_way

SETTINGS = {"QOICHECK_LEASE_SECONDS": str(LEASE_SECONDS)}
CHECK = define(replicates=1200)


@pytest.mark.parametrize(
    "faults",
    [
        pytest.param(list(FAULTS), id="each once"),
        pytest.param(random.Random(1).choices(list(FAULTS), k=50), id="50", marks=pytest.mark.long),
    ],
)
def test_the_ranks_are_those_of_an_undisturbed_run(faults, tools, postgres, tmp_path):
    lab = Lab(tools, postgres, [tmp_path / "a", tmp_path / "b"], **SETTINGS)
    lab.embedded = servers.Api(QOICHECK_HOME=str(tmp_path / "embedded"), **SETTINGS)
    paths = {lab.api: [], lab.embedded: []}
    with lab.running(), lab.embedded, servers.api(QOICHECK_HOME=str(tmp_path / "quiet")) as quiet:
        for i, fault in enumerate(faults):
            server = lab.embedded if "embedded" in fault else lab.api
            under_way(server.client, CHECK, paths[server])
            print(i, fault, flush=True)
            FAULTS[fault](lab, i % 2)
        for server, own in paths.items():
            for seed, path in enumerate(own, start=1):
                check = servers.finished(server.client, path)
                expected = servers.submit(quiet, CHECK.changed(seed=seed))
                assert check["result"] == servers.finished(quiet, expected)["result"]
                assert check["progress"] == {"total": 1200, "done": 1200, "failed": 0, "reused": 0}
                ranks = server.client.get(f"{path}/ranks?format=csv").text
                assert ranks == quiet.get(f"{expected}/ranks?format=csv").text
                assert ranks.count("\n") == 1 + 2 * 1200
        children = [child for service in (*lab.workers, *paths) for child in service.children()]
    assert [worker.process.returncode for worker in lab.workers] == [0, 0]
    servers.until(lambda: servers.all_ended(children), 10)


def test_a_worker_that_starts_a_task_while_redis_is_down_takes_the_next(tools, postgres, tmp_path):
    with Lab(tools, postgres, [tmp_path]).running() as lab:
        paths = []
        under_way(lab.client, CHECK, paths)  # By now the worker holds a second task.
        time.sleep(1)
        lab.redis.stop()
        servers.finished(lab.client, paths[-1])
        time.sleep(3)
        lab.redis.start()
        path = servers.submit(lab.client, define(replicates=10, seed=0))
        assert lab.client.get(path, params={"wait": 40}).json()["state"] == "succeeded"
