"""The kinds on observed data, through HTTP and the command line."""

import csv
import io
import json
import subprocess

import numpy as np
import pytest

from support import servers
from support.checks import define
from support.observed import NORMAL, table

DATA = NORMAL | {"observed": table(y=np.random.default_rng(1).normal(2, 1, 50))}
AT_ZERO = {"(0, 3)": "(0, 0.01)"}


def test_the_kinds_share_a_fit_and_cross_validations_are_compared(tmp_path):
    def finished(**fields):
        url = servers.submit(api, define(DATA, **fields))
        return url, api.get(url, params={"wait": 100}).json()

    with servers.api(QOICHECK_HOME=str(tmp_path)) as api:
        url, first = finished()
        assert (first["state"], first["verdict"]) == ("succeeded", None)
        assert {"name", "element", "observed", "p_value"} < set(first["result"]["statistics"][0])
        assert api.get(f"{url}/plots/density.png").content.startswith(b"\x89PNG")
        for absent in ("plots/matrix.png", "ranks"):
            assert api.get(f"{url}/{absent}").status_code == 404

        url, good = finished(kind="cross_validation", name="good")
        _, poor = finished(kind="cross_validation", name="poor", edit=AT_ZERO)
        assert (good["progress"]["reused"], poor["progress"]["reused"]) == (1, 0)
        rows = csv.DictReader(io.StringIO(api.get(f"{url}/observations?format=csv").text))
        assert sum(float(row["elpd"]) for row in rows) == pytest.approx(good["result"]["elpd"])
        order = api.get("/v1/checks/compare", params={"id": [poor["id"], good["id"]]}).json()
        assert [check["name"] for check in order["checks"]] == ["good", "poor"]
        gap = poor["result"]["elpd"] - good["result"]["elpd"]
        assert order["checks"][1]["elpd_diff"] == pytest.approx(gap)
        refused = api.get("/v1/checks/compare", params={"id": [first["id"], good["id"]]})
        assert (refused.status_code, "cross_validation" in refused.text) == (422, True)


def test_compare_runs_each_file_as_a_cross_validation(tmp_path):
    for name, edit in {"poor": AT_ZERO, "good": {}}.items():
        (tmp_path / f"{name}.json").write_text(define(DATA, edit, name=name).model_dump_json())
    command = servers.qoicheck("compare", "poor.json", "good.json", "--json")
    order = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert order["reason"].startswith("good predicts best")
