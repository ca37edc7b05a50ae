name: Marginal mean, on the program that brms writes
model: {file: marginal-mean-brms.stan}
observed: {file: marginal-mean-brms.json}
grids:                    # X has a column for the intercept, and one for x
  many_new: {rows: 200, unseen: J_1, set: "X = rep_matrix(1, rows, 2)"}
  many_resampled: {rows: 200, unseen: {J_1: resample}, set: "X = rep_matrix(1, rows, 2)"}
  replicate_new: {set: "X = rep_matrix(1, N, 2)\nr_1_1 ~ normal(0, sd_1[1], size=N_1)"}
  replicate_resampled: {set: "X = rep_matrix(1, N, 2)\nr_1_1 ~ resample(r_1_1, size=N_1)"}
quantities:
  conditional: exp(b[1] + b[2])
  marginal: exp(b[1] + b[2] + sd_1[1]^2 / 2)
  grid_gaussian: mean(many_new.Y)
  grid_uncertainty: mean(many_resampled.Y)
  replicate_gaussian: mean(replicate_new.Y)
  replicate_uncertainty: mean(replicate_resampled.Y)
compare: [{prior: marginal, posterior: grid_gaussian}, {prior: grid_gaussian, posterior: marginal}]
explore:
  - prior: [conditional, marginal, grid_gaussian, grid_uncertainty, replicate_gaussian, replicate_uncertainty]
    posterior: [conditional, marginal, grid_gaussian, grid_uncertainty, replicate_gaussian, replicate_uncertainty]
