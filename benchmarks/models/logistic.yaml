name: Logistic regression with 5,000 rows
model: |
  data { int N; int K; matrix[N, K] X; array[N] int<lower=0, upper=1> y; }
  parameters { real a; vector[K] b; }
  model {
    a ~ normal(0, 1);
    b ~ normal(0, 0.5);
    y ~ bernoulli_logit(a + X * b);
  }
data: |
  N = 5000
  K = 8
  X ~ multi_normal(rep(0, K), add_diag(rep_matrix(0.5, K, K), 0.5), size=N)
prior: |
  a ~ normal(0, 1)
  b ~ normal(0, 0.5, size=K)
response: y ~ bernoulli_logit(a + X @ b)
