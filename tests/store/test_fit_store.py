"""Nothing is fitted twice, and no result depends on the store or on the workers."""

import json
import os
import subprocess

import pytest

from qoicheck_core.checks.calibration.plan import Plan
from support import servers
from support.checks import NORMAL_MEAN, Run, define

MODEL = NORMAL_MEAN["model"] + "\ngenerated quantities { real unread = exp(mu); }"


def finished(api, **fields):
    url = servers.submit(api, define(model=MODEL, **fields))
    return url, api.get(url, params={"wait": 100}).json()


def test_a_new_quantity_fits_nothing_and_more_replicates_only_those(tmp_path):
    with servers.api(QOICHECK_HOME=str(tmp_path), QOICHECK_WORKERS="2") as api:
        urls, checks = zip(
            finished(api),
            finished(api, quantities={"unread": "exp(mu)", "q": "mean(new.y)"}, grids={"new": {}}),
            finished(api, replicates=200),
            strict=True,
        )
        assert [check["progress"]["reused"] for check in checks] == [0, 100, 100]
        for url in urls[:2]:
            api.delete(url)
        assert len(api.get(f"{urls[2]}/replicates/1").json()["draws"]["mu"]) == 99
        api.delete(urls[2])
        assert finished(api)[1]["progress"]["reused"] == 0

    (file := tmp_path / "check.json").write_text(
        define(model=MODEL, replicates=200).model_dump_json()
    )
    alone = os.environ | {"QOICHECK_HOME": str(tmp_path / "empty"), "QOICHECK_WORKERS": "1"}
    said = subprocess.check_output(servers.qoicheck("run", file, "--json"), env=alone)
    assert json.loads(said)["result"] == checks[2]["result"]


def test_a_full_store_drops_the_oldest_draws_and_keeps_every_result(tmp_path):
    with servers.api(QOICHECK_HOME=str(tmp_path), QOICHECK_FIT_STORE_MB="1") as api:
        old, before = finished(api)
        ranks = api.get(f"{old}/ranks").json()
        new, _ = finished(api, replicates=600, seed=2)  # A fit takes 2 kB.
        assert api.get(f"{old}/replicates/1").status_code == 410
        assert api.get(f"{new}/replicates/600").status_code == 200
        assert (api.get(old).json(), api.get(f"{old}/ranks").json()) == (before, ranks)
        assert finished(api)[1]["result"] == before["result"]


@pytest.mark.parametrize(
    ("change", "reused"),
    [
        ({"edit": {"model {": "// A comment.\n  model  {"}}, True),
        ({"alpha": 0.01, "name": "Other", "sampler": {"timeout": 5, "engine": "stanli"}}, True),
        ({"edit": {"(mu, 2)": "(mu, 2.1)"}}, False),
        ({"response": "y ~ normal(mu, 2.1, size=N)"}, False),
        ({"seed": 2}, False),
        ({"max_rank": 49}, False),
        ({"sampler": {"tune": False}}, False),
        ({"sampler": {"adapt_delta": 0.9}}, False),
    ],
)
def test_the_key_has_all_that_decides_a_fit_and_no_more(change, reused):
    again = Run(define(replicates=6, **change), Run(define(replicates=6)).owner)
    assert {record.reused for record in again.records} == {reused}


def test_the_key_has_the_includes():
    edit = {"y ~ normal(mu, 2);": "#include part"}
    a, b = (Plan(define(edit=edit, includes={"part": f"y ~ normal(mu, {s});"})) for s in (2, 3))
    assert a.program.fingerprint != b.program.fingerprint


def test_a_second_look_is_stored_too():
    wrong = define(edit={"mu ~ normal(0, 1)": "mu ~ normal(9, 0.1)"}, replicates=8)
    first = Run(wrong)
    assert len(first.new_fits) == 12
    assert not Run(wrong, first.owner).new_fits
