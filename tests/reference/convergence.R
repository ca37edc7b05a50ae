# Writes convergence.json: R-hat and ESS from the posterior package, for test_convergence.py.
# Run from this folder: Rscript convergence.R
library(posterior)
set.seed(1)
case <- function(chains, rho, shift, n = 200, digits = 3) {
  x <- sapply(seq_len(chains), function(c) arima.sim(list(ar = rho), n) + shift * c)
  x <- round(x, digits)
  list(draws = t(x), rhat = rhat(x), ess_bulk = ess_bulk(x), ess_tail = ess_tail(x))
}
cases <- list(case(1, 0.5, 0), case(4, 0.8, 0), case(2, 0.1, 1))
cases <- c(cases, list(case(1, -0.6, 0), case(2, 0.3, 0, 101, digits = 1), case(1, 0.97, 0, 300)))
jsonlite::write_json(
  list(posterior = as.character(packageVersion("posterior")), cases = cases),
  "convergence.json", digits = 10, auto_unbox = TRUE
)
