# The program is what brms 2.23 writes, unchanged, for:
#   stancode(count ~ x + (1 | site), data, poisson(),
#            c(prior(normal(1, 0.5), class = Intercept), prior(normal(0, 0.5), class = b),
#              prior(normal(0, 0.5), class = sd)))
name: Mean count at a new site, in a model written by brms
model: {file: brms-poisson.stan}

data: |
  # The names that standata() gives.
  N = 120
  K = 2
  Kc = 1
  x ~ uniform(0, 2, size=N)
  X = cbind(1, x)
  N_1 = 12
  M_1 = 1
  J_1 = rep(1:N_1, each=10)
  Z_1_1 = rep(1, N)
  prior_only = 0

grids:
  new_sites:
    rows: 5000
    unseen: J_1
    set: x = 1

quantities:
  simulated: mean(expected(new_sites.Y))
  marginal: exp(b_Intercept + b[1] + sd_1[1]^2 / 2)
  typical_site: exp(b_Intercept + b[1])     # what re_formula = NA gives

compare:
  - {prior: simulated, posterior: marginal}

explore:
  - {prior: simulated, posterior: typical_site}
