name: Normal mean and variance with their conjugate prior
model: |
  data { int N; vector[N] y; }
  parameters { real mu; real<lower=0> v; }
  model {
    v ~ inv_gamma(3, 2);
    mu ~ normal(0, sqrt(v));
    y ~ normal(mu, sqrt(v));
  }
data: N = 30
prior: |
  v ~ inv_gamma(3, 2)
  mu ~ normal(0, sqrt(v))
response: y ~ normal(mu, sqrt(v), size=N)
