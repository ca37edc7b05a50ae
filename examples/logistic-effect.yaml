# Does the Stan program's `ame` equal the average effect of treating everyone against no one?
# It does. The effect for a person of average age, often reported in its place, does not.
name: Average treatment effect in a logistic regression
model: |
  data {
    int<lower=1> N;
    vector[N] age;
    vector[N] treated;
    array[N] int<lower=0, upper=1> y;
  }
  parameters {
    real a;
    real b_age;
    real b_treated;
  }
  model {
    a ~ normal(0, 1);
    b_age ~ normal(2, 0.5);
    b_treated ~ normal(1, 0.5);
    y ~ bernoulli_logit(a + b_age * age + b_treated * treated);
  }
  generated quantities {
    real ame = mean(inv_logit(a + b_age * age + b_treated) - inv_logit(a + b_age * age));
  }

data: |
  N = 200
  age ~ normal(0, 1, size=N)
  treated ~ bernoulli(0.5, size=N)

prior: |
  a ~ normal(0, 1)
  b_age ~ normal(2, 0.5)
  b_treated ~ normal(1, 0.5)

response: |
  p = inv_logit(a + b_age * age + b_treated * treated)
  y ~ bernoulli(p)

grids:
  everyone: {set: treated = 1}
  no_one: {set: treated = 0}

quantities:
  contrast: mean(everyone.p - no_one.p)
  at_mean_age: inv_logit(a + b_treated) - inv_logit(a)

compare:
  - {prior: contrast, posterior: ame}

explore:
  - {prior: contrast, posterior: at_mean_age}
