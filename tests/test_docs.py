"""The manual's examples run, and its reference lists what the code has."""

import os
import re
import subprocess

import pytest

from qoicheck_core.definition import Definition, Grid, Holdout, Sampler
from qoicheck_core.document import Document
from qoicheck_core.language.distributions import DISTRIBUTIONS
from qoicheck_core.language.functions import FUNCTIONS
from qoicheck_core.language.signatures import usage
from support import EXAMPLES, ROOT, servers
from support.checks import ALPHA, Run

DOCS = ROOT / "docs"


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[1]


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


def test_the_external_example_runs(tmp_path):
    (path := tmp_path / "check.yaml").write_text(block("sources.md", "yaml"))
    assert Run(Document.from_path(path).definition).verdicts == {"sigma": "pass"}


def test_the_curl_example_runs(tmp_path):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    with servers.api(QOICHECK_HOME=str(tmp_path / "home")) as api:
        environment = os.environ | {"URL": str(api.base_url), "TOKEN": servers.TOKEN}
        script = ["sh", "-ec", block("api.md", "sh")]
        said = subprocess.check_output(script, cwd=tmp_path, env=environment, text=True)
    assert '"state":"succeeded"' in said
    assert '"valid":true' in said
    assert (tmp_path / "matrix.png").read_bytes().startswith(b"\x89PNG")
