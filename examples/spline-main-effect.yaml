# Case Study II of Sennhenn-Reulen (2024): which weighting underlies the main effect of x?
# The last four claims are the whole ANOVA decomposition: f = overall + f(x) + f(z) + f(x, z).
name: Main effect of a bivariate smooth
model: {file: spline-main-effect.stan}
replicates: 20

prior: |
  b0_x ~ normal(0, 0.001)
  b0_z ~ normal(-1.1, 0.001)
  phi_x ~ normal(3, 0.001, lower=0)
  phi_z ~ normal(3, 0.001, lower=0)
  b0_y ~ normal(0.5, 0.1)
  b_linear ~ normal([1, -1], 0.1)
  sd_u ~ normal(1, 0.1, lower=0)
  u ~ normal(0, sd_u, size=7)
  sigma ~ normal(0.1, 0.01, lower=0)

data: |
  N = 1000
  x ~ beta_proportion(inv_logit(b0_x), phi_x, size=N)
  z ~ beta_proportion(inv_logit(b0_z), phi_z, size=N)
  s = smooth(x, z, k=10)
  Xs = s.linear
  Zs = s.penalized

response: |
  mu = b0_y + Xs @ b_linear + Zs @ u
  y ~ normal(mu, sigma)

grids:
  population:             # z as it occurs, at each fixed x
    cross: |
      x = seq(0.025, 0.975, by=0.05)
      z ~ beta_proportion(inv_logit(b0_z), phi_z, size=10000)
  lattice:
    cross: |
      x = seq(0.025, 0.975, by=0.05)
      z = seq(0.0005, 0.9995, by=0.001)
    set: |
      w = pdf(z, beta_proportion(inv_logit(b0_z), phi_z))

  # For the decomposition.
  everyone:
    rows: 40000
    set: |
      x ~ beta_proportion(inv_logit(b0_x), phi_x)
      z ~ beta_proportion(inv_logit(b0_z), phi_z)
  everyone_at_x:          # the same people each time, so that their noise cancels in differences
    cross: |
      x = seq(0.025, 0.975, by=0.05)
      z = everyone.z
  everyone_at_z:
    cross: |
      z = [0.05, 0.2, 0.4, 0.6]
      x = everyone.x
  lattice_z:
    cross: |
      z = [0.05, 0.2, 0.4, 0.6]
      x = seq(0.001, 0.999, by=0.002)
    set: |
      w = pdf(x, beta_proportion(inv_logit(b0_x), phi_x))
  cells:                  # the share of the population around each fixed x
    cross: |
      x = seq(0.025, 0.975, by=0.05)
    set: |
      share = (cdf(x + 0.025, beta_proportion(inv_logit(b0_x), phi_x))
               - cdf(x - 0.025, beta_proportion(inv_logit(b0_x), phi_x)))
  points:                 # where the interaction is evaluated
    cross: |
      x = [0.125, 0.475, 0.875]
      z = [0.05, 0.2, 0.4, 0.6]
    set: |
      i = codes(x, levels=cells.x)
      j = codes(z)

quantities:
  simulated: mean(population.y, by=population.x)
  weighted: mean(lattice.mu, by=lattice.x, weights=lattice.w)
  unweighted: mean(lattice.mu, by=lattice.x)

  overall: mean(weighted, weights=cells.share)
  effect_x: weighted - overall
  effect_z: mean(lattice_z.mu, by=lattice_z.z, weights=lattice_z.w) - overall
  surface: mean(points.mu, by=[points.x, points.z])
  interaction: surface - effect_x[points.i] - effect_z[points.j] - overall

  simulated_overall: mean(everyone.mu)
  simulated_x: mean(everyone_at_x.mu, by=everyone_at_x.x) - simulated_overall
  simulated_z: mean(everyone_at_z.mu, by=everyone_at_z.z) - simulated_overall
  simulated_interaction: surface - simulated_x[points.i] - simulated_z[points.j] - simulated_overall

compare:
  - {prior: simulated, posterior: weighted}
  - {prior: simulated_overall, posterior: overall}
  - {prior: simulated_x, posterior: effect_x}
  - {prior: simulated_z, posterior: effect_z}
  - {prior: simulated_interaction, posterior: interaction}

explore:
  - {prior: simulated, posterior: unweighted}
