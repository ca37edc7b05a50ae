"""A lab's processes, on the commands of docker-compose.yml, and what can go wrong with them."""

import os
import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager

import httpx
import yaml

from support import ROOT, servers

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
LEASE_SECONDS = 4


class Lab:
    def __init__(self, tools, postgres, homes, **settings):
        self.postgres, self.redis = postgres, servers.Redis(tools)
        self.settings = {
            "QOICHECK_DATABASE_URL": postgres.new_database(),
            "QOICHECK_BROKER_URL": self.redis.url,
            "QOICHECK_WORKERS": "1",
        } | settings
        self.api = servers.Api(SERVICES["api"]["command"], **self.settings)
        self.client = self.api.client
        self.workers = [
            servers.Service(
                servers.qoicheck(*SERVICES["worker"]["command"]),
                env=os.environ | self.settings | {"QOICHECK_HOME": str(home)},
            )
            for home in homes
        ]

    @contextmanager
    def running(self):
        migrate = servers.qoicheck(*SERVICES["migrations"]["command"])
        subprocess.check_output(migrate, env=os.environ | self.settings)
        with ExitStack() as stack:
            for service in (self.redis, *self.workers, self.api):
                stack.enter_context(service)
            yield self


def kill(service):
    children = service.children()
    service.process.kill()
    service.stop()
    servers.until(lambda: servers.all_ended(children), 10)
    service.start()


def pause(service):
    service.process.send_signal(signal.SIGSTOP)
    time.sleep(LEASE_SECONDS + 2)
    service.process.send_signal(signal.SIGCONT)


def restart(service):
    service.stop()
    time.sleep(1)
    service.start()


FAULTS = {
    "worker killed": lambda lab, i: kill(lab.workers[i]),
    "worker paused": lambda lab, i: pause(lab.workers[i]),
    "worker restarted": lambda lab, i: restart(lab.workers[i]),
    "API killed": lambda lab, _: kill(lab.api),
    "Redis flushed": lambda lab, _: lab.redis.client.flushall(),
    "Redis restarted": lambda lab, _: restart(lab.redis),
    "Postgres restarted": lambda lab, _: restart(lab.postgres),
    "embedded server killed": lambda lab, _: kill(lab.embedded),
}


def under_way(client, definition, paths):
    """Returns once a check is advancing. When one has ended, it starts one at the next seed."""

    def done():
        check = client.get(paths[-1]).json() if paths else {"state": "succeeded"}
        if check["state"] == "succeeded":
            paths.append(servers.submit(client, definition.changed(seed=len(paths) + 1)))
            return 0
        return check["progress"]["done"]

    before = servers.until(done, ignoring=[httpx.TransportError])
    servers.until(lambda: done() not in (0, before))
