# Writes marginal-mean-brms.stan and its data. Calibration replaces the outcome, so any will do.
library(brms)
set.seed(1)
d <- data.frame(y = 1, x = runif(500, 0, 2), g = rep(1:20, rep(c(5, 25, 45), c(6, 8, 6))))
formula <- bf(y ~ 0 + Intercept + x + (1 | g), family = gaussian("log"))
priors <- prior(normal(0, 0.1), coef = Intercept) + prior(normal(1, 0.1), coef = x) +
  prior(normal(0.5, 0.1), class = sd) + prior(normal(1, 0.1), class = sigma)
writeLines(make_stancode(formula, d, prior = priors), "marginal-mean-brms.stan")
data <- unclass(make_standata(formula, d, prior = priors))
jsonlite::write_json(data, "marginal-mean-brms.json", auto_unbox = TRUE, digits = 3)
