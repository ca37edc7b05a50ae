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
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import psycopg
import redis

from qoicheck_core.stan.toolchain import install_from_conda_forge

TOKEN = "a-token-for-tests"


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
        install_from_conda_forge(["postgresql", "redis-server"], Path(folder))
        yield Path(folder, "bin")


@contextmanager
def postgres_server(tools):
    """Yields a function that makes an empty database and gives its URL."""
    port, password = free_port(), secrets.token_hex(8)
    server = f"postgresql://qoicheck:{password}@127.0.0.1:{port}"

    def new_database():
        name = f"test_{secrets.token_hex(4)}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    user = "nobody" if os.geteuid() == 0 else None  # initdb refuses root.
    with tempfile.TemporaryDirectory(prefix="qoicheck-postgres-") as folder:
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)
        options = {"user": user, "cwd": folder, "stdout": subprocess.DEVNULL}
        create = "-D data -U qoicheck -A scram-sha-256 --pwfile password -E UTF8 --no-locale -N"
        subprocess.run([tools / "initdb", *create.split()], check=True, **options)
        serve = ["-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "", "-F"]
        with running([tools / "postgres", *serve], signal.SIGINT, **options):
            until(new_database, ignoring=[psycopg.OperationalError])
            yield new_database


@contextmanager
def redis_server(tools, port):
    command = [tools / "redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with running(command, stdout=subprocess.DEVNULL), redis.Redis("127.0.0.1", port) as client:
        until(client.ping, ignoring=[redis.ConnectionError])
        yield client


def qoicheck(*arguments):
    return [sys.executable, "-m", "qoicheck", *map(str, arguments)]


@contextmanager
def api(**environment):
    """A client of `qoicheck serve`."""
    port = free_port()
    environment = os.environ | {"QOICHECK_TOKEN": TOKEN} | environment
    command = qoicheck("serve", "--port", port)
    with (
        running(command, env=environment, stdout=subprocess.DEVNULL),
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}",
            headers={"Authorization": f"Bearer {TOKEN}"},
            timeout=330,
            trust_env=False,
        ) as client,
    ):
        until(lambda: client.get("/healthz"), ignoring=[httpx.TransportError])
        yield client


def all_ended(processes):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(ended, processes))
