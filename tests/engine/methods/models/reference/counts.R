# Writes counts.json: what R finds in the synthetic data.csv with glm.nb, cbind() and weights.
# Run in this folder with Debian's r-cran-{mass,clubsandwich,sandwich,lme4,jsonlite}.
suppressMessages({library(MASS); library(clubSandwich); library(sandwich); library(lme4); library(jsonlite)})
d <- transform(read.csv("data.csv", stringsAsFactors = TRUE), trials = count + item, w = weeks / 4 + 0.5)
tight <- glm.control(1e-13, 200); cases <- list(); n <- nrow(d)
add <- function(model, m, V = vcov(m), df = Inf, b = coef(m)[["x"]], tolerance = 1e-6, ...) {
  se <- sqrt(V["x", "x"])
  x <- list(value = b, se = se, p = 2 * pt(-abs(b / se), df))
  cases[[length(cases) + 1]] <<- list(model = model, tolerance = tolerance, expected = list(x = x, ...))
}
robust <- function(model, m, df = Inf) {
  add(c(model, errors = "hc3"), m, vcovHC(m, "HC3"), df)
  add(c(model, errors = "cluster", cluster = "school"), m, vcovCL(m, d$school, type = "HC1"), nlevels(d$school) - 1)
  add(c(model, errors = "hac", lags = 2, order = "row"), m, NeweyWest(m, 2, prewhite = FALSE), df)
  if (!is.null(model$weights)) return()
  V <- vcovCR(m, d$school, "CR2")
  add(c(model, errors = "cr2", cluster = "school"), m, V, coef_test(m, V, coefs = "x")$df_Satt)
}
ratio <- function(m, without) list(value = 2 * c(logLik(m) - logLik(without)), df = 2)
for (weighted in c(FALSE, TRUE)) {
  d$u <- if (weighted) d$w else 1; keys <- if (weighted) list(weights = "w")
  model <- c(list(method = "negative_binomial", formula = "count ~ x + dose", offset = "log_time"), keys)
  m <- glm.nb(count ~ x + dose + offset(log_time), d, weights = u, control = tight)
  add(model, m, of_dose = ratio(m, update(m, ~ . - dose)))
  # clubSandwich would take glm.nb's call for another model's.
  robust(model, glm(formula(m), negative.binomial(m$theta), d, weights = u, control = tight))
  model <- c(list(method = "logistic", formula = "count ~ x + dose", out_of = "trials"), keys)
  m <- glm(cbind(count, trials - count) ~ x + dose, binomial, d, weights = u, control = tight)
  add(model, m, of_dose = list(value = drop1(m)["dose", "Deviance"] - deviance(m), df = 2))
  quasi <- update(m, family = quasibinomial)
  add(c(model, errors = "quasi"), quasi, df = n - 4)
  robust(model, m)
}
model <- list(method = "poisson", formula = "count ~ x + dose", weights = "w")
robust(model, glm(count ~ x + dose, poisson, d, weights = w, control = tight))
model <- list(method = "linear", formula = "y ~ x + dose", weights = "w")
m <- lm(y ~ x + dose, d, weights = w); table <- drop1(m, test = "F")["dose", ]
add(model, m, df = n - 4, of_dose = list(value = table$`F value`, p = table$`Pr(>F)`),
    size = list(value = table$`Sum of Sq` / table$RSS),
    at_low = list(value = weighted.mean(predict(m, transform(d, dose = "low")), d$w)))
robust(model, m, n - 4)
m <- glmer(cbind(count, trials - count) ~ x + (1 | school), d, binomial, control = glmerControl(tolPwrss = 1e-12))
add(list(method = "logistic", formula = "count ~ x + (1 | school)", out_of = "trials"), m, b = fixef(m)[["x"]], tolerance = 1e-3)
writeLines(c("[", paste(sapply(cases, toJSON, auto_unbox = TRUE, digits = I(12)), collapse = ",\n"), "]"), "counts.json")
