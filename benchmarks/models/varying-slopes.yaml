name: Correlated varying intercepts and slopes
model: |
  data { int N; int J; array[N] int g; vector[N] x; vector[N] y; }
  parameters {
    vector[2] beta;
    vector<lower=0>[2] tau;
    cholesky_factor_corr[2] L;
    matrix[2, J] z;
    real<lower=0> sigma;
  }
  transformed parameters { matrix[2, J] b = diag_pre_multiply(tau, L) * z; }
  model {
    beta ~ normal(0, 1);
    tau ~ normal(0, 1);
    L ~ lkj_corr_cholesky(2);
    to_vector(z) ~ std_normal();
    sigma ~ lognormal(0, 0.3);
    y ~ normal(beta[1] + b[1, g]' + (beta[2] + b[2, g]') .* x, sigma);
  }
data: |
  N = 300
  J = 20
  g = rep(1:J, each=15)
  x ~ normal(0, 1, size=N)
prior: |
  beta ~ normal(0, 1, size=2)
  tau ~ normal(0, 1, lower=0, size=2)
  L ~ lkj_corr_cholesky(2, 2)
  z ~ std_normal(size=[2, J])
  b = diag_pre_multiply(tau, L) @ z
  sigma ~ lognormal(0, 0.3)
response: y ~ normal(beta[1] + b[1, g] + (beta[2] + b[2, g]) * x, sigma)
