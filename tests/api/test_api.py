"""The HTTP API on uvicorn, with SQLite and local workers."""

import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from qoicheck_api.app import openapi_yaml
from support import EXAMPLES, ROOT, servers
from support.checks import NORMAL_MEAN, define


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    home = str(tmp_path_factory.mktemp("api"))
    with servers.api(QOICHECK_HOME=home, QOICHECK_WORKERS="2") as client:
        yield client


def submit(api, **fields):
    return servers.submit(api, define(**fields))


def finish(api, url):
    return json.loads(api.get(url, params={"wait": 300}).text, parse_constant=pytest.fail)


@pytest.fixture(scope="module")
def done(api):
    quantities = {"pair": "[mu, mu / 0]", "never": "not_a_number()"}
    url = submit(api, name="<script> $x^$ 100%", quantities=quantities, replicates=20)
    finish(api, url)
    return url


def test_a_finished_check_has_its_result(api, done):
    check = finish(api, done)
    assert (check["state"], check["kind"], check["error"]) == ("succeeded", "calibration", None)
    assert check["progress"] == {"total": 20, "done": 20, "failed": 0, "reused": 0}
    result = check["result"]
    assert (result["engine"], result["engine_version"]) == ("stanli", "0.24.0")
    assert [(c["prior"], c["element"], c["verdict"]) for c in result["comparisons"]] == [
        ("mu", None, "pass"),
        ("log_likelihood", None, "pass"),
        ("pair", "1", "pass"),
        ("pair", "2", "pass"),
        ("never", None, "undetermined"),
    ]


def test_ranks_agree_between_json_csv_and_a_replicates_draws(api, done):
    rows = json.loads(api.get(f"{done}/ranks").text, parse_constant=pytest.fail)["ranks"]
    table = list(csv.DictReader(io.StringIO(api.get(f"{done}/ranks?format=csv").text)))
    assert len(rows) == len(table) == 5 * 20
    assert list(rows[0]) == list(table[0])
    assert [r["rank"] for r in rows] == [int(r["rank"]) if r["rank"] else None for r in table]
    seventh = api.get(f"{done}/replicates/7").json()
    true, draws = seventh["true_values"]["mu"], seventh["draws"]["mu"]
    assert (seventh["data"]["N"], len(seventh["data"]["y"]), len(draws)) == (20, 20, 99)
    assert rows[6] == {
        "replicate": 7,
        "prior": "mu",
        "posterior": "mu",
        "element": None,
        "max_rank": 99,
        "rank": sum(draw < true for draw in draws),
        "prior_value": true,
        "posterior_mean": pytest.approx(sum(draws) / 99),
    }


def test_each_replicate_has_its_diagnostics_and_the_pilots_four_chains(api, done):
    fits = [r["diagnostics"] for r in api.get(f"{done}/replicates").json()["replicates"]]
    assert [fit["chains"] for fit in fits] == [4] * 4 + [1] * 16
    assert all(fit["ess_bulk"] >= 100 and fit["rhat"] < 1.1 and fit["treedepth"] for fit in fits)


