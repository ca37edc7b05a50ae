"""Input past a limit is refused with a 4xx, by a server whose own memory is capped."""

import json
import resource
import subprocess

import pytest

from qoicheck_core.base import limits
from support import ROOT, servers
from support.checks import NORMAL_MEAN, define

CAP = 2**30
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))
PAST = {
    "body": ("#" * 68_000_000, "64 MB"),
    "alias bomb": (BOMB, "Aliases stand for"),
    "YAML values": ("compare: [" + "a," * 5_000_000 + "]", "500,000 values"),
    "YAML depth": ("a: " + "[" * 100_000, "nest"),
    "JSON depth": ('{"observed": ' + "[" * 100_000, "nested too deeply"),
    "JSON lists": ('{"observed": [' + "[]," * 20_000_000 + "[]]}", "3,000,000 lists"),
    "code": ({"data": "#" * 2_000_001}, "2,000,000 characters"),
    "nesting": ({"data": "N = " + "(" * 5000 + "1" + ")" * 5000}, "200 deep"),
    "names": ({"quantities": {f"q{i}": "mu" for i in range(2001)}}, "2,000 names"),
    "replicates": ({"replicates": 10**9}, "100,000"),
    "array": ({"data": "N = 1e10"}, "100,000,000"),
    "grid": ({"grids": {"g": {"rows": 10**9}}}, "10,000,000"),
    "crossed grid": (
        {
            "grids": {"g": {"cross": "a = 1:1e5\nb = 1:1e5"}},
            "quantities": {"q": "mean(g.a * g.b * mu)"},
        },
        "10,000,000",
    ),
    "draws": ({"sampler": {"draws": 10**7}}, "100,000"),
    "chains": ({"sampler": {"chains": 17}}, "16"),
    "time": ({"sampler": {"timeout": 1e9}}, "86,400"),
    "rank": ({"max_rank": 10**6}, "4,999"),
    "folds": ({"folds": 10**6}, "5,000"),
    "in an alternative": ({"alternatives": {"a": {"sampler": {"draws": 10**7}}}}, "100,000"),
    "comparisons": ({"quantities": {"q": "mu * (1:30000)"}}, "20,000"),
    "columns": (
        {"observed": ",".join(f"c{i}" for i in range(20_001)) + "\n" + "1," * 20_000 + "1"},
        "20,000 columns",
    ),
}


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    with servers.Api(
        QOICHECK_HOME=str(tmp_path_factory.mktemp("limits")), QOICHECK_WORKERS="1"
    ) as server:
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (CAP, resource.RLIM_INFINITY))
        yield server.client


@pytest.mark.parametrize("name", PAST)
def test_it_is_refused_and_the_limit_named(capped, name):
    body, limit = PAST[name]
    body = body if isinstance(body, str) else json.dumps(NORMAL_MEAN | body)
    media = "application/json" if body.startswith("{") else "application/yaml"
    response = capped.post("/v1/checks", content=body, headers={"Content-Type": media})
    assert response.status_code in (413, 422)
    assert limit in response.json()["detail"]


def test_a_body_of_unknown_length_is_cut_off(capped):
    assert capped.post("/v1/checks", content=(b"#" * 2**20 for _ in range(70))).status_code == 413


def test_the_operator_sets_them_and_what_is_stored_still_opens(tmp_path):
    home = {"QOICHECK_HOME": str(tmp_path)}
    with servers.api(**home) as before:
        servers.finished(before, old := servers.submit(before, define(replicates=30)))
    lower = {
        "REPLICATES": 20,
        "ARRAY_ELEMENTS": 200_000,
        "QUEUED_CHECKS": 1,
        "REQUESTS_A_MINUTE": 12,
    }
    with servers.Api(**home, **{limits.PREFIX + k: str(v) for k, v in lower.items()}) as server:
        api = server.client

        def refusal(**fields):
            response = api.post("/v1/checks", json=NORMAL_MEAN | {"replicates": 5} | fields)
            return response.status_code, response.json()["detail"]

        assert api.get(f"{old}/definition").json()["replicates"] == 30
        assert refusal(replicates=21) == (422, "replicates: The limit is 20.")
        assert "200,000 numbers" in refusal(data="N = 300000")[1]
        servers.submit(api, define(replicates=5, data="N = 100000", sampler={"warmup": 100_000}))
        assert refusal() == (
            429,
            "You have 1 checks queued or running, which is the limit. Wait for one, or cancel one.",
        )
        last = [api.get(old) for _ in range(30)][-1]
        assert (last.status_code, 1 <= int(last.headers["Retry-After"]) <= 5) == (429, True)
        assert server.new_user("ada").get("/v1/checks").status_code == 200


def test_a_misspelt_limit_stops_the_command():
    options = {"env": {"QOICHECK_MAX_REPLICATE": "5"}, "capture_output": True, "text": True}
    done = subprocess.run(servers.qoicheck("migrate"), check=False, **options)
    assert (done.returncode, "`QOICHECK_MAX_REPLICATES`?" in done.stderr) == (2, True)


def test_the_docs_give_each_limit_with_its_default():
    text = (ROOT / "docs/limits.md").read_text()
    rows = (
        f"| `{name.removeprefix(limits.PREFIX)}` | {n:,} |" for name, n in limits.DEFAULTS.items()
    )
    assert [row for row in rows if row not in text] == []
