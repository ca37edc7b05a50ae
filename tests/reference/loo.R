# Writes loo.json: PSIS-LOO of a normal model with an outlier, on draws that Python can rebuild.
draws <- 1000
y <- c(-1.3, -0.6, -0.2, 0.1, 0.3, 0.8, 1.1, 1.9, 6)
mu <- 0.9 + 0.6 * qnorm((1:draws - 0.5) / draws)
sigma <- exp(0.6 + 0.22 * qnorm(((1:draws * 377) %% draws + 0.5) / draws))
log_lik <- sapply(y, function(value) dnorm(value, mu, sigma, log = TRUE))
found <- suppressWarnings(loo::loo(log_lik, r_eff = 1))
jsonlite::write_json(
  list(
    loo = as.character(packageVersion("loo")), y = y,
    elpd = found$pointwise[, "elpd_loo"], pareto_k = found$diagnostics$pareto_k,
    totals = found$estimates[c("elpd_loo", "p_loo"), "Estimate"],
    se = found$estimates["elpd_loo", "SE"]
  ),
  "loo.json", digits = 10, auto_unbox = TRUE
)
