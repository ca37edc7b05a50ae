"""Starts real processes on loopback, and ends them."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import psycopg
import redis

from qoicheck_core.stan.toolchain import install_from_conda_forge

TOKEN = "a-token-for-tests"
_NOT_YET = psycopg.OperationalError, redis.ConnectionError, httpx.TransportError


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def until(condition, seconds=120, ignoring=()):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(*ignoring):
            if result := condition():
                return result
        time.sleep(0.05)
    raise AssertionError(f"Still waiting after {seconds} s.")


@contextmanager
def running(command, stop=signal.SIGTERM, **options):
    process = subprocess.Popen([str(part) for part in command], **options)
    try:
        yield process
    finally:
        process.send_signal(stop)
        try:
            process.wait(30)
        finally:
            process.kill()


@contextmanager
def installed_tools():
    """Outside the checkout, which the user that Postgres runs as may not be able to reach."""
    with tempfile.TemporaryDirectory(prefix="qoicheck-tools-") as folder:
        os.chmod(folder, 0o755)
        install_from_conda_forge(["postgresql", "redis-server", "docker-compose"], Path(folder))
        yield Path(folder, "bin")


class Service:
    """A process that can be stopped and started again. `is_up` may raise while it is not."""

    def __init__(self, command, is_up=lambda: True, stop=signal.SIGTERM, **options):
        self._run = lambda: running(command, stop, stdout=subprocess.DEVNULL, **options)
        self._is_up, self._stack = is_up, ExitStack()

    def start(self):
        self.process = self._stack.enter_context(self._run())
        until(self._is_up, ignoring=_NOT_YET)
        return self

    def stop(self, *_):
        self._stack.close()

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def __enter__(self):
        with ExitStack() as stack:
            stack.callback(self.stop)
            self.start()
            stack.pop_all()
        return self

    __exit__ = stop


class Postgres(Service):
    def __init__(self, tools, folder):
        port, password = free_port(), secrets.token_hex(8)
        self._url = f"postgresql://qoicheck:{password}@127.0.0.1:{port}"
        user = "nobody" if os.geteuid() == 0 else None  # initdb refuses root.
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)
        options = {"user": user, "cwd": folder}
        create = "-D data -U qoicheck -A scram-sha-256 --pwfile password -E UTF8 --no-locale -N"
        subprocess.check_output([tools / "initdb", *create.split()], **options)
        serve = [tools / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        super().__init__(serve, self.new_database, signal.SIGINT, **options)

    def new_database(self):
        """Gives its URL."""
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(f"{self._url}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{self._url}/{name}"


@contextmanager
def postgres_server(tools):
    with (
        tempfile.TemporaryDirectory(prefix="qoicheck-postgres-") as folder,
        Postgres(tools, folder) as server,
    ):
        yield server


class Redis(Service):
    def __init__(self, tools):
        port = free_port()
        self.url, self.client = f"redis://127.0.0.1:{port}/0", redis.Redis("127.0.0.1", port)
        command = [tools / "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
        super().__init__(command, self.client.ping)


def qoicheck(*arguments):
    return [sys.executable, "-m", "qoicheck", *map(str, arguments)]


class Api(Service):
    def __init__(self, command=("serve",), log=None, **environment):
        self.port = free_port()
        self.environment = os.environ | {"QOICHECK_TOKEN": TOKEN} | environment
        self.client = self.client_with(TOKEN)
        command = qoicheck(*command, "--host", "127.0.0.1", "--port", self.port)
        super().__init__(
            command, lambda: self.client.get("/healthz"), env=self.environment, stderr=log
        )

    def client_with(self, token):
        return httpx.Client(
            base_url=f"http://127.0.0.1:{self.port}",
            headers={"Authorization": f"Bearer {token}"},
            timeout=330,
            trust_env=False,
        )

    def command(self, *arguments):
        """What it prints, with the server's settings."""
        return subprocess.check_output(qoicheck(*arguments), env=self.environment, text=True)

    def new_user(self, name):
        return self.client_with(self.command("user", "add", name).strip())


@contextmanager
def api(**environment):
    """A client of `qoicheck serve`."""
    with Api(**environment) as server:
        yield server.client


def submit(client, definition, **options):
    """Gives the check's path."""
    response = client.post("/v1/checks", json=definition.model_dump(mode="json"), **options)
    assert response.status_code == 202, response.text
    return response.headers["Location"]


def finished(client, path):
    return client.get(path, params={"wait": 300}).json()


def all_ended(processes):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(ended, processes))
