# Writes smooth.json: the spline bases that brms gives to Stan, on fitted data and on new points.
# Run with: Rscript tests/reference/smooth.R
library(brms)
set.seed(1)

reference <- function(data, term, k, kept = seq_len(nrow(data))) {
  covariates <- names(data)
  new <- as.data.frame(lapply(data, function(x) seq(min(x) - 0.1, max(x) + 0.1, length.out = 5)))
  if (ncol(new) == 2) new$z <- new$z[c(3, 1, 5, 2, 4)]
  formula <- as.formula(sprintf("y ~ %s", term))
  fit <- brm(formula, cbind(data, y = 0), empty = TRUE)
  fitted <- standata(fit)
  predicted <- standata(fit, newdata = cbind(new, y = 0))
  list(
    k = k, kept = kept, new = unname(as.matrix(new)),
    linear = rbind(fitted$Xs[kept, , drop = FALSE], predicted$Xs),
    penalized = rbind(fitted$Zs_1_1[kept, ], predicted$Zs_1_1)
  )
}

# Points that the tests can make again, so that large data sets need not be stored.
points <- function(n, step) (seq_len(n) * step) %% 1
x <- function(n) 3 * points(n, sqrt(2))^2
z <- function(n) points(n, sqrt(3)) + 0.3 * points(n, sqrt(2))
tenths <- function(v) floor(10 * v) / 10

cases <- list(
  one = reference(data.frame(x = x(40)), "s(x)", 10, 1:15),
  one_repeated = reference(data.frame(x = tenths(x(60))), "s(x, k = 6)", 6, 1:15),
  one_repeated_evenly = reference(data.frame(x = tenths(x(300))), "s(x, k = 6)", 6, 1:15),
  one_many = reference(data.frame(x = x(2500)), "s(x, k = 8)", 8, 1:15),
  two = reference(data.frame(x = x(400), z = z(400)), "s(x, z, k = 10)", 10, 1:15),
  two_default = reference(data.frame(x = x(90), z = z(90)), "s(x, z)", 30, 1:30),
  two_repeated = reference(data.frame(x = tenths(x(500)), z = tenths(z(500))), "s(x, z, k = 12)", 12, 1:15),
  two_many = reference(data.frame(x = x(2500), z = z(2500)), "s(x, z, k = 10)", 10, 1:15)
)
versions <- list(mgcv = format(packageVersion("mgcv")), brms = format(packageVersion("brms")))
jsonlite::write_json(
  list(versions = versions, cases = cases), "tests/reference/smooth.json",
  digits = I(15), auto_unbox = TRUE
)
