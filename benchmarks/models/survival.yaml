name: Weibull survival times, censored at the end of the study
model: |
  data { int N; vector[N] age; vector[N] treated; vector[N] t; array[N] int censored; }
  parameters { real a; real b_age; real b_treated; real<lower=0> shape; }
  model {
    vector[N] scale = exp(a + b_age * age + b_treated * treated);
    a ~ normal(2, 0.5);
    b_age ~ normal(-0.02, 0.01);
    b_treated ~ normal(0, 0.5);
    shape ~ lognormal(0.3, 0.3);
    for (n in 1:N)
      target += censored[n] ? weibull_lccdf(t[n] | shape, scale[n])
                            : weibull_lpdf(t[n] | shape, scale[n]);
  }
data: |
  N = 300
  age ~ normal(60, 10, size=N)
  treated ~ bernoulli(0.5, size=N)
prior: |
  a ~ normal(2, 0.5)
  b_age ~ normal(-0.02, 0.01)
  b_treated ~ normal(0, 0.5)
  shape ~ lognormal(0.3, 0.3)
response: |
  scale = exp(a + b_age * age + b_treated * treated)
  time ~ weibull(shape, scale)
  t = fmin(time, 4)
  censored = time > 4
log_lik: ifelse(censored, logccdf(t, weibull(shape, scale)), logpdf(t, weibull(shape, scale)))
