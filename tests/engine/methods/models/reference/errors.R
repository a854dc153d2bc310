# Writes errors.json: what R finds in the synthetic data.csv with quasi, CR2 and two-way errors.
# Run in this folder with Debian's r-cran-{clubsandwich,sandwich,jsonlite}.
suppressMessages({library(clubSandwich); library(sandwich); library(jsonlite)})
d <- read.csv("data.csv", stringsAsFactors = TRUE); d$row <- seq_len(nrow(d))
tight <- glm.control(1e-14, 100); cases <- list()
fit_of <- function(method, formula, family = c(logistic = "binomial", poisson = "poisson")[[method]]) {
  formula <- as.formula(paste(formula, if (method == "poisson") "+ offset(log_time)"))
  if (method == "linear") lm(formula, d) else glm(formula, family, d, control = tight)
}
wald <- function(b, se, df, f = identity) {
  half <- qt(.975, df) * se
  list(value = f(b), low = f(b - half), high = f(b + half), df = df, p = 2 * pt(-abs(b / se), df))
}
add <- function(method, formula, keys, ...) {
  model <- c(list(method = method, formula = formula), if (method == "poisson") list(offset = "log_time"), keys)
  cases[[length(cases) + 1]] <<- list(model = model, expected = list(...))
}
for (method in c("linear", "logistic", "poisson")) {
  plain <- paste(c(linear = "y", logistic = "right", poisson = "count")[[method]], "~ x + dose")
  # By school; with each school's own intercept; and with a cluster for every row.
  for (design in list(c(plain, "school"), c(paste(plain, "+ school"), "school"), c(plain, "row"))) {
    m <- fit_of(method, design[1]); V <- vcovCR(m, d[[design[2]]], "CR2")
    gap <- linear_contrast(m, V, t(replace(0 * coef(m), 3:4, c(1, -1))))
    joint <- Wald_test(m, constrain_zero(3:4), V, test = "HTZ")
    add(method, design[1], list(errors = "cr2", cluster = design[2]),
        x = wald(coef(m)[["x"]], sqrt(V[2, 2]), coef_test(m, V, coefs = "x")$df_Satt),
        ratio = wald(gap$Est, gap$SE, gap$df, exp),
        of_dose = list(value = joint$Fstat, df2 = joint$df_denom, p = joint$p_val))
  }
  m <- fit_of(method, plain); V <- vcovCL(m, d[c("pupil", "item")], type = "HC1")
  add(method, plain, list(errors = "cluster", cluster = c("pupil", "item")), x = wald(coef(m)[["x"]], sqrt(V[2, 2]), 11))
  if (method == "linear") next
  family <- c(logistic = "quasibinomial", poisson = "quasipoisson")[[method]]
  m <- fit_of(method, plain, family); joint <- anova(fit_of(method, sub(" . dose", "", plain), family), m, test = "F")
  add(method, plain, list(errors = "quasi"), x = wald(coef(m)[["x"]], sqrt(vcov(m)[2, 2]), m$df.residual),
      of_dose = list(value = joint$F[2], df2 = m$df.residual, p = joint[2, "Pr(>F)"]))
}
writeLines(c("[", paste(sapply(cases, toJSON, auto_unbox = TRUE, digits = I(12)), collapse = ",\n"), "]"), "errors.json")
