"""Schemathesis sends what openapi.yaml allows and what it does not, and checks every answer."""

import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, servers
from support.checks import define
from support.observed import NORMAL, table

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance,ignored_auth"
)


@pytest.mark.parametrize("examples", [10, pytest.param(300, marks=pytest.mark.long)])
def test_no_request_gets_a_5xx_or_an_answer_outside_the_schema(tmp_path, examples):
    """Random ids find nothing, so the routes that read are given real checks too."""
    loo = define(NORMAL, kind="cross_validation", observed=table(y=range(9)))
    with servers.api(QOICHECK_HOME=str(tmp_path)) as api:
        command = [
            *(Path(sys.executable).with_name("schemathesis"), "run", ROOT / "openapi.yaml"),
            *("--url", str(api.base_url), "--header", f"Authorization: Bearer {servers.TOKEN}"),
            *("--checks", CHECKS, "--max-examples", str(examples), "--seed", "1"),
            *("--phases", "fuzzing" if examples < 100 else "coverage,fuzzing"),
        ]
        subprocess.run(command, cwd=tmp_path, check=True)
        for definition, plot in ((define(replicates=12), "ecdf"), (loo, "pareto_k")):
            id = servers.finished(api, servers.submit(api, definition))["id"]
            fixed = (
                f'[parameters]\n"path.id" = "{id}"\n"path.plot" = "{plot}"\n"path.format" = "svg"'
            )
            (tmp_path / "schemathesis.toml").write_text(fixed)
            only = "--include-path-regex", "{id}", "--exclude-method", "DELETE"
            subprocess.run([*command, *only], cwd=tmp_path, check=True)
