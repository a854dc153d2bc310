# Writes synthetic.csv and reference.json. Run it in this folder, with Debian's
# r-cran-{survival,proc,jsonlite,boot}.
suppressMessages({library(survival); library(pROC); library(jsonlite); library(boot)})
set.seed(11); n <- 61
d <- data.frame(g = sample(c("a", "b", "c"), n, TRUE, c(.5, .3, .2)), sick = rbinom(n, 1, .4))
d$x <- round(rnorm(n) + d$sick + (d$g == "a") / 2, 1)
d$y <- round(d$x / 2 + rnorm(n), 1); d$z <- round(d$y + rnorm(n, .3))
d$time <- ceiling(rexp(n, exp(d$x / 2) / 8)); d$died <- rbinom(n, 1, .7)
write.csv(d, "synthetic.csv", row.names = FALSE, quote = FALSE)

a <- d[d$g == "a", ]; b <- d[d$g == "b", ]
tested <- function(t) Filter(length, list(statistic = t$statistic[[1]], df = t$parameter[1][[1]], p = t$p.value))
omnibus <- function(t) c(value = t$statistic[[1]], tested(t))
ends <- function(t) list(low = t$conf.int[1], high = t$conf.int[2])
student <- function(t) c(tested(t), ends(t), se = t$stderr)
survival <- function(s) list(value = s$chisq, df = length(s$n) - 1, p = pchisq(s$chisq, length(s$n) - 1, lower.tail = FALSE))
curve <- function(rows, score) roc(rows$sick, rows[[score]], direction = "<", quiet = TRUE)
area <- curve(d, "x"); gap <- roc.test(area, curve(d, "y"))
plain <- cor.test(d$x, d$y)
skewed <- boot(d$time, function(v, i) mean(v[i]), 200000, strata = factor(d$g))
bca <- boot.ci(skewed, type = "bca", L = empinf(skewed, type = "jack"))$bca

write_json(list(
  friedman = omnibus(friedman.test(as.matrix(d[c("x", "y", "z")]))),
  kruskal = omnibus(kruskal.test(d$z, factor(d$g))),
  chi_square = omnibus(suppressWarnings(chisq.test(d$g, d$sick))),
  yates = omnibus(chisq.test(d$died, d$sick)),
  log_rank = survival(survdiff(Surv(time, died) ~ g, d)),
  concordance = list(value = concordance(Surv(time, died) ~ z, d, reverse = TRUE)$concordance),
  kendall = list(value = cor(d$x, d$z, method = "kendall")),
  pearson = c(value = plain$estimate[[1]], tested(plain), ends(plain)),
  spearman = list(p = cor.test(d$z, d$time, method = "spearman", exact = FALSE, alternative = "less")$p.value),
  auc = list(value = auc(area)[[1]], low = ci.auc(area)[1], high = ci.auc(area)[3], se = sqrt(var(area))),
  paired_auc = c(statistic = gap$statistic[[1]], p = gap$p.value, ends(gap)),
  independent_auc = list(statistic = roc.test(curve(a, "x"), curve(b, "x"), paired = FALSE)$statistic[[1]]),
  t = student(t.test(d$x, mu = 0.4)),
  welch = student(t.test(a$x, b$x, mu = -0.3)),
  wilcoxon = tested(wilcox.test(round(10 * d$x), mu = 3, exact = FALSE, correct = FALSE)),
  mann_whitney = tested(wilcox.test(round(10 * a$x), round(10 * b$x), mu = -2, exact = FALSE)),
  binomial = list(statistic = sum(d$sick), p = binom.test(sum(d$sick), n, 0.3)$p.value),
  fisher_exact = list(p = fisher.test(rbind(rev(table(a$died)), rev(table(b$died))), alternative = "less")$p.value),
  bca = list(low = bca[4], high = bca[5])
), "reference.json", auto_unbox = TRUE, digits = I(12), pretty = TRUE)
