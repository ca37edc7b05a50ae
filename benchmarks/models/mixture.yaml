name: Mixture of two normals with ordered locations
model: |
  data { int N; vector[N] y; }
  parameters { ordered[2] m; vector<lower=0>[2] s; real<lower=0, upper=1> theta; }
  model {
    m ~ normal([-2, 2]', 0.5);
    s ~ lognormal(0, 0.2);
    theta ~ beta(5, 5);
    for (n in 1:N)
      target += log_mix(theta, normal_lpdf(y[n] | m[1], s[1]), normal_lpdf(y[n] | m[2], s[2]));
  }
data: N = 200
prior: |
  raw ~ normal([-2, 2], 0.5)
  m = sort(raw)
  s ~ lognormal(0, 0.2, size=2)
  theta ~ beta(5, 5)
response: |
  k ~ categorical([theta, 1 - theta], size=N)
  y ~ normal(m[k], s[k])
log_lik: log_mix(theta, logpdf(y, normal(m[1], s[1])), logpdf(y, normal(m[2], s[2])))
