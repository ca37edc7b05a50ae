"""Seeded random Stan programs with loops, slices and branches, on which stanli's rewrites slip."""

import random
import re
from dataclasses import dataclass

import numpy as np
import stanli

DATA = {"N": 4, "x": [0.5, 1.2, -0.3, 0.8], "y": [1.0, 0.3, -0.4, 0.9], "g": [2, 1, 4, 2]}
_ARGUMENTS = "int N", "vector[N] x", "vector[N] y", "array[N] int g"
_LOCALS = """vector[N] u = a * x; vector[N] v = rep_vector(b, N); vector[N] w = rep_vector(0, N);
array[N] vector[N] m = rep_array(rep_vector(0, N), N); real s = 0; real t = a - b;"""
# Every variable reaches the result, and none can make it overflow.
_RESULT = """normal_lpdf(y | sin(u) + cos(w), exp(tanh(v))) + sin(s) + cos(t)
+ sin(m[1][2] + 2 * m[2][1] + 3 * m[3][3] + 4 * m[4][1]) + std_normal_lpdf([a, b])"""


@dataclass(frozen=True)
class RandomProgram:
    """The same statements stand in its model block and in its generated quantities."""

    seed: int
    statements: str

    @classmethod
    def of(cls, seed):
        writer = _Writer(random.Random(seed))
        return cls(seed, "\n".join(writer.statement(False, 0) for _ in range(3)))

    @property
    def code(self):
        body = f"{_LOCALS}\n{self.statements}"
        return f"""data {{ {"; ".join(_ARGUMENTS)}; }} parameters {{ real a; real b; }}
        model {{ {body} target += {_RESULT}; }}
        generated quantities {{ real again; {{ {body} again = {_RESULT}; }} }}"""

    def function(self, name="f"):
        arguments = ", ".join(_ARGUMENTS).replace("vector[N]", "vector").replace("[N]", "[]")
        body = f"{_LOCALS}\n{self.statements}\nreturn {_RESULT};"
        return f"real {name}({arguments}, real a, real b) {{ {body} }}"

    def interpreted(self, points):
        """By `stanli.Function`, so that it shares nothing with the witness's own rewriting."""
        # It shifts a slice in place, unlike Stan, so the slice is copied first.
        code = re.sub(r"(\w\[\d:\d\]) = (\w\[\d:\d\]);", r"\1 = 0.5 * (2 * \2);", self.function())
        f = stanli.Function("f", stan_code=f"functions {{ {code} }}")
        return np.array([f(DATA | {"a": float(a), "b": float(b)}) for a, b in points])


@dataclass
class _Writer:
    rng: random.Random

    def index(self, in_loop):
        return self.rng.choice(["1", "2", "N", *["n", "n", "n", "g[n]"] * in_loop])

    def number(self, in_loop, depth=0):
        pick, i = self.rng.choice, self.index(in_loop)
        if depth > 1 or self.rng.random() < 0.4:
            return pick(["a", "b", "s", "t", f"x[{i}]", f"{pick('uvw')}[{i}]", f"m[{i}][1]", "0.7"])
        left, right = (self.number(in_loop, depth + 1) for _ in range(2))
        forms = f"({left} + {right})", f"({left} - {right})", f"{left} * x[{i}]", f"tanh({left})"
        return pick([*forms, f"sum({pick('uvw')}[2:3])", f"exp({pick('ab')})"])

    def statement(self, in_loop, depth):
        pick, chance = self.rng.choice, self.rng.random()
        if not in_loop and chance < 0.5:
            body = " ".join(self.statement(True, depth + 1) for _ in range(self.rng.randint(2, 4)))
            return f"for (n in {pick('112')}:N) {{ {body} }}"
        if depth < 3 and chance > 0.8:
            condition = pick(["a > 0", "b < 0.3", "s > t", f"x[{self.index(in_loop)}] > 0.6"])
            yes, no = (self.statement(in_loop, depth + 1) for _ in range(2))
            return f"if ({condition}) {{ {yes} }}" + pick(["", f" else {{ {no} }}"])
        i, value, sign = self.index(in_loop), self.number(in_loop), pick(["=", "+=", "-="])
        first, second = pick("uvw"), pick("uvw")
        return pick(
            [
                *[f"{pick('st')} {sign} {value};", f"{first}[{i}] {sign} {value};"] * 3,
                *[f"m[{i}] = {first};"] * 2,
                f"{first} = {second} + {value};",
                f"{first}[{pick(['2:4', '1:3'])}] = {second}[{pick(['2:4', '1:3'])}];",
                f"{first} = {second}[g];",
            ]
        )
