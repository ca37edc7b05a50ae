"""A Stan program and its data without a definition, on the command line and in Python."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import qoicheck
from qoicheck.cli import app
from qoicheck.sources import document_of
from support import servers
from support.checks import NORMAL_MEAN

Y = [1.0, 2.5, 0.5, 3.0]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("stan").mkdir()
    included = NORMAL_MEAN["model"].replace("mu ~ normal(0, 1);", "#include prior.stan")
    Path("stan/wide.stan").write_text(included)
    Path("stan/prior.stan").write_text("// Wide.\nmu ~ normal(0, 5);")
    Path("mean.stan").write_text(NORMAL_MEAN["model"])
    Path("data.json").write_text(json.dumps({"N": 4, "y": Y}))
    pd.DataFrame({"y": Y}).to_csv("data.csv", index=False)


def command(line, **environment):
    return CliRunner().invoke(app, line.split(), env=environment)


def test_programs_run_and_are_compared_through_a_server(tmp_path):
    with servers.api(QOICHECK_HOME=str(tmp_path / "home")) as api:
        remote = {"QOICHECK_SERVER": str(api.base_url), "QOICHECK_TOKEN": servers.TOKEN}
        done = command(
            "run stan/wide.stan --data data.csv --kind posterior_predictive --json", **remote
        )
        compared = command("compare mean.stan stan/wide.stan --data data.json", **remote)
        lacking = command("validate mean.stan", **remote)
        Path("stan/prior.stan").write_text("// Wide.\nmu ~ normal(0, five);")
        broken = command("validate stan/wide.stan --data data.csv", **remote)
    check = json.loads(done.stdout)
    assert (done.exit_code, check["name"], check["kind"]) == (0, "wide", "posterior_predictive")
    assert compared.exit_code == 0
    assert {"mean", "wide"} <= set(compared.stdout.split())
    assert "mean.stan:2:" in lacking.stderr
    assert "Give the data with `--data FILE`" in lacking.stderr
    assert "stan/prior.stan:2:" in broken.stderr


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("run data.csv", "`data.csv` seems to hold data."),
        ("run data.json --data mean.stan", "`data.json` seems to hold data."),
        ("init data.json", "`data.json` seems to hold data."),
        ("run mean.stan --data stan/wide.stan", "`stan/wide.stan` is a Stan program."),
        ("validate absent.stan", "Cannot read `absent.stan`"),
        ("validate mean.stan --data absent.csv", "absent.csv`: No such file"),
        ("init mean.stan --data absent.csv", "absent.csv`: No such file"),
    ],
)
def test_a_mistaken_file_is_explained(line, said):
    done = command(line)
    assert done.exit_code == 2
    assert said in done.stderr


def test_init_names_the_data_and_the_option_replaces_them():
    assert command("init stan/wide.stan --data data.csv").exit_code == 0
    assert document_of("stan/wide.yaml", {}).definition.observed == Path("data.csv").read_text()
    Path("other.json").write_text('{"N": 4,\n"y": [1 2]}')
    assert "other.json:2:" in command("validate stan/wide.yaml --data other.json").stderr


def test_python_takes_a_programs_data_in_any_form():
    def observed(data):
        return document_of("mean.stan", {"data": data}).definition.observed

    assert observed("data.csv") == observed(Path("data.csv")) == observed(pd.DataFrame({"y": Y}))
    arrays = {"N": np.int64(4), "y": pd.Series(Y), "X": pd.DataFrame(np.eye(2))}
    assert json.loads(observed(arrays)) == {"N": 4, "y": Y, "X": [[1, 0], [0, 1]]}
    found = qoicheck.run("mean.stan", data=arrays, kind="posterior_predictive")
    assert found.statistics.set_index("name").observed["mean(y)"] == np.mean(Y)


def test_python_says_what_a_program_lacks():
    with pytest.raises(qoicheck.DefinitionError, match="either `data` or `observed`"):
        qoicheck.validate("mean.stan", data="data.csv", observed=Path("data.csv"))
    Path("stan/prior.stan").unlink()
    with pytest.raises(qoicheck.DefinitionError, match=r"`prior\.stan` was not found"):
        qoicheck.validate("stan/wide.stan", data="data.csv")
