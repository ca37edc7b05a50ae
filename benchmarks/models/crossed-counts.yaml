name: Overdispersed counts with an offset, by site and by year
model: |
  data {
    int N; int S; int T;
    array[N] int site; array[N] int year; vector[N] effort; vector[N] x; array[N] int y;
  }
  parameters {
    real a; real b; real<lower=0> phi;
    real<lower=0> sd_site; real<lower=0> sd_year; vector[S] z_site; vector[T] z_year;
  }
  model {
    a ~ normal(1, 0.5);
    b ~ normal(0, 0.5);
    phi ~ gamma(4, 1);
    sd_site ~ normal(0, 0.5);
    sd_year ~ normal(0, 0.5);
    z_site ~ std_normal();
    z_year ~ std_normal();
    y ~ neg_binomial_2_log(
      log(effort) + a + b * x + sd_site * z_site[site] + sd_year * z_year[year], phi);
  }
data: |
  S = 25
  T = 10
  N = S * T
  site = rep(1:S, each=T)
  year = rep(1:T, S)
  effort ~ uniform(0.5, 2, size=N)
  x ~ normal(0, 1, size=N)
prior: |
  a ~ normal(1, 0.5)
  b ~ normal(0, 0.5)
  phi ~ gamma(4, 1)
  sd_site ~ normal(0, 0.5, lower=0)
  sd_year ~ normal(0, 0.5, lower=0)
  z_site ~ std_normal(size=S)
  z_year ~ std_normal(size=T)
response: |
  eta = log(effort) + a + b * x + sd_site * z_site[site] + sd_year * z_year[year]
  y ~ neg_binomial_2_log(eta, phi)
