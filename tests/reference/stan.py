"""Writes stan.json.gz: what CmdStan gives for each case of `support.stan_forms`.

From tests/, with CMDSTAN set:  python -m reference.stan
A result is its shape and its elements, last index fastest, or null where Stan throws.
"""

import csv
import gzip
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from qoicheck_core.stan.toolchain import build_environment, find_cmdstan
from support.stan_forms import FORMS, TYPES, cases, names_in

ROOM = 48
# Each `packed` gives the number of dimensions, the sizes, then the elements.
PROGRAM = """
functions {
  vector packed(real x) { return [0, x]'; }
  vector packed(vector x) { return append_row([1, rows(x)]', x); }
  vector packed(row_vector x) { return packed(x'); }
  vector packed(array[] real x) { return packed(to_vector(x)); }
  vector packed(matrix x) { return append_row([2, rows(x), cols(x)]', to_vector(x')); }
  vector packed(array[] vector x) {
    vector[size(x) ? rows(x[1]) : 0] column;
    matrix[size(x), rows(column)] m;
    for (i in 1:size(x)) m[i] = x[i]';
    return packed(m);
  }
  vector packed(array[] matrix x) {
    return append_row([3, 2, 3, 2]', append_row(to_vector(x[1]'), to_vector(x[2]')));
  }
}
data { int C; array[C] int form; array[C, 3, 2] int S; array[C, 3, 12] real D; array[C, 3] int I; }
parameters { real position; }
generated quantities {
  int t = 1;
  vector[ROOM] out = rep_vector(0, ROOM);
  int done = 0;
  while (t < position) t += 1;
  BRANCHES
  done = 1;
}"""


def declaration(name, slot):
    at = f"t, {slot}"
    rows, cols = f"S[{at}, 1]", f"S[{at}, 2]"
    numbers = f"D[{at}, 1:{rows}]"
    matrix = f"to_matrix(D[{at}, 1:{rows} * {cols}], {rows}, {cols}, 0)"
    return {
        "real": f"real {name} = D[{at}, 1];",
        "int": f"int {name} = I[{at}];",
        "vector": f"vector[{rows}] {name} = to_vector({numbers});",
        "row_vector": f"row_vector[{rows}] {name} = to_row_vector({numbers});",
        "array[] real": f"array[{rows}] real {name} = {numbers};",
        "matrix": f"matrix[{rows}, {cols}] {name} = {matrix};",
        "array[] vector": f"array[{rows}] vector[{cols}] {name};"
        f"for (q in 1:{rows}) {name}[q] = {matrix}[q]';",
        "array[] matrix": f"array[2] matrix[3, 2] {name} = "
        f"{{to_matrix(D[{at}, 1:6], 3, 2, 0), to_matrix(D[{at}, 7:12], 3, 2, 0)}};",
    }[TYPES[name]]


def program():
    """Forms with the same names share their declarations, which keeps the compilation short."""
    by_names = {}
    for number, form in enumerate(FORMS):
        by_names.setdefault(tuple(names_in(form)), []).append((number, form))
    branches = []
    for names, forms in by_names.items():
        branches.append(f"if ({' || '.join(f'form[t] == {number}' for number, _ in forms)}) {{")
        branches += [declaration(name, slot) for slot, name in enumerate(names, start=1)]
        branches += [f"if (form[t] == {number}) out = padded(packed({f}));" for number, f in forms]
        branches.append("}")
    padded = "vector padded(vector x) { return append_row(x, rep_vector(0, ROOM - rows(x))); }"
    code = PROGRAM.replace("functions {", "functions {" + padded).replace("ROOM", str(ROOM))
    return code.replace("BRANCHES", "\n".join(branches))


def data(every):
    sizes, numbers = np.zeros((len(every), 3, 2), int), np.zeros((len(every), 3, 12))
    whole = np.zeros((len(every), 3), int)
    for t, (_, case) in enumerate(every):
        for slot, (name, x) in enumerate(case.items()):
            sizes[t, slot], numbers[t, slot, : x.size] = (*x.shape, 0, 0)[:2], x.ravel()
            whole[t, slot] = x if TYPES[name] == "int" else 0
    arrays = {"S": sizes.tolist(), "D": numbers.tolist(), "I": whole.tolist()}
    return {"C": len(every), "form": [number for number, _ in every], **arrays}


def unpacked(row):
    if float(row["done"]) != 1:
        return None
    rank, *rest = (float(row[f"out.{i + 1}"]) for i in range(ROOM))
    shape = [int(size) for size in rest[: int(rank)]]
    return [shape, rest[len(shape) :][: int(np.prod(shape))]]


def run(folder, every):
    """The results of the first cases. Stan goes on after a bad value, but stops at a bad size."""
    (folder / "data.json").write_text(json.dumps(data(every)))
    positions = "".join(f"{t + 1}\n" for t in range(len(every)))
    (folder / "cases.csv").write_text(f"position\n{positions}")
    command = "generate_quantities fitted_params=cases.csv data file=data.json output sig_figs=14"
    (output := folder / "output.csv").unlink(missing_ok=True)
    ended = subprocess.run(["./forms", *command.split()], cwd=folder, capture_output=True)
    if ended.returncode < 0:  # A crash, as by `1 %/% 0`, loses the rows before it.
        return run(folder, every[:1]) if every[1:] else [None]
    rows = csv.DictReader(x for x in output.read_text().splitlines() if not x.startswith("#"))
    found = [unpacked(row) for row in rows]
    assert (len(found) < len(every)) == bool(ended.returncode), ended
    return [*found, None] if ended.returncode else found


def main(folder):
    cmdstan, source = find_cmdstan(), folder / "forms.stan"
    if not source.exists() or source.read_text() != program():
        source.write_text(program())
    environment = os.environ | build_environment(cmdstan)
    subprocess.run(["make", "O=0", folder / "forms"], cwd=cmdstan, env=environment, check=True)
    found = {}
    for number, form in enumerate(FORMS):
        every, results, step = [(number, case) for case in cases(form)], [], 200
        while len(results) < len(every):
            results += (more := run(folder, every[len(results) :][:step]))
            step = 4 * len(more) + 8
        found[form] = results
    text = json.dumps(found, separators=(",", ":"))
    Path(__file__).with_suffix(".json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1] if sys.argv[1:] else temporary))
