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

prior: |
  b ~ normal(0, 0.5, size=Kc)
  Intercept ~ normal(1, 0.5)               # brms puts this prior on the intercept of centred x
  sd_1 ~ normal(0, 0.5, lower=0, size=M_1)
  z_1 ~ std_normal(size=[M_1, N_1])
  r_1_1 = sd_1[1] * z_1[1]
  b_Intercept = Intercept - mean(x) * b[1]

response: |
  rate = exp(Intercept + b[1] * (x - mean(x)) + r_1_1[J_1])
  Y ~ poisson(rate)

grids:
  new_sites:
    rows: 5000
    set: |
      x = 1
      J_1 = 1:rows
      r_1_1 ~ normal(0, sd_1[1], size=rows)

quantities:
  simulated: mean(new_sites.rate)
  marginal: exp(b_Intercept + b[1] + sd_1[1]^2 / 2)
  typical_site: exp(b_Intercept + b[1])     # what re_formula = NA gives

compare:
  - {prior: simulated, posterior: marginal}

explore:
  - {prior: simulated, posterior: typical_site}
