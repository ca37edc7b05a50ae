"""Writes distributions.json: CmdStan's densities and CDFs, at ordinary values and at the edges.

Run `python tests/reference/distributions.py` with CmdStan installed. Each case is one draw of
standalone generated quantities, so a value that Stan refuses (null) leaves the others.
"""

import json
import subprocess
from itertools import product
from math import inf, isnan
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from qoicheck_core.stan.compiling import executable_for

LINE = [-inf, -1e6, -800, -40, -7, 0, 1.5, 9, 40, 800, 1e6, inf]
HALF = [-1, 0, 1e-200, 1e-9, 0.4, 1.5, 9, 800, 1e6, 1e100, inf]
UNIT = [-0.5, 0, 1e-200, 1e-9, 0.3, 0.5, 0.99, 1 - 1e-12, 1, 1.5]
COUNTS = [-1, 0, 1, 3, 12, 13, 400, 1000, 100_000]
PLACED = [(1.5, 2.5), (0, 1), (-7, 1e-8), (1e6, 1e8)]
SHAPED = [(1.5, 2.5), (1, 1), (0.001, 0.001), (0.5, 1e6), (2000, 3)]
LOGITS = [-800, -40, -0.7, 0, 40, 800]
# Name: the values, the parameters, and the bounds that truncate the first parameters.
SINGLE = {
    "normal": (LINE, PLACED, (0, 9)),
    "std_normal": (LINE, [()], (0, 9)),
    "student_t": (LINE, [(3.5, 1.5, 2.5), (0.01, 0, 1), (1, -7, 1e-8), (1e4, 0, 1)], (0, 9)),
    "cauchy": ([*LINE, -1e200, 1e200], PLACED, (0, 9)),
    "double_exponential": (LINE, PLACED, (0, 9)),
    "logistic": (LINE, PLACED, (0, 9)),
    "gumbel": (LINE, PLACED, (0, 9)),
    "skew_normal": (LINE, [(1.5, 2.5, -3), (0, 1, 0), (0, 1, 0.02), (1, 1, 200)], (0, 9)),
    "lognormal": (HALF, [(0.5, 1.5), (0, 0.01), (800, 30), (-800, 100)], (0.4, 9)),
    "exponential": (HALF, [(2.5,), (1e-8,), (1e8,)], (0.4, 9)),
    "gamma": (HALF, SHAPED, (0.4, 9)),
    "inv_gamma": (HALF, SHAPED, (0.4, 9)),
    "weibull": (HALF, [*SHAPED[:-1], (30, 3)], (0.4, 9)),
    "chi_square": (HALF, [(3.5,), (2,), (0.01,), (5000,)], (0.4, 9)),
    "pareto": (HALF, [(0.4, 2.5), (1.5, 0.001), (1e-9, 300)], (1.5, 9)),
    "beta": (UNIT, [*SHAPED, (3000, 3000)], (0.3, 0.99)),
    "beta_proportion": (UNIT, [(0.3, 4.5), (0.5, 2), (1e-6, 0.1), (0.99, 1e4)], (0.3, 0.99)),
    "uniform": (LINE, [(-7, 40), (0, 1e-9), (-1e6, 1e-9)], (0, 9)),
    "bernoulli": ([-1, 0, 1, 2], [(0.3,), (0,), (1,), (1e-200,)], (1, 1)),
    "bernoulli_logit": ([-1, 0, 1, 2], [(x,) for x in (*LOGITS, -inf, inf)], None),
    "binomial": (
        COUNTS,
        [(12, 0.3), (0, 0.3), (12, 0), (12, 1), (1000, 1e-9), (10**5, 0.5)],
        (1, 3),
    ),
    "binomial_logit": (COUNTS, [*((12, x) for x in LOGITS), (0, 1), (10**5, -5)], None),
    "beta_binomial": (
        COUNTS[:-1],
        [(12, 1.5, 2.5), (0, 1, 1), (12, 0.001, 0.001), (1000, 2, 3000), (1000, 3000, 2)],
        (1, 3),
    ),
    "poisson": (COUNTS, [(3.5,), (0,), (1e-200,), (1000,), (1e12,)], (1, 3)),
    "poisson_log": (COUNTS, [(x,) for x in (*LOGITS, -inf, inf)], None),
    "neg_binomial": (COUNTS, [(3.5, 0.7), *SHAPED[1:], (2, 1e-18), (2, 1e18)], (1, 3)),
    "neg_binomial_2": (
        COUNTS,
        [(3.5, 1.5), (1e-18, 2), (1e18, 2), (3.5, 1e-6), (3.5, 1e18), (1000, 1000)],
        (1, 3),
    ),
    "neg_binomial_2_log": (COUNTS, [*((x, 1.5) for x in LOGITS), (1.2, 1e-6), (1.2, 1e18)], None),
    "discrete_range": (COUNTS, [(-1, 12), (3, 3), (0, 10**9)], (1, 3)),
}
WHOLE = ("bernoulli", "binomial", "beta_binomial", "poisson", "neg_binomial", "discrete_range")
WHOLE_PARAMETERS = {"binomial": 1, "binomial_logit": 1, "beta_binomial": 1, "discrete_range": 2}

