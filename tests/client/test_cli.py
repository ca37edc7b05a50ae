import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import sysconfig

import httpx
import psutil
import pytest
import yaml

from qoicheck_core.checks.registry import KINDS
from qoicheck_store import queries
from qoicheck_store.database import Database
from qoicheck_store.views import ListQuery
from support import EXAMPLES, ROOT, servers
from support.checks import define


def run(*arguments, **environment):
    command, environment = servers.qoicheck(*arguments), os.environ | environment
    return subprocess.run(command, capture_output=True, text=True, env=environment, check=False)


@pytest.fixture
def write(tmp_path):
    def write(**fields):
        path = tmp_path / "check.yaml"
        path.write_text(yaml.safe_dump(define(**fields).model_dump(mode="json")))
        return path

    return write


def test_a_pass_exits_with_0_and_writes_its_files(write, tmp_path):
    done = run("run", write(name="[red]Mean[/red]"), "--replicates", 20, "--out", tmp_path / "out")
    assert done.returncode == 0
    assert done.stdout.startswith("[red]Mean[/red]\n")
    assert "PASS. No claim failed, of 2 tested on 20 replicates." in done.stdout
    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert written == {"report.html", "check.json", "ranks.csv", "replicates.json"} | {
        f"{p}.png" for p in KINDS["external"].plots(None)
    }


def test_a_failure_exits_with_1_and_json_stands_alone(write):
    done = run("run", write(prior="mu ~ normal(5, 1)"), "--json", "--seed", 7)
    result = json.loads(done.stdout)["result"]
    assert (done.returncode, result["verdict"], result["seed"]) == (1, "fail", 7)


def test_the_result_does_not_depend_on_the_number_of_workers(write):
    one, three = (run("run", write(), "--json", QOICHECK_WORKERS=n) for n in "13")
    assert json.loads(one.stdout)["result"] == json.loads(three.stdout)["result"]


@pytest.mark.parametrize("command", ["run", "validate"])
def test_a_bad_definition_exits_with_2_and_shows_the_line(write, command):
    done = run(command, write(response="y ~ normal(nu, 2, size=N)"))
    assert (done.returncode, done.stdout) == (2, "")
    assert "response, line 1, column 12: Unknown name `nu`." in done.stderr
    assert done.stderr.endswith("    y ~ normal(nu, 2, size=N)\n               ^\n")


def test_bad_usage_exits_with_2(write):
    assert "No such file" in run("run", "absent.yaml").stderr
    assert run("run", write(), "--replicates", 0).returncode == 2
    assert run("run", write(), "--engine", "jags").returncode == 2
    assert run("run", write(), QOICHECK_WORKERS="many").returncode == 2
    assert run("worker").returncode == 2
    assert "must be a Redis URL" in run("migrate", QOICHECK_BROKER_URL="127.0.0.1:6379").stderr


def test_without_cmdstan_it_exits_with_3_and_gives_the_command(write, tmp_path):
    done = run("run", write(), "--engine", "cmdstan", CMDSTAN="", HOME=str(tmp_path))
    assert done.returncode == 3
    assert "qoicheck install-cmdstan" in done.stderr


def test_an_unreachable_database_exits_with_3_and_keeps_its_password(write):
    url = f"postgresql://user:secret@127.0.0.1:{servers.free_port()}/lab"
    done = run("run", write(), QOICHECK_DATABASE_URL=url)
    assert done.returncode == 3
    assert "secret" not in done.stderr


def test_validate_says_what_would_be_compared():
    done = run("validate", EXAMPLES / "marginal-mean.yaml")
    assert "Claims: marginal vs grid_gaussian, grid_gaussian vs marginal" in done.stdout
    assert "Not checked: z." in done.stdout


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_is_cancelled_and_leaves_no_process(write, tmp_path, interruption):
    db = Database(url := f"sqlite:///{tmp_path / 'store.db'}")
    db.migrate()

    def progress():
        return queries.page(db, "default", ListQuery()).checks

    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    command = servers.qoicheck("run", write(replicates=50_000))
    environment = os.environ | {"QOICHECK_DATABASE_URL": url}
    with servers.running(command, interruption, env=environment) as process:
        servers.until(lambda: progress()[0].progress.done, ignoring=[IndexError])
        children = psutil.Process(process.pid).children(recursive=True)
    assert (process.returncode, progress()[0].state) == (130, "cancelled")
    assert servers.all_ended(children)
    kept = progress()[0].progress.done
    again = run("run", write(replicates=kept + 100), "--json", QOICHECK_DATABASE_URL=url)
    assert json.loads(again.stdout)["progress"]["reused"] == kept


def test_serve_makes_a_token_that_only_its_owner_can_read(tmp_path):
    with servers.api(QOICHECK_TOKEN="", QOICHECK_HOME=str(tmp_path / "new")) as api:
        file = tmp_path / "new/token"
        assert api.get("/v1/checks").status_code == httpx.codes.UNAUTHORIZED
        headers = {"Authorization": f"Bearer {file.read_text()}"}
        assert api.get("/v1/checks", headers=headers).json() == {"checks": [], "total": 0}
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file, file.parent)] == [0o600, 0o700]


def test_the_wheel_runs_an_example_outside_the_checkout(tmp_path):
    source, venv = tmp_path / "source", tmp_path / "venv"
    ignored = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, source, ignore=ignored)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, source], check=True)
    shutil.rmtree(source)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    [wheel], python = tmp_path.glob("*.whl"), venv / "bin/python"
    subprocess.run([*pip, "--python", python, "install", "--no-deps", wheel], check=True)
    [packages] = venv.glob("lib/*/site-packages")
    assert all(path.name.startswith("qoicheck") for path in packages.iterdir())
    # The libraries are borrowed. Python does not follow the editable install's hook from there.
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    example = packages / "qoicheck_examples/marginal-mean.yaml"
    command = [venv / "bin/qoicheck", "run", example, "--replicates", "2", "--json", "--out", "."]
    environment = os.environ | {"QOICHECK_HOME": str(tmp_path / "home")}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=False)
    assert json.loads(done.stdout)["result"]["fits"]["ranked"] == 2
    assets = (p for end in ("html", "css", "js") for p in ROOT.glob(f"[qs]*/**/*.{end}"))
    assert {p.name for p in assets} <= {p.name for p in packages.rglob("*")}
