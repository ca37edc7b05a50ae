# Model 2 of Gabry et al. (2019): an intercept and a slope for each region.
# The data are simulated, in the shape of that paper's 2,980 monitors, by air-pollution-data.py.
name: Simulated PM2.5, by region
kind: posterior_predictive
model: {file: air-pollution.stan}

observed: {file: air-pollution.csv}

data: |
  N = rows
  x = log(satellite)
  y = log(pm25)
  j = codes(super_region)
  J = max(j)

prior: |
  beta0 ~ normal(0, 1)
  beta1 ~ normal(1, 1)
  tau0 ~ normal(0, 1, lower=0)
  tau1 ~ normal(0, 1, lower=0)
  a ~ normal(0, tau0, size=J)
  b ~ normal(0, tau1, size=J)
  sigma ~ normal(0, 1, lower=0)

response: |
  y ~ normal(beta0 + a[j] + (beta1 + b[j]) * x, sigma)

quantities:
  skew: skewness(y)
  region_median: median(y, by=super_region)

# Each of these serves one other kind of check: qoicheck run FILE --kind KIND.
plausible:
  y: [0, 7] # From 1 to about 1,100 micrograms a cubic metre.
holdout:
  by: country
  fraction: 0.3
