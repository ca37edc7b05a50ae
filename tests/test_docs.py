"""The manual's examples run, and its reference lists what the code has."""

import os
import re
import subprocess
import sys

import pytest
import typer

from qoicheck.cli import app
from qoicheck_core.definition.document import Document
from qoicheck_core.definition.fields import Definition, Grid, Holdout, Sampler
from qoicheck_core.language.distributions import DISTRIBUTIONS
from qoicheck_core.language.functions.registry import FUNCTIONS
from qoicheck_core.language.signatures import usage
from qoicheck_core.stan.toolchain import install_from_conda_forge
from support import EXAMPLES, ROOT, servers
from support.checks import ALPHA, Run
from support.loop import Ended

DOCS = ROOT / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def block(page, language):
    return blocks(page, language)[0]


@pytest.fixture
def shell(tmp_path):
    """Runs a script as a reader would, in a folder with the examples."""
    (tmp_path / "examples").symlink_to(EXAMPLES)

    def run(script, program=("sh", "-ec"), **variables):
        path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
        environment = os.environ | {"PATH": path} | variables
        return subprocess.check_output([*program, script], cwd=tmp_path, env=environment, text=True)

    return run


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with servers.api(QOICHECK_HOME=str(tmp_path_factory.mktemp("docs"))) as api:
        yield {"URL": str(api.base_url), "TOKEN": servers.TOKEN}


@pytest.mark.parametrize("name", [*FUNCTIONS, *DISTRIBUTIONS])
def test_the_reference_has_each_function_and_distribution(name):
    assert f"`{usage(name)}`" in (DOCS / "language.md").read_text()


def test_the_reference_has_each_field():
    text = "".join(
        (DOCS / f"{page}.md").read_text() for page in ("definition", "grids", "real-data")
    )
    fields = [field for part in (Definition, Sampler, Grid, Holdout) for field in part.model_fields]
    assert [field for field in fields if f"| `{field}` |" not in text] == []


def test_the_first_definition_passes_its_formula_and_fails_the_naive_one(tmp_path):
    (path := tmp_path / "check.yaml").write_text(block("definition.md", "yaml"))
    run = Run(Document.from_path(path, {"alpha": ALPHA}).definition)
    assert (run.result.verdict, run.verdicts["simulated vs naive"]) == ("pass", "fail")


def test_the_examples_of_agreement_run(tmp_path):
    headlines = []
    for text in blocks("agreement.md", "yaml"):
        (path := tmp_path / "check.yaml").write_text(text)
        headlines.append(Ended(Document.from_path(path).definition).result.headline)
    assert re.match(r"`formula` is the mean of `y` .* `naive` is \d+% lower", headlines[0])
    assert headlines[1] == "`theirs` is 10% higher than `mine`."


def test_the_external_example_runs(tmp_path):
    (path := tmp_path / "check.yaml").write_text(block("sources.md", "yaml"))
    assert Run(Document.from_path(path).definition).verdicts == {"sigma": "pass"}


def test_the_curl_example_runs(shell, server, tmp_path):
    said = shell(block("api.md", "sh"), **server)
    assert '"state":"succeeded"' in said
    assert '"valid":true' in said
    assert (tmp_path / "matrix.png").read_bytes().startswith(b"\x89PNG")


def test_the_python_examples_run(shell, server):
    said = shell("\n".join(blocks("python.md", "python")), ("python", "-c"), **server)
    assert "PASS. No claim failed, of 3 tested" in said
    assert int(said.split()[-1]) >= 3


def test_the_readme_and_the_tutorial_lead_to_their_verdicts(shell, tmp_path):
    files = {"stan": ["birds.stan", "model.stan"], "csv": ["birds.csv", "data.csv"]}
    for language, names in files.items():
        for name in names:
            (tmp_path / name).write_text(block("tutorial.md", language))
    checks, validation, claim = blocks("tutorial.md", "sh")
    assert re.search(r"(?s)No statistic is extreme.*PASS\.", shell(checks))
    assert block("tutorial.md", "text") in shell(validation)
    said = shell(blocks("../README.md", "sh")[1])
    assert re.search(r"(?s)By PSIS-LOO.*100 came from the fit store.*PASS\.", said)
    (tmp_path / "birds.yaml").write_text(block("tutorial.md", "yaml"))
    (tmp_path / "check.yaml").write_text(block("../README.md", "yaml"))
    for script in (claim, "qoicheck run check.yaml"):
        assert re.search(
            r"(?s)22% lower.*pass +truth +corrected.*fail, shifted +truth +usual.*PASS",
            shell(script),
        )
    assert (tmp_path / "results/report.html").exists()


@pytest.mark.parametrize(
    ("page", "expected"),
    [("command-line.md", "50/50"), ("real-data.md", "By PSIS-LOO"), ("operations.md", "ada\t0")],
)
def test_a_pages_commands_run(shell, page, expected):
    assert expected in shell("".join(blocks(page, "sh")))


@pytest.mark.long
def test_the_r_examples_run(shell, server, tmp_path):
    install_from_conda_forge(["r-httr2", "r-jsonlite"], prefix := tmp_path / "R")
    path = os.pathsep.join([str(prefix / "bin"), os.path.dirname(sys.executable), os.defpath])
    (tmp_path / "api.R").write_text(block("api.md", "r"))
    assert "6100 ranks" in shell("Rscript api.R", PATH=path, **server)
    assert "Marginal mean" in (tmp_path / "report.html").read_text()
    assert "PASS." in shell(block("how-to.md", "sh"), PATH=path)


def test_each_command_is_in_the_manual():
    text = (DOCS / "command-line.md").read_text()
    assert [name for name in typer.main.get_command(app).commands if f"`{name}" not in text] == []


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda p: p.name
)
def test_each_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        content = (page.parent / path if path else page).read_bytes().decode(errors="replace")
        headings = re.findall("^#+ (.*)", content.lower(), re.MULTILINE)
        assert anchor in ["", *(re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings)]