@pytest.mark.parametrize("plot", ["ecdf_diff", "matrix"])
@pytest.mark.parametrize(
    ("form", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_a_plot_comes_in_each_format_with_the_name_as_plain_text(api, done, plot, form, start):
    response = api.get(f"{done}/plots/{plot}.{form}")
    assert response.content.startswith(start)
    assert form in response.headers["content-type"]
    if form == "svg":
        assert "&lt;script&gt; $x^$" in response.text
        assert "<script>" not in response.text


def test_the_stored_definition_can_be_submitted_again(api, done):
    again = api.post("/v1/checks", content=api.get(f"{done}/definition").content)
    url = again.headers["Location"]
    assert finish(api, url)["result"] == finish(api, done)["result"]
    assert api.delete(url).status_code == 204
    assert api.get(url).status_code == 404


def test_the_list_is_paged_and_filtered(api, done):
    newest = submit(api, name="Newest", replicates=1)
    finish(api, newest)

    def names(**query):
        return [check["name"] for check in api.get("/v1/checks", params=query).json()["checks"]]

    assert names(limit=1) == names(name="newe") == ["Newest"]
    assert names(name="%") == ["<script> $x^$ 100%"]
    assert names(limit=1, offset=1) == names()[1:2]
    assert names(name="newe", state="queued") == names(name="newe", verdict="pass") == []


def test_a_file_comes_from_its_part_and_never_from_the_servers_disk(api):
    definition, stan = (EXAMPLES / f"marginal-mean.{end}" for end in ("yaml", "stan"))
    parts = {"definition": definition.read_bytes(), stan.name: stan.read_bytes()}
    outline = api.post("/v1/checks/validate", files=parts).json()
    assert (outline["valid"], outline["engine"], len(outline["pairs"])) == (True, "stanli", 42)
    refused = api.post("/v1/checks", json=NORMAL_MEAN | {"model": {"file": str(stan)}})
    assert refused.status_code == 422
    assert "multipart part" in refused.json()["detail"]


def test_a_program_and_its_data_need_no_definition(api):
    program = NORMAL_MEAN["model"].replace("mu ~ normal(0, 1);", "#include prior.stan")
    parts = {
        "model": ("mean.stan", program),
        "data": "y\n1\n2\n4\n",
        "prior.stan": "mu ~ normal(0, 1);",
    }
    reply = api.post("/v1/checks", files=parts, data={"kind": "posterior_predictive"})
    check = finish(api, reply.headers["Location"])
    assert (check["name"], check["kind"], check["state"]) == (
        "mean",
        "posterior_predictive",
        "succeeded",
    )
    assert api.post("/v1/checks/validate", files=parts, data={"name": "Mine"}).json()["valid"]


@pytest.mark.parametrize(
    ("parts", "said"),
    [
        ({}, "Give the data with the part `data`"),
        ({"observed": "y\n1\n"}, "observed: This part is not used."),
        ({"model": ("data.csv", "y\n1\n")}, "Send the Stan program as `model`"),
        ({"data": "y\n1\n", "kind": "ppc"}, "posterior_predictive"),
    ],
)
def test_a_mistake_in_a_programs_parts_is_explained(api, parts, said):
    reply = api.post("/v1/checks/validate", files={"model": NORMAL_MEAN["model"]} | parts)
    assert reply.status_code == 422
    assert said in reply.json()["detail"]


def test_old_stan_syntax_is_a_422_with_its_line_and_the_current_spelling(api):
    definition = define(edit={"vector[N] y;": "real x[2];"}).model_dump(mode="json")
    response = api.post("/v1/checks", json=definition)
    assert response.headers["content-type"] == "application/problem+json"
    [error] = response.json()["errors"]
    assert (response.status_code, error["field"], error["line"]) == (422, "model", 3)
    assert "array[2] real x;" in error["message"]


@pytest.mark.parametrize(
    ("method", "path", "options", "status"),
    [
        ("GET", "/v1/checks/0123", {}, 404),
        ("GET", "/v1/checks/%00/replicates", {}, 404),
        ("DELETE", "/v1/checks/%00", {}, 404),
        ("GET", "{done}/plots/violin.png", {}, 404),
        ("GET", "{done}/plots/ecdf.png?name=nothing", {}, 404),
        ("GET", "{done}/replicates/" + "9" * 30, {}, 404),
        ("GET", "{done}?wait=nan", {}, 422),
        ("GET", "/v1/checks?name=%00", {}, 422),
        ("GET", "/v1/checks?status=failed", {}, 422),
        ("POST", "/v1/checks", {"data": {"model": "x"}}, 422),
        ("POST", "/v1/checks", {"content": b"\xff\x00"}, 422),
        ("POST", "/v1/checks", {"json": [1]}, 422),
        ("POST", "/v1/checks", {"json": NORMAL_MEAN | {"name": "a\0"}}, 422),
        ("POST", "/v1/checks", {"files": {"other": b"x"}}, 422),
        ("POST", "/v1/checks", {"content": b"#" * 68_000_000}, 413),
        ("PUT", "/v1/checks", {}, 405),
    ],
)
def test_an_error_is_a_problem_document(api, done, method, path, options, status):
    response = api.request(method, path.format(done=done), **options)
    assert response.headers["content-type"] == "application/problem+json"
    assert response.status_code == response.json()["status"] == status


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer wrong"}])
def test_everything_under_v1_needs_the_token(api, done, headers):
    paths = api.get("/openapi.json").json()["paths"]
    with httpx.Client(base_url=api.base_url, headers=headers, trust_env=False) as stranger:
        for path, methods in paths.items():
            url = path.format(id=done.split("/")[-1], plot="matrix", format="png", number=1)
            for method in methods:
                status = stranger.request(method, url).status_code
                assert status == (401 if path.startswith("/v1") else 200)


def test_a_check_whose_first_fits_all_fail_stops_early_and_says_why(api):
    edit = {"y ~ normal(mu, 2);": "y ~ lognormal(mu, 2);"}
    check = finish(api, submit(api, edit=edit, replicates=5000))
    assert (check["state"], check["result"]) == ("failed", None)
    assert check["progress"]["done"] < 200
    assert (check["error"]["field"], check["error"]["line"]) == ("model", 10)
    assert "must be nonnegative" in check["error"]["message"]


@pytest.mark.parametrize(("limit", "stops_early"), [(4, False), (2, True)])
def test_a_reject_on_some_data_sets_loses_nothing_else(api, limit, stops_early):
    def ranks(url):
        return {(r["replicate"], r["prior"]): r for r in api.get(f"{url}/ranks").json()["ranks"]}

    edit = {"y ~ normal": f'if (y[1] > {limit}) reject("too large"); y ~ normal'}
    url, whole = submit(api, edit=edit, replicates=40), submit(api, replicates=40)
    check, _ = finish(api, url), finish(api, whole)
    records = api.get(f"{url}/replicates").json()["replicates"]
    failed, last = [r for r in records if r["error"]], len(records)
    assert check["state"] == "succeeded"
    assert (last < 40, check["verdict"]) == (stops_early, "undetermined" if stops_early else "pass")
    assert [record["replicate"] for record in records] == [*range(1, last + 1)]
    assert 0 < len(failed) == check["progress"]["failed"] == check["result"]["fits"]["failed"]
    for record in failed:
        assert api.get(f"{url}/replicates/{record['replicate']}").json()["data"]["y"][0] > limit
    lost = {record["replicate"] for record in failed} | {*range(last + 1, 41)}
    assert ranks(url) == {key: row for key, row in ranks(whole).items() if key[0] not in lost}


def test_an_absurd_prior_scale_ends_and_points_at_the_prior(api):
    url = submit(
        api,
        model="""data { vector[2000] y; } parameters { real s; vector[2000] x; }
        model { s ~ normal(0, 100); x ~ normal(0, exp(s)); y ~ normal(x, 1); }""",
        prior="s ~ normal(0, 100)\nx ~ normal(0, exp(s), size=2000)",
        response="y ~ normal(x, 1)",
        sampler={"timeout": 1},
        replicates=8,
    )
    check = finish(api, url)
    records = api.get(f"{url}/replicates").json()["replicates"]
    late = [record["replicate"] for record in records if record["status"] == "timed_out"]
    assert len(api.get(f"{url}/replicates/{late[0]}").json()["data"]["y"]) == 2000
    said = check["error"]["message"] if check["error"] else check["result"]["reason"]
    assert "the prior gave extreme values" in said


def test_cancelling_frees_the_workers_for_the_next_check(api):
    slow = {"sampler": {"warmup": 100_000, "chains": 16}, "data": "N = 100000"}
    url = submit(api, **slow)
    servers.until(lambda: api.get(url).json()["state"] == "running")
    assert api.get(f"{url}/plots/matrix.png").content.startswith(b"\x89PNG")
    assert api.get(f"{url}/ranks").json() == {"ranks": []}
    assert api.post(f"{url}/cancel").json()["state"] == "cancelled"
    after = submit(api, replicates=10)
    assert api.get(after, params={"wait": 60}).json()["state"] == "succeeded"
    assert api.post(f"{after}/cancel").json()["state"] == "succeeded"


def test_validations_whose_clients_left_do_not_block_others(api):
    endless = "transformed data { real s = 0; while (s < 1) s *= 2; } parameters"
    body = define(edit={"parameters": endless}).model_dump(mode="json")
    for _ in range(5):
        with pytest.raises(httpx.ReadTimeout):
            api.post("/v1/checks/validate", json=body, timeout=0.5)
    assert api.post("/v1/checks/validate", json=NORMAL_MEAN, timeout=40).json()["valid"]


def test_a_stopping_server_answers_a_held_request_and_resumes_the_check_later(tmp_path):
    with ThreadPoolExecutor() as threads:
        with servers.api(QOICHECK_HOME=str(tmp_path)) as first:
            url = submit(first, replicates=1000)
            options = {"headers": first.headers, "timeout": 60, "trust_env": False}
            held = threads.submit(httpx.get, f"{first.base_url}{url}?wait=300", **options)
            servers.until(lambda: first.get(url).json()["progress"]["done"])
        assert held.result().json()["state"] == "running"
    with servers.api(QOICHECK_HOME=str(tmp_path)) as second:
        assert finish(second, url)["result"]["fits"]["ranked"] == 1000


def test_openapi_yaml_is_current():
    assert (ROOT / "openapi.yaml").read_text() == openapi_yaml(), "Run: make openapi"
