name: Ordered logistic regression
model: |
  data { int N; int K; matrix[N, K] X; array[N] int y; }
  parameters { vector[K] b; ordered[4] c; }
  model {
    b ~ normal(0, 1);
    c ~ normal(0, 1.5);
    y ~ ordered_logistic(X * b, c);
  }
data: |
  N = 400
  K = 4
  X ~ normal(0, 1, size=[N, K])
prior: |
  b ~ normal(0, 1, size=K)
  unordered ~ normal(0, 1.5, size=4)
  c = sort(unordered)
response: y ~ ordered_logistic(X @ b, c)
