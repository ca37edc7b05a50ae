"""Those of Stan's functions that the language lacks, written in Stan."""

from functools import cache

from qoicheck_core.stan.syntax import tree
from qoicheck_core.stan.syntax.parsing import parse

_SOURCE = """
real exp_mod_normal_lpdf(real y, real mu, real sigma, real lambda) {
  real z = (y - mu) / sigma;
  return log(lambda) + lambda * sigma * (lambda * sigma / 2 - z)
         + std_normal_lcdf(z - lambda * sigma);
}
real frechet_lpdf(real y, real alpha, real sigma) {
  if (y <= 0) return negative_infinity();
  return log(alpha / y) - alpha * log(y / sigma) - (sigma / y) ^ alpha;
}
real frechet_lccdf(real y, real alpha, real sigma) { return log1m_exp(-(sigma / y) ^ alpha); }
real frechet_lcdf(real y, real alpha, real sigma) { return -(sigma / y) ^ alpha; }
real loglogistic_lpdf(real y, real alpha, real beta) {
  if (y <= 0) return negative_infinity();
  return logistic_lpdf(log(y) | log(alpha), 1 / beta) - log(y);
}
real rayleigh_lpdf(real y, real sigma) { return weibull_lpdf(y | 2, sqrt(2) * sigma); }
real inv_chi_square_lpdf(real y, real nu) { return inv_gamma_lpdf(y | nu / 2, 0.5); }
real scaled_inv_chi_square_lpdf(real y, real nu, real s) {
  return inv_gamma_lpdf(y | nu / 2, nu * square(s) / 2);
}
real pareto_type_2_lpdf(real y, real mu, real lambda, real alpha) {
  return pareto_lpdf(y - mu + lambda | lambda, alpha);
}
real skew_double_exponential_lpdf(real y, real mu, real sigma, real tau) {
  return log(2 * tau * (1 - tau) / sigma) - 2 * (y - mu) * (tau - (y < mu)) / sigma;
}
real exp_mod_normal_rng(real mu, real sigma, real lambda) {
  return normal_rng(mu, sigma) + exponential_rng(lambda);
}
real frechet_rng(real alpha, real sigma) { return 1 / weibull_rng(alpha, 1 / sigma); }
real loglogistic_rng(real alpha, real beta) { return exp(logistic_rng(log(alpha), 1 / beta)); }
real skew_double_exponential_rng(real mu, real sigma, real tau) {
  return mu + sigma / 2 * (exponential_rng(tau) - exponential_rng(1 - tau));
}
real von_mises_lpdf(real y, real mu, real kappa) {
  if (abs(y) > pi()) return negative_infinity();
  return kappa * cos(y - mu) - log(2 * pi()) - log_modified_bessel_first_kind(0, kappa);
}
real von_mises_rng(real mu, real kappa) {
  real y = uniform_rng(-pi(), pi());
  while (exponential_rng(1) < kappa * (1 - cos(y - mu))) y = uniform_rng(-pi(), pi());
  return y;
}
real ordered_probit_lpmf(int y, real eta, vector c) {
  if (y == 1) return std_normal_lcdf(c[1] - eta);
  if (y == num_elements(c) + 1) return std_normal_lcdf(eta - c[y - 1]);
  return log_diff_exp(std_normal_lcdf(c[y] - eta), std_normal_lcdf(c[y - 1] - eta));
}
real log_inv_logit_diff(real a, real b) {
  return log_inv_logit(a) + log1m_inv_logit(b) + log1m_exp(b - a);
}
real lmultiply(real a, real b) { return a == 0 ? 0 : a * log(b); }
int int_step(real x) { return x > 0; }
real log10() { return log(10); }
real log2() { return log(2); }
real sqrt2() { return sqrt(2); }
vector zeros_vector(int n) { return rep_vector(0, n); }
vector ones_vector(int n) { return rep_vector(1, n); }
vector col(matrix m, int j) { return m[:, j]; }
row_vector row(matrix m, int i) { return m[i]; }
matrix block(matrix m, int i, int j, int r, int c) { return m[i:i + r - 1, j:j + c - 1]; }
vector sub_col(matrix m, int i, int j, int n) { return m[i:i + n - 1, j]; }
row_vector sub_row(matrix m, int i, int j, int n) { return m[i, j:j + n - 1]; }
row_vector columns_dot_product(matrix a, matrix b) { return rows_dot_product(a', b')'; }
vector rows_dot_self(matrix a) { return rows_dot_product(a, a); }
real quad_form(matrix a, vector b) { return b' * a * b; }
matrix quad_form(matrix a, matrix b) { return b' * a * b; }
"""


@cache
def library() -> tuple[tree.Function, ...]:
    return parse(f"functions {{ {_SOURCE} }}").functions
