# Model 1 of Gabry et al. (2019): one regression line for the whole world.
# The data are simulated, in the shape of that paper's 2,980 monitors, by air-pollution-data.py.
name: Simulated PM2.5, pooled
kind: posterior_predictive
model: |
  data {
    int<lower=1> N;
    vector[N] x;
    vector[N] y;
  }
  parameters {
    real beta0;
    real beta1;
    real<lower=0> sigma;
  }
  model {
    beta0 ~ normal(0, 1);
    beta1 ~ normal(1, 1);
    sigma ~ normal(0, 1);
    y ~ normal(beta0 + beta1 * x, sigma);
  }

observed: {file: air-pollution.csv}

data: |
  N = rows
  x = log(satellite)
  y = log(pm25)

prior: |
  beta0 ~ normal(0, 1)
  beta1 ~ normal(1, 1)
  sigma ~ normal(0, 1, lower=0)

response: |
  y ~ normal(beta0 + beta1 * x, sigma)

quantities:
  skew: skewness(y)
  region_median: median(y, by=super_region)