SIMPLEXES = [[0.2, 0.5, 0.3], [0, 1, 0], [1e-200, 0.5, 0.5]]
VECTORS = [[0.4, -1, 2], [-800, 0, 800], [1e6, 1e6, 1e6]]
COVARIANCES = [
    [[2, 0.5, 0.1], [0.5, 1, -0.3], [0.1, -0.3, 3]],
    [[1e-12, 0, 0], [0, 1, 0.9999], [0, 0.9999, 1]],
    [[1, 2, 0], [2, 1, 0], [0, 0, 1]],
]
FACTORS = [[[1, 0, 0], [0.6, 0.8, 0], [0, -0.28, 0.96]], [[1, 0, 0], [1, 1e-9, 0], [0, 0, 1]]]
CORRELATIONS = [
    np.eye(3).tolist(),
    [[1, 0.5, 0.1], [0.5, 1, -0.3], [0.1, -0.3, 1]],
    [[1, 0, 0], [0, 1, 0.9999], [0, 0.9999, 1]],
]
ETAS = [0.001, 1, 1.7, 1e4]
# Name: Stan's call, then the values and each of our parameters. Every combination is a case.
SEVERAL = {
    "categorical": ("lpmf(to_int(x[1]) | a[1:3])", range(5), SIMPLEXES),
    "categorical_logit": ("lpmf(to_int(x[1]) | a[1:3])", range(5), VECTORS),
    "ordered_logistic": (
        "lpmf(to_int(x[1]) | a[1], b[1:3])",
        range(6),
        [-800, 0.7, 800],
        [[-1, 0.5, 2], [-900, 0, 1e-9]],
    ),
    "dirichlet": (
        "lpdf(x[1:3] | a[1:3])",
        [*SIMPLEXES, [0.5, 0.6, 0.1]],
        [[0.3, 2, 5], [1, 1, 1], [2, 3, 4], [0.001, 1e4, 1e4]],
    ),
    "multinomial": (
        "lpmf(to_int(to_array_1d(x[1:3])) | a[1:3])",
        [[2, 4, 3], [0, 9, 0], [9, 0, 0], [-1, 10, 0]],
        SIMPLEXES,
        [9],
    ),
    "multi_normal": ("lpdf(x[1:3] | a[1:3], to_matrix(b, 3, 3))", VECTORS, VECTORS, COVARIANCES),
    "multi_normal_cholesky": (
        "lpdf(x[1:3] | a[1:3], to_matrix(b, 3, 3))",
        VECTORS,
        VECTORS,
        FACTORS,
    ),
    "lkj_corr": ("lpdf(to_matrix(x, 3, 3) | b[1])", [*CORRELATIONS, COVARIANCES[0]], [3], ETAS),
    "lkj_corr_cholesky": (
        "lpdf(to_matrix(x, 3, 3) | b[1])",
        [*FACTORS, *CORRELATIONS[:2]],
        [3],
        ETAS,
    ),
}


