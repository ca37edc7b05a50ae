"""The case studies of Sennhenn-Reulen (2024), as the examples have them."""

import json
import subprocess

import pytest

from qoicheck_core.definition.document import Document
from support import EXAMPLES, ROOT, servers
from support.checks import ALPHA, Run

KNOWN = json.loads((ROOT / "tests/reference/marginal-mean.json").read_text())


@pytest.mark.parametrize(
    "engine", ["stanli", pytest.param("cmdstan", marks=pytest.mark.long)], indirect=True
)
def test_it_agrees_with_an_independent_implementation(engine):
    command = servers.qoicheck("run", EXAMPLES / "marginal-mean.yaml", "--engine", engine, "--json")
    result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)[
        "result"
    ]
    assert (result["engine"], result["fits"]["ranked"]) == (engine, 100)
    assert min(c["p_adjusted"] for c in result["comparisons"] if c["claim"]) > ALPHA
    assert result["populations"] == [
        ["marginal", "grid_gaussian", "replicate_gaussian"],
        ["conditional"],
        ["grid_uncertainty", "replicate_uncertainty"],
    ]
    assert result["headline"].startswith("`marginal` is the mean of `y` over new groups at x = 1")
    cells = {(c["prior"], c["posterior"]): c for c in result["comparisons"]}
    for i, prior in enumerate(KNOWN["names"]):
        for j, posterior in enumerate(KNOWN["names"]):
            cell = cells[prior, posterior]
            # The SD of 100 heavy-tailed differences has a standard error of about 10%.
            assert cell["spread"] == pytest.approx(KNOWN["spread"][i][j], rel=0.33)
            shift = KNOWN["bias_of_conditional"] * ((i == 0) - (j == 0))
            assert cell["bias"] == pytest.approx(shift, abs=0.2)
            if KNOWN["leaves_band"][i][j] == 1:
                assert cell["p_value"] < 0.05
            noise = KNOWN["posterior_noise_share"][j]
            assert cell["noise_share"]["posterior"] == pytest.approx(noise, abs=0.1)
            if i == j:
                assert cell["p_value"] > ALPHA


SPLINE = Document.from_path(EXAMPLES / "spline-main-effect.yaml", {"alpha": ALPHA}).definition


def test_case_study_two_passes_with_the_weights_and_is_far_too_narrow_without():
    main_effect = SPLINE.changed(
        grids={name: SPLINE.grids[name] for name in ("population", "lattice")},
        quantities=dict(list(SPLINE.quantities.items())[:3]),
        compare=SPLINE.compare[:1],
    )
    result = Run(main_effect).result
    assert result.verdict == "pass"
    unweighted = [c for c in result.comparisons if c.posterior == "unweighted"]
    assert [c.element for c in unweighted] == [f"{x / 1000:g}" for x in range(25, 1000, 50)]
    assert {c.verdict for c in unweighted} == {"fail"}
    # The reference has 19 to 40, and the SD of 20 differences has a standard error of 16%.
    assert all(19 / 1.5 < c.spread < 40 * 1.5 for c in unweighted)


@pytest.mark.long
def test_the_whole_decomposition_of_case_study_two_passes():
    claims = [c for c in Run(SPLINE).result.comparisons if c.family == "compare"]
    assert len(claims) == 20 + 1 + 20 + 4 + 12
    assert min(c.p_adjusted for c in claims) > ALPHA
