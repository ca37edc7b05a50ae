"""`qoicheck.run` and `qoicheck.Client`, and the commands that use them."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import qoicheck
from support import EXAMPLES, servers
from support.checks import NORMAL_MEAN, RIDGE, define
from support.observed import GROUPED, grouped_columns, table


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with servers.Api(QOICHECK_HOME=str(tmp_path_factory.mktemp("python"))) as server:
        yield server


@pytest.fixture(scope="module")
def client(server):
    with qoicheck.Client(str(server.client.base_url), servers.TOKEN) as client:
        yield client


@pytest.fixture(params=["local", "server"])
def checks(request):
    return qoicheck.Local() if request.param == "local" else request.getfixturevalue("client")


def test_both_give_the_same_result_and_files(client, tmp_path):
    here, there = (run(NORMAL_MEAN, replicates=12) for run in (qoicheck.run, client.run))
    assert here.check.result == there.check.result
    pd.testing.assert_frame_equal(here.ranks, there.ranks)
    assert (here.ranks.shape, list(here.comparisons.prior)) == ((24, 8), ["mu", "log_likelihood"])
    assert (there.replicates["diagnostics.ess_bulk"] >= 100).all()
    names = here.save(tmp_path / "a", draws=True)
    assert there.save(tmp_path / "b", draws=True) == names
    for name in ("ranks.csv", "matrix.png"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    assert len((tmp_path / "b/draws.jsonl").read_text().splitlines()) == 12
    there.plot("ecdf", file=tmp_path / "plot.PDF")
    assert (tmp_path / "plot.PDF").read_bytes().startswith(b"%PDF")


def test_it_asserts_and_shows_itself(checks):
    checks.run(NORMAL_MEAN, replicates=20).assert_passed()
    wrong = checks.run(NORMAL_MEAN, name="<b>", prior="mu ~ normal(5, 1)", replicates=30)
    with pytest.raises(AssertionError, match=r"(?s)claims failed.*fail, shifted +mu"):
        wrong.assert_passed()
    shown = wrong._repr_html_()
    assert ("&lt;b&gt;" in shown, "Fail: a claim" in shown, "base64,iVBOR" in shown) == (True,) * 3


@pytest.mark.parametrize("form", ["frame", "indexed", "arrays", "path"])
def test_data_in_any_form_give_the_tables_result(form, tmp_path):
    columns = grouped_columns()
    (file := tmp_path / "data.csv").write_text(table(**columns))
    frame = pd.DataFrame(columns)
    given = {"frame": frame, "indexed": frame.set_index("site"), "arrays": columns, "path": file}
    found = qoicheck.run(GROUPED, observed=given[form], seed=np.int64(1))
    assert found.check.result == qoicheck.run(GROUPED | {"observed": table(**columns)}).check.result
    assert "mean(y)" in set(found.statistics.name)


def test_arrays_serve_as_data_and_as_external_values():
    x = np.linspace(0.8, 1.2, 30)
    found = qoicheck.run(RIDGE, data={"x": x}, replicates=1)
    assert json.loads(b"".join(qoicheck.Local().file(found.id, "draws.jsonl")))["data"][
        "x"
    ] == list(x)
    values = [{"name": "a", "prior": np.full(30, 9.0), "posterior": np.eye(30)}]
    assert set(qoicheck.run({"kind": "external", "values": values}).ranks["rank"]) == {30}


def test_a_missing_value_in_the_last_row_is_not_dropped():
    frame = pd.DataFrame({"y": [1.0, 2.0, np.nan]})
    with pytest.raises(qoicheck.DefinitionError, match="Row 3 of the column `y` is missing"):
        qoicheck.run(EXAMPLES / "newcomb.yaml", observed=frame)


def test_errors_point_into_the_users_own_files(checks, tmp_path):
    (stan := tmp_path / "model.stan").write_text(
        NORMAL_MEAN["model"].replace("real mu;", "real mu")
    )
    with pytest.raises(qoicheck.DefinitionError) as caught:
        checks.validate(NORMAL_MEAN, model=stan)
    assert (caught.value.problems[0].file, caught.value.problems[0].file_line) == (str(stan), 7)
    with pytest.raises(qoicheck.CouldNotRun, match="nonnegative") as stopped:
        checks.run(NORMAL_MEAN, model=NORMAL_MEAN["model"].replace("y ~ n", "y ~ logn"))
    assert set(stopped.value.result.replicates.status) == {"failed"}


def test_a_wait_outlasts_a_restart_of_the_server(server, client):
    submitted = client.submit(NORMAL_MEAN, replicates=300, seed=5)
    server.stop()
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(client.wait, submitted)
        server.start()
    assert waiting.result().check.progress.done == 300


def test_the_commands_work_through_a_server(server, tmp_path):
    def run(*arguments, token=servers.TOKEN):
        command = servers.qoicheck(*arguments, "--server", server.client.base_url)
        environment = os.environ | {"QOICHECK_TOKEN": token}
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    (file := tmp_path / "check.json").write_text(define(name="Remote").model_dump_json())
    done = run("run", file, "--replicates", 15, "--out", tmp_path / "out")
    assert (done.returncode, "PASS." in done.stdout) == (0, True)
    assert "Remote" in (tmp_path / "out/report.html").read_text()
    id = run("run", file, "--replicates", 90_000, "--detach").stdout.strip()
    assert run("cancel", id).stdout == "Its state is now: cancelled.\n"
    assert id in run("list", "--state", "cancelled").stdout
    assert "of 90,000 fits have ended" in run("show", id).stdout
    assert [run(command, id).returncode for command in ("delete", "show")] == [0, 2]
    refused = run("list", token="wrong")
    assert (refused.returncode, refused.stderr) == (
        2,
        "Error: The token is wrong, or was revoked.\n",
    )
