"""Right models, each with a right claim, and some with formulas that are wrong."""


def _model(data, parameters, model, *, given, prior, response, grids=None, **quantities):
    """`truth` is claimed to be `formula`. Any other quantity is a wrong formula."""
    return {
        "model": f"data {{ {data} }}\nparameters {{ {parameters} }}\nmodel {{ {model} }}",
        "data": given.replace("; ", "\n"),
        "prior": prior.replace("; ", "\n"),
        "response": response.replace("; ", "\n"),
        "grids": grids or {},
        "quantities": quantities,
        "compare": [{"prior": "truth", "posterior": "formula"}] if quantities else [],
    }


def _grid(rows, statements=""):
    return {"rows": rows, "set": statements.replace("; ", "\n")}


MODELS = {
    "lognormal": _model(
        "int N; vector[N] y;",
        "real mu; real<lower=0> s;",
        "mu ~ normal(0, 0.5); s ~ normal(0.6, 0.1); y ~ lognormal(mu, s);",
        given="N = 60",
        prior="mu ~ normal(0, 0.5); s ~ normal(0.6, 0.1, lower=0)",
        response="y ~ lognormal(mu, s, size=N)",
        grids={"new": _grid(100)},
        truth="mean(new.y)",
        formula="exp(mu + s^2 / 2)",
        median="exp(mu)",
        sd_for_variance="exp(mu + s / 2)",
        no_half="exp(mu + s^2)",
    ),
    "heavy lognormal": _model(
        "int N; vector[N] y;",
        "real mu; real<lower=0> s;",
        "mu ~ normal(0, 1); s ~ normal(2, 0.4); y ~ lognormal(mu, s);",
        given="N = 30",
        prior="mu ~ normal(0, 1); s ~ normal(2, 0.4, lower=0)",
        response="y ~ lognormal(mu, s, size=N)",
        grids={"new": _grid(200)},
        truth="mean(new.y)",
        formula="exp(mu + s^2 / 2)",
    ),
    "student": _model(
        "int N; vector[N] y;",
        "real mu; real<lower=0> s;",
        "mu ~ student_t(3, 0, 1); s ~ lognormal(0, 0.5); y ~ student_t(2.5, mu, s);",
        given="N = 30",
        prior="mu ~ student_t(3, 0, 1); s ~ lognormal(0, 0.5)",
        response="y ~ student_t(2.5, mu, s, size=N)",
        grids={"new": _grid(200)},
        truth="mean(new.y)",
        formula="mu",
    ),
    "pareto": _model(
        "int N; vector[N] y;",
        "real<lower=1.5> a;",
        "a ~ normal(2.5, 0.5); y ~ pareto(1, a);",
        given="N = 40",
        prior="a ~ normal(2.5, 0.5, lower=1.5)",
        response="y ~ pareto(1, a, size=N)",
        grids={"new": _grid(300)},
        truth="mean(new.y)",
        formula="a / (a - 1)",
    ),
    "rare event": _model(
        "int N; array[N] int y;",
        "real a;",
        "a ~ normal(-4, 2); y ~ bernoulli_logit(a);",
        given="N = 100",
        prior="a ~ normal(-4, 2)",
        response="y ~ bernoulli_logit(a, size=N)",
        grids={"new": _grid(200)},
        truth="mean(new.y)",
        formula="inv_logit(a)",
    ),
    "counts": _model(
        "int N; vector[N] x; array[N] int y;",
        "real a; real b;",
        "a ~ normal(1, 0.3); b ~ normal(0.5, 0.1); y ~ poisson_log(a + b * x);",
        given="N = 80; x ~ normal(0, 1, size=N)",
        prior="a ~ normal(1, 0.3); b ~ normal(0.5, 0.1)",
        response="y ~ poisson_log(a + b * x)",
        grids={"new": _grid(200, "x ~ normal(0, 1)")},
        truth="mean(new.y)",
        formula="exp(a + b^2 / 2)",
        at_the_mean="exp(a)",
        whole_variance="exp(a + b^2)",
        over_the_sample="mean(exp(a + b * x))",
    ),
    "weibull": _model(
        "int N; vector[N] y;",
        "real<lower=0> k; real<lower=0> s;",
        "k ~ lognormal(0.5, 0.2); s ~ lognormal(0, 0.5); y ~ weibull(k, s);",
        given="N = 80",
        prior="k ~ lognormal(0.5, 0.2); s ~ lognormal(0, 0.5)",
        response="y ~ weibull(k, s, size=N)",
        grids={"new": _grid(150)},
        truth="mean(new.y)",
        formula="s * tgamma(1 + 1 / k)",
        scale="s",
        median="s * log(2)^(1 / k)",
        no_one="s * tgamma(1 / k)",
    ),
    "probit groups": _model(
        "int N; int J; array[N] int g; array[N] int y;",
        "real a; real<lower=0> tau; vector[J] z;",
        "a ~ normal(0, 1); tau ~ normal(0.8, 0.1); z ~ std_normal();"
        "y ~ bernoulli(Phi(a + tau * z[g]));",
        given="J = 20; N = 100; g = rep(1:J, each=5)",
        prior="a ~ normal(0, 1); tau ~ normal(0.8, 0.1, lower=0); z ~ normal(0, 1, size=J)",
        response="p = Phi(a + tau * z[g]); y ~ bernoulli(p)",
        grids={"new": _grid(300, "g = 1:rows; z ~ normal(0, 1, size=rows)")},
        truth="mean(new.p)",
        formula="Phi(a / sqrt(1 + tau^2))",
        conditional="Phi(a)",
        no_root="Phi(a / (1 + tau^2))",
        fitted_groups="mean(p)",
    ),
    "by group": _model(
        "int N; array[N] int g; vector[N] y;",
        "vector[8] a;",
        "a ~ normal(0, 1); y ~ normal(a[g], 1);",
        given="N = 40; g = rep(1:8, each=5)",
        prior="a ~ normal(0, 1, size=8)",
        response="y ~ normal(a[g], 1)",
        grids={"new": {}},
        truth="mean(new.y, by=g)",
        formula="a",
    ),
    "tail share": _model(
        "int N; vector[N] y;",
        "real<lower=0> rate;",
        "rate ~ gamma(3, 2); y ~ exponential(rate);",
        given="N = 25",
        prior="rate ~ gamma(3, 2)",
        response="y ~ exponential(rate, size=N)",
        grids={"new": _grid(100)},
        truth="mean(new.y > 1)",
        formula="exp(-rate)",
    ),
    "prediction": _model(
        "int N; vector[N] y;",
        "real mu; real<lower=0> s;",
        "mu ~ normal(0, 1); s ~ lognormal(0, 0.3); y ~ normal(mu, s);",
        given="N = 15",
        prior="mu ~ normal(0, 1); s ~ lognormal(0, 0.3)",
        response="y ~ normal(mu, s, size=N)",
        grids={"new": _grid(1), "other": _grid(1, "e ~ normal(0, 1)")},
        truth="new.y[1]",
        formula="mu + s * other.e",
    ),
    "cauchy": _model(
        "int N; vector[N] y;",
        "real mu; real<lower=0> s;",
        "mu ~ normal(0, 2); s ~ lognormal(0, 0.3); y ~ cauchy(mu, s);",
        given="N = 20",
        prior="mu ~ normal(0, 2); s ~ lognormal(0, 0.3)",
        response="y ~ cauchy(mu, s, size=N)",
    ),
}


def wrong_formulas(model):
    return [name for name in MODELS[model]["quantities"] if name not in ("truth", "formula")]


def with_wrong_claims(model):
    return MODELS[model] | {"compare": [{"prior": "truth", "posterior": wrong_formulas(model)}]}
