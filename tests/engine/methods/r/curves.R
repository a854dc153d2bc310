# Writes curves.json. Needs survival and jsonlite. The data are synthetic.
library(survival)
set.seed(7)
d <- data.frame(arm = rep(c("a", "b"), c(40, 55)), time = ceiling(rexp(95, 0.1)), died = rbinom(95, 1, 0.75))
d$x <- round(rnorm(95, 0.5 * (d$arm == "b")), 2)
curves <- survfit(Surv(time, died) ~ arm, d, conf.type = "plain")
at <- summary(curves, times = 8)
means <- summary(curves, rmean = 15)$table
wald <- function(value, se) list(value = value, low = value - qnorm(.975) * se, high = value + qnorm(.975) * se)
gap <- function(values, errors) wald(unname(values[2] - values[1]), sqrt(sum(errors^2)))
t <- t.test(d$x[d$arm == "b"], d$x[d$arm == "a"], var.equal = TRUE)
size <- 1 / (1 / 40 + 1 / 55)
end <- function(share) uniroot(function(ncp) pt(t$statistic, 93, ncp) - share, c(-3, 8), tol = 1e-12)$root / sqrt(size)
# The Bayes factor by its definition: the noncentral t averaged over a Cauchy prior on d.
factor <- function(scale) suppressWarnings(
  integrate(function(d) dt(t$statistic, 93, d * sqrt(size)) * dcauchy(d, 0, scale), -3, 3, rel.tol = 1e-9)$value
) / dt(unname(t$statistic), 93)
jsonlite::write_json(list(data = as.list(d), expected = list(
  "survival(a.time, a.died, 8)" = list(value = at$surv[1], low = at$lower[1], high = at$upper[1]),
  "survival(b.time, b.died, 8) - survival(a.time, a.died, 8)" = gap(at$surv, at$std.err),
  "restricted_mean(b.time, b.died, 15) - restricted_mean(a.time, a.died, 15)" = gap(means[, "rmean"], means[, "se(rmean)"]),
  "survival_median(b.time, b.died)" = list(value = means[2, "median"]),
  "cohen_d(b.x, a.x)" = list(value = unname(t$statistic) / sqrt(size), low = end(.975), high = end(.025)),
  "bayes_factor(b.x, a.x)" = list(value = factor(sqrt(2) / 2)),
  "bayes_factor(b.x, a.x, scale=1)" = list(value = factor(1))
)), "curves.json", auto_unbox = TRUE, digits = I(12))
