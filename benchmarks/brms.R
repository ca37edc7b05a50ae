# Writes the Stan program and the data of twenty brms models into a folder.
# Usage: Rscript benchmarks/brms.R FOLDER
suppressMessages(library(brms))
set.seed(1)
n <- 80
d <- data.frame(x = rnorm(n), z = runif(n), g = factor(rep(1:8, 10)), h = factor(rep(1:5, each = 16)))
d$time <- rep(1:10, each = 8)
d$dose <- sample(0:3, n, TRUE)
eta <- 0.3 + 0.5 * d$x + rnorm(8, 0, 0.4)[d$g]
d$y <- rnorm(n, eta)
d$y2 <- rnorm(n, 0.5 * d$y)
d$positive <- rgamma(n, 3, 3 / exp(eta))
d$share <- rbeta(n, 5 * plogis(eta), 5 * plogis(-eta))
d$count <- rpois(n, exp(eta + 0.5)) * rbinom(n, 1, 0.8)
d$trials <- 12
d$wins <- rbinom(n, 12, d$share)
d$yes <- rbinom(n, 1, plogis(eta))
d$grade <- findInterval(d$y, c(-0.5, 0.4, 1.2)) + 1
d$ends <- ifelse(d$share < 0.2, 0, ifelse(d$share > 0.85, 1, d$share))
d$angle <- atan2(sin(d$y), cos(d$y))
d$w <- sample(1:3, n, TRUE)
d$noisy <- d$x + rnorm(n, 0, 0.2)
d$error <- 0.2

models <- list(
  student_monotonic = bf(y ~ x + mo(dose), family = student()),
  skew_normal = bf(y ~ x, family = skew_normal()),
  gamma_crossed = bf(positive ~ x + (1 | g) + (1 | h), family = Gamma("log")),
  beta_precision = bf(share ~ x, phi ~ z, family = Beta()),
  beta_binomial = bf(wins | trials(trials) ~ x, family = beta_binomial()),
  probit_slopes = bf(yes ~ x + (x | g), family = bernoulli("probit")),
  hurdle_poisson = bf(count ~ x, hu ~ z, family = hurdle_poisson()),
  inflated_negbinomial = bf(count ~ x + (1 | g), family = zero_inflated_negbinomial()),
  inflated_beta = bf(ends ~ x, family = zero_one_inflated_beta()),
  sequential = bf(grade ~ cs(x), family = sratio()),
  adjacent = bf(grade ~ x, family = acat()),
  exgaussian = bf(y ~ x, family = exgaussian()),
  inverse_gaussian = bf(positive ~ x, family = inverse.gaussian("log")),
  von_mises = bf(angle ~ x, family = von_mises()),
  quantile = bf(y ~ x, quantile = 0.25, family = asym_laplace()),
  weighted_gp = bf(y | weights(w) ~ gp(x, k = 8)),
  autoregressive = bf(y ~ x + ar(time, g)),
  bivariate = bf(mvbind(y, y2) ~ x) + set_rescor(TRUE),
  mixture = bf(y ~ x, family = mixture(gaussian, gaussian)),
  measurement_error = bf(y ~ me(noisy, error))
)
# With flat slopes, a mixture's posterior is improper.
priors <- list(mixture = prior(normal(0, 1), dpar = mu1) + prior(normal(0, 1), dpar = mu2))
folder <- commandArgs(TRUE)[1]
for (name in names(models)) {
  file <- file.path(folder, name)
  writeLines(make_stancode(models[[name]], d, prior = priors[[name]]), paste0(file, ".stan"))
  data <- lapply(unclass(make_standata(models[[name]], d)), function(x) {
    if (is.null(dim(x)) && length(x) == 1) jsonlite::unbox(x) else x
  })
  jsonlite::write_json(data, paste0(file, ".json"), digits = 8)
}
