# A recursion needs a loop, so a Stan program simulates the data in place of `prior`.
name: Forecast from an autoregression
model: |
  data {
    int<lower=2> T;
    vector[T] y;
  }
  parameters {
    real mu;
    real<lower=0, upper=1> phi;
    real<lower=0> sigma;
  }
  model {
    mu ~ normal(0, 1);
    phi ~ beta(6, 2);
    sigma ~ lognormal(0, 0.3);
    y[1] ~ normal(mu, sigma / sqrt(1 - square(phi)));
    y[2:T] ~ normal(mu + phi * (y[1:(T - 1)] - mu), sigma);
  }
  generated quantities {
    // Five steps ahead, in closed form. `naive` forgets that the noise builds up.
    real forecast = normal_rng(mu + phi^5 * (y[T] - mu), sigma * sqrt((1 - phi^10) / (1 - phi^2)));
    real naive = normal_rng(mu + phi^5 * (y[T] - mu), sigma);
  }

data: |
  T = 60

simulator: |
  data {
    int<lower=2> T;
  }
  generated quantities {
    real mu = normal_rng(0, 1);
    real phi = beta_rng(6, 2);
    real sigma = lognormal_rng(0, 0.3);
    vector[T] y;
    y[1] = normal_rng(mu, sigma / sqrt(1 - square(phi)));
    for (t in 2:T) {
      y[t] = normal_rng(mu + phi * (y[t - 1] - mu), sigma);
    }
    real future = y[T];
    for (h in 1:5) {
      future = normal_rng(mu + phi * (future - mu), sigma);
    }
  }

log_lik: |
  append_row(logpdf(y[1], normal(mu, sigma / sqrt(1 - phi^2))),
             logpdf(y[2:T], normal(mu + phi * (y[1:(T - 1)] - mu), sigma)))

replicates: 300

compare:
  - {prior: future, posterior: forecast}

explore:
  - {prior: future, posterior: naive}
