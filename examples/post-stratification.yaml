# Support in a population, from a survey that has too many old people and none from the Islands.
# Both tables are made up.
name: Post-stratification from a census table
model: |
  data {
    int<lower=1> N;
    int<lower=1> S;
    array[N] int<lower=1, upper=S> s;
    vector[N] decades;
    array[N] int<lower=0, upper=1> y;
  }
  parameters {
    real a;
    real b;
    real<lower=0> tau;
    vector[S] z;
  }
  transformed parameters {
    vector[S] u = tau * z;
  }
  model {
    a ~ normal(0, 1);
    b ~ normal(0.4, 0.2);
    tau ~ normal(0.5, 0.2);
    z ~ std_normal();
    y ~ bernoulli_logit(a + b * decades + u[s]);
  }

observed: {file: survey.csv}

data: |
  N = rows
  s = codes(state, levels=census.state)
  S = length(unique(census.state))
  decades = (age - mean(age)) / 10          # on the census too, centred at the survey's mean

prior: |
  a ~ normal(0, 1)
  b ~ normal(0.4, 0.2)
  tau ~ normal(0.5, 0.2, lower=0)
  u ~ normal(0, tau, size=S)

response: |
  p = inv_logit(a + b * decades + u[s])
  y ~ bernoulli(p)

grids:
  census:
    table: {file: census.csv}
    set: |
      supporters ~ binomial(people, p)      # ask everyone

quantities:
  everyone_asked: sum(census.supporters) / sum(census.people)
  post_stratified: mean(census.p, weights=census.people)
  survey_mean: mean(p)
  asked_by_state: sum(census.supporters, by=census.state) / sum(census.people, by=census.state)
  by_state: mean(census.p, by=census.state, weights=census.people)

compare:
  - {prior: everyone_asked, posterior: post_stratified}
  - {prior: asked_by_state, posterior: by_state}

explore:
  - {prior: everyone_asked, posterior: survey_mean}
