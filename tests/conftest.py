"""Real services, installed from conda-forge and started on loopback."""

import fcntl
import os
from pathlib import Path

import pytest

from qoicheck_core.stan.toolchain import CMDSTAN_PACKAGE, install_from_conda_forge
from qoicheck_store.database import Database
from qoicheck_worker.pool import Pool
from support import ROOT, servers


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """No test reads the developer's own settings or store."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("QOICHECK_"):
                patch.delenv(name)
        folder = tmp_path_factory.mktemp("home")
        patch.setenv("QOICHECK_HOME", str(folder))
        yield folder


@pytest.fixture(scope="session")
def cmdstan():
    prefix = ROOT / ".tools" / CMDSTAN_PACKAGE.replace("=", "-")
    prefix.parent.mkdir(exist_ok=True)
    with (prefix.parent / "lock").open("w") as lock:  # The tests run in several processes.
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "installed").exists():
            install_from_conda_forge([CMDSTAN_PACKAGE], prefix)
            (prefix / "installed").touch()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CMDSTAN", str(prefix / "bin/cmdstan"))
        yield Path(os.environ["CMDSTAN"])


@pytest.fixture(scope="session")
def tools():
    with servers.installed_tools() as folder:
        yield folder


@pytest.fixture(scope="session")
def postgres(tools):
    with servers.postgres_server(tools) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    if request.param == "sqlite":
        database = Database(f"sqlite:///{tmp_path / 'store.db'}")
    else:
        database = Database(request.getfixturevalue("postgres").new_database())
    database.migrate()
    yield database
    database.engine.dispose()


@pytest.fixture
def process():
    with Pool(1).running(ahead=0) as pool, pool.borrow() as process:
        yield process


@pytest.fixture(params=["stanli", "cmdstan"])
def engine(request):
    if request.param == "cmdstan":
        request.getfixturevalue("cmdstan")
    return request.param