def single(name):
    """Each group of cases, with the Stan statements that compute one."""
    points, parameters, bounds = SINGLE[name]
    is_whole = name.startswith(WHOLE)
    x, low, high = (f"to_int(x[{i}])" if is_whole else f"x[{i}]" for i in (1, 2, 3))
    given = ", ".join(
        f"to_int({v}[1])" if i < WHOLE_PARAMETERS.get(name, 0) else f"{v}[1]"
        for i, v in enumerate("abc"[: len(parameters[0])])
    )
    inside = f"{x} | {given}" if given else x
    suffixes = {"logpdf": "lpmf" if is_whole else "lpdf"}
    if bounds:  # Stan has CDFs for it.
        suffixes |= {"cdf": "cdf", "logcdf": "lcdf", "logccdf": "lccdf"}
    if name == "beta_proportion":
        del suffixes["cdf"]
    for (function, suffix), values in product(suffixes.items(), parameters):
        group = {"function": function, "parameters": values, "bounds": {}, "x": points}
        yield group, f"return {name}_{suffix}({inside});"
    for kept in (["lower"], ["upper"], ["lower", "upper"]) if bounds else ():
        ends = dict(zip(("lower", "upper"), bounds, strict=True))
        between = f"{low if 'lower' in kept else ''}, {high if 'upper' in kept else ''}"
        group = {"function": "logpdf", "parameters": parameters[0], "x": points}
        # `~` may drop constants, so only what `T` adds is taken from it.
        code = (
            f"{x} ~ {name}({given}); real plain = target(); {x} ~ {name}({given}) T[{between}];"
            f"return {name}_{suffixes['logpdf']}({inside}) + (target() - 2 * plain);"
        )
        yield group | {"bounds": {key: ends[key] for key in kept}}, code


def several(name):
    call, points, *parameters = SEVERAL[name]
    for values in product(*parameters):
        group = {"function": "logpdf", "parameters": values, "bounds": {}, "x": list(points)}
        yield group, f"return {name}_{call};"


def program(branches):
    chosen = "\n".join(f"if (k == {k}) {{ {code} }}" for k, code in enumerate(branches))
    return f"""functions {{
      // `target()` compiles only where an argument is a parameter.
      real case_lp(real p, int k, data vector x, data vector a, data vector b, data vector c) {{
        {chosen}
        return 0;
      }}
    }}
    data {{ int N; array[N] int branch; array[N, 4] vector[9] given; }}
    parameters {{ real number; }}
    transformed parameters {{
      real found;
      for (n in 1:N) if (n == number)
        found = case_lp(number, branch[n], given[n, 1], given[n, 2], given[n, 3], given[n, 4]);
    }}
    generated quantities {{ real result = found; }}"""


def padded(value):
    flat = np.ravel(value, order="F").astype(float).tolist()
    return flat + [0.0] * (9 - len(flat))


def stans(branches, data):
    with TemporaryDirectory() as folder:
        numbers = "".join(f"{n + 1},0\n" for n in range(data["N"]))
        Path(folder, "cases.csv").write_text(f"number,found\n{numbers}")
        Path(folder, "data.json").write_text(json.dumps(data))
        options = "generate_quantities fitted_params=cases.csv data file=data.json output "
        options += "file=out.csv sig_figs=13"
        command = [executable_for(program(branches)), *options.split()]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        lines = Path(folder, "out.csv").read_text().splitlines()
    return [float(line) for line in lines if line and not line.startswith(("#", "result"))]


def main():
    groups = [(name, *case) for name in SINGLE for case in single(name)]
    groups += [(name, *case) for name in SEVERAL for case in several(name)]
    branches = list(dict.fromkeys(code for _, _, code in groups))
    branch, given = [], []
    for _, group, code in groups:
        ends = [group["bounds"].get(key, 0) for key in ("lower", "upper")]
        parameters = [*group["parameters"], 0, 0, 0][:3]
        for x in group["x"]:
            branch.append(branches.index(code))
            given.append([*map(padded, [[x, *ends] if group["bounds"] else x, *parameters])])
    results = stans(branches, {"N": len(branch), "branch": branch, "given": given})
    assert len(results) == len(branch)
    found = iter(None if isnan(x) else x for x in results)
    reference = {}
    for name, group, _ in groups:
        entry = reference.setdefault(name, {"x": group["x"], "cases": []})
        values = [next(found) for _ in group["x"]]
        entry["cases"].append([group["function"], group["parameters"], group["bounds"], values])
    text = json.dumps(reference, separators=(",", ":")).replace('],["', '],\n["')
    Path(__file__).with_suffix(".json").write_text(text.replace("]]]},", "]]]},\n") + "\n")


if __name__ == "__main__":
    main()
