name: Counts in 1,000 areas, each with its own effect
model: |
  data { int N; int J; array[N] int g; vector[N] x; array[N] int y; }
  parameters { real a; real b; real<lower=0> tau; vector[J] z; }
  model {
    a ~ normal(1, 0.5);
    b ~ normal(0, 0.5);
    tau ~ lognormal(-1, 0.3);
    z ~ std_normal();
    y ~ poisson_log(a + b * x + tau * z[g]);
  }
data: |
  J = 1000
  N = 3000
  g = rep(1:J, each=3)
  x ~ normal(0, 1, size=N)
prior: |
  a ~ normal(1, 0.5)
  b ~ normal(0, 0.5)
  tau ~ lognormal(-1, 0.3)
  z ~ std_normal(size=J)
response: y ~ poisson_log(a + b * x + tau * z[g])
