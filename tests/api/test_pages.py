"""The pages, in headless Chromium and against a real server."""

import re

import httpx
import pytest
from playwright.sync_api import expect

from support import EXAMPLES, servers
from support.browser import chromium
from support.checks import NORMAL_MEAN, define
from support.observed import NORMAL, table

expect.set_options(timeout=90_000)
HOSTILE = "<script>alert(1)</script><img src=x> $x^$ =1+1"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with servers.Api(QOICHECK_HOME=str(tmp_path_factory.mktemp("pages"))) as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser, server):
    """No script may fail, and nothing may load from elsewhere."""
    address, faults = str(server.client.base_url), []
    with browser.new_context(base_url=address) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda r: r.url.startswith((address, "file:")) or faults.append(r.url))
        yield page
    assert faults == []


@pytest.fixture
def signed_in(page):
    page.goto(f"/?token={servers.TOKEN}")
    assert "token" not in page.url
    return page


def press(page, words):
    """Reaches it by the Tab key alone."""
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.textContent.trim()") == words:
            with page.expect_navigation():
                return page.keyboard.press("Enter")
    raise AssertionError(f"The keyboard does not reach {words!r}.")


def upload(page, *files):
    with page.expect_navigation():
        page.get_by_label("Files").set_input_files(files)


def test_by_keyboard_one_signs_in_runs_an_example_watches_it_and_opens_the_report(page, tmp_path):
    page.goto("/new")
    for token in ("wrong", servers.TOKEN):
        expect(page.get_by_label("Token")).to_be_focused()
        page.keyboard.type(token)
        with page.expect_navigation():
            page.keyboard.press("Enter")
    press(page, "Marginal mean in a multilevel model with a log link")
    press(page, "Run the check")
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_role("status")).to_contain_text(re.compile(r"[1-9]\d* of 100 fits"))
    expect(page.get_by_role("heading", name="Claims", exact=True)).to_be_visible()
    assert page.locator("details[open] img").evaluate(
        "i => (i.scrollIntoView(), i.decode()).then(() => i.width)"
    )

    explored = page.get_by_role("region", name="Explored")
    explored.get_by_role("button", name="bias").press("Enter")
    column = explored.locator("th").all_inner_texts().index("bias") + 1
    biases = [float(text) for text in explored.locator(f"td:nth-child({column})").all_inner_texts()]
    assert (len(biases), biases) == (34, sorted(biases))

    page.reload()
    press(page, "Open the report")
    (file := tmp_path / "report.html").write_text(page.content())
    page.goto(file.as_uri())
    assert page.locator("img").evaluate_all("all => all.map(i => i.naturalWidth > 0)") == [True] * 7
    for text in ("stanli 0.24.0", "seed: 1", "marginal: exp(beta0 + beta1 + tau^2 / 2)"):
        expect(page.locator("main")).to_contain_text(text)


def test_an_error_is_shown_at_its_line_and_nothing_is_lost(signed_in, tmp_path):
    page, stan = signed_in, (EXAMPLES / "marginal-mean.stan").read_text()
    (broken := tmp_path / "marginal-mean.stan").write_text(
        stan.replace("real beta1;", "real beta1[2];")
    )
    page.goto("/new")
    upload(page, EXAMPLES / "marginal-mean.yaml", broken)
    page.get_by_role("button", name="Run the check").click()
    page.get_by_role("link", name="marginal-mean.stan, line 10").click()
    expect(page.locator(".gutter mark")).to_have_text("10")
    page.keyboard.type("real beta1;")  # The line is selected.
    page.get_by_role("button", name="Only validate").click()
    expect(page.get_by_role("status")).to_contain_text("The definition is valid.")


def test_a_stan_file_alone_leads_to_a_verdict(signed_in, tmp_path):
    (file := tmp_path / "my model.stan").write_text(NORMAL_MEAN["model"])
    signed_in.goto("/new")
    upload(signed_in, file)
    signed_in.get_by_role("button", name="Run the check").click()
    expect(signed_in.get_by_text("of 2 tested on 100 replicates")).to_be_visible()


def test_a_program_and_its_data_run_as_the_kind_that_is_chosen(signed_in, tmp_path):
    page, program, data = signed_in, tmp_path / "mean.stan", tmp_path / "my data.csv"
    program.write_text(NORMAL_MEAN["model"])
    data.write_text(table(y=[1, 2, 3, 5]))
    for turns in ([[program, data]], [[data], [program]], [[program], [data]]):
        page.goto("/new")
        for turn, files in enumerate(turns):
            upload(page, *files)
            if turn == 0:
                page.get_by_label("Kind of check").select_option("Posterior predictive")
        assert 'observed: {file: "my data.csv"}' in page.get_by_label("definition").input_value()
    page.get_by_role("button", name="Run the check").click()
    expect(page.get_by_role("region", name="Statistics")).to_contain_text("mean(y)")


def test_an_edited_starter_is_kept_and_its_typed_kind_wins(signed_in, tmp_path):
    (file := tmp_path / "mean.stan").write_text(NORMAL_MEAN["model"])
    (page := signed_in).goto("/new")
    upload(page, file)
    editor = page.get_by_label("definition")
    editor.fill(text := f"{editor.input_value()}seed: 4\nkind: prior_predictive\n")
    upload(page, file)
    expect(editor).to_have_value(text)
    expect(page.get_by_label("Kind of check")).to_have_value("prior_predictive")


def test_editing_keeps_the_data_and_reuses_the_fit_and_the_report_has_no_data(server, signed_in):
    path = servers.submit(server.client, define(NORMAL, observed=table(y=[1.23456789, 2, 3, 5])))
    servers.finished(server.client, path)
    assert "1.23456789" not in server.client.get(f"{path}/report").text
    (page := signed_in).goto(path.removeprefix("/v1"))
    page.get_by_role("link", name="Edit and run again").click()
    editor = page.get_by_label("definition")
    editor.fill(editor.input_value().replace("posterior_predictive", "cross_validation"))
    page.get_by_role("button", name="Run the check").click()
    expect(page.get_by_text("1 came from the fit store")).to_be_visible()
    page.get_by_role("button", name="Share with the lab").click()
    expect(page.get_by_text("Shared with the lab.")).to_be_visible()
    page.once("dialog", lambda question: question.accept())
    address = page.url
    with page.expect_navigation():
        page.get_by_role("button", name="Delete").click()
    assert page.goto(address).status == 404


@pytest.mark.parametrize("width", [360, 1280])
def test_users_text_stays_text_and_no_page_is_wider_than_the_screen(server, signed_in, width):
    values = [{"name": name, "ranks": [0] * 20} for name in (HOSTILE, "=1+1")]
    path = servers.submit(server.client, define({}, kind="external", name=HOSTILE, values=values))
    id = servers.finished(server.client, path)["id"]
    (page := signed_in).set_viewport_size({"width": width, "height": 800})
    for address in ("/", f"/checks/{id}", f"{path}/report", f"/new?source={id}"):
        page.goto(address)
        assert HOSTILE in page.locator("main").text_content()
        assert page.locator("main script, img[src=x]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == width
    assert "\n1,'=1+1,'=1+1," in server.client.get(f"{path}/ranks?format=csv").text
    assert "&lt;script&gt;alert(1)" in server.client.get(f"{path}/plots/ecdf.svg").text


def session(server, token):
    client = httpx.Client(base_url=server.client.base_url, trust_env=False, follow_redirects=True)
    return client, re.search(
        r'name="csrf" value="(\w+)"', client.get("/", params={"token": token}).text
    )[1]


def test_a_request_without_the_forms_token_changes_nothing(server):
    check = servers.finished(
        server.client, path := servers.submit(server.client, define(replicates=5))
    )
    (own, csrf), (_, another) = (session(server, servers.TOKEN) for _ in range(2))
    fields = {"definition": define().model_dump_json(), "action": "run", "token": servers.TOKEN}
    for address in ("/new", "/sign-in", "/sign-out", f"/checks/{check['id']}/delete"):
        for forged in ({}, {"csrf": another}):
            assert own.post(address, data=fields | forged).status_code == 403
    assert (own.delete(path).status_code, own.post(f"{path}/cancel").status_code) == (401, 401)
    assert own.get(path).json() == check
    assert (
        own.post("/sign-in", data=fields | {"csrf": csrf, "next": "//127.0.0.1:1"}).url.path == "/"
    )


def test_a_session_sees_only_its_users_checks_and_ends_with_its_token(server):
    id = servers.submit(server.client, define(replicates=5)).split("/")[-1]
    ada, csrf = session(server, token := server.command("user", "add", "ada").strip())
    assert [ada.get(p).status_code for p in (f"/checks/{id}", f"/new?source={id}")] == [404, 404]
    assert ada.post(f"/checks/{id}/share", data={"csrf": csrf}).status_code == 404
    assert id not in ada.get("/").text
    leaving, csrf = session(server, token)
    leaving.post("/sign-out", data={"csrf": csrf})
    assert (leaving.get("/").url.path, ada.get("/").url.path) == ("/sign-in", "/")
    server.command("token", "revoke", token)
    assert ada.get("/").url.path == "/sign-in"


def test_a_corrected_file_is_the_one_that_runs_and_an_unused_one_is_refused(signed_in, tmp_path):
    page, file = signed_in, tmp_path / "model.stan"
    file.write_text(NORMAL_MEAN["model"])
    page.goto("/new")
    upload(page, file)
    page.get_by_role("button", name="Run the check").click()
    page.get_by_role("link", name="Open the report").wait_for()
    page.get_by_role("link", name="Edit and run again").click()
    assert "# These are derived from the program." in page.get_by_label("definition").input_value()
    editor = page.get_by_label("definition")  # A derived response would follow the program.
    editor.fill(f"{editor.input_value()}\nresponse: {NORMAL_MEAN['response']}\n")
    file.write_text(NORMAL_MEAN["model"].replace("(mu, 2)", "(mu + 5, 2)"))
    (other := tmp_path / "other.csv").write_text("x\n1\n")
    upload(page, file, other)
    page.get_by_role("button", name="Run the check").click()
    expect(page.get_by_role("alert").locator("code").first).to_have_text("other.csv")
    with page.expect_navigation():
        page.get_by_role("button", name="Remove other.csv").click()
    page.get_by_role("button", name="Run the check").click()
    expect(page.get_by_role("heading", name="Fail: a claim")).to_be_visible()


def test_two_paths_do_not_silently_become_one_upload(server):
    client, csrf = session(server, servers.TOKEN)
    text = "observed: {file: train/d.csv}\nholdout: {table: {file: test/d.csv}}"
    fields = {"csrf": csrf, "action": "run", "definition": text, "file:d.csv": "y\n1"}
    assert "uploads have no folders" in client.post("/new", data=fields).text
