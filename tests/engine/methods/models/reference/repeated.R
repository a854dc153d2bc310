# Writes the synthetic conditions.csv and visits.csv, and repeated.json: what R finds in them.
# Run in this folder with afex, emmeans, mmrm and jsonlite.
suppressMessages({library(afex); library(emmeans); library(mmrm); library(jsonlite)})
set.seed(5); cases <- list()
add <- function(data, model, expected) cases[[length(cases) + 1]] <<- list(data = data, model = model, expected = expected)
kept <- function(d, name) { write.csv(d[sample(nrow(d)), ], name, row.names = FALSE, quote = FALSE); read.csv(name, stringsAsFactors = TRUE) }
figures <- function(x) with(as.data.frame(x), list(value = estimate, se = SE, df = df, p = p.value))

# Unequal groups, two factors between people and two within, and no sphericity.
people <- data.frame(id = 1:23, group = rep(c("a", "b", "c"), c(5, 7, 11)), sex = rep(c("f", "m"), length = 23), age = round(rnorm(23), 1))
d <- merge(people, expand.grid(load = c(1, 3, 10), cue = c("left", "none", "right", "both")))
d$y <- round(rnorm(23)[d$id] * (2 + d$load / 3) + rnorm(nrow(d), (d$group == "b") * (d$cue == "left"), as.integer(d$cue)), 2)
d <- kept(d, "conditions.csv")
designs <- list("y ~ group * sex * load * cue" = list(between = c("group", "sex")), "y ~ load * cue" = list(),
                "y ~ (group + age) * cue * load" = list(between = "group", covariate = "age", factorize = FALSE))
for (formula in names(designs)) {
  m <- suppressWarnings(do.call(aov_ez, c(list("id", "y", d, within = c("load", "cue"), anova_table = list(es = "pes")), designs[[formula]])))
  table <- m$anova_table; expected <- list()
  for (term in rownames(table)) {
    expected[[sprintf("anova(m, '%s')", term)]] <- with(table[term, ], list(value = F, df = `num Df`, df2 = `den Df`, p = `Pr(>F)`))
    expected[[sprintf("eta_squared(m, '%s')", term)]] <- list(value = table[term, "pes"])
  }
  expected[["marginal(m, load=1) - marginal(m, load=3)"]] <- figures(pairs(emmeans(m, "load"), adjust = "none")[1])
  add("conditions.csv", list(method = "repeated_anova", formula = formula, repeated = I(c("load", "cue"))), expected)
}

# Three unequal arms, with drop-out that depends on the score, and visits missed in between.
people <- data.frame(id = 1:60, arm = rep(c("a", "b", "c"), c(12, 20, 28)), baseline = round(rnorm(60, 50, 8)))
y <- people$baseline / 2 + t(apply(matrix(rnorm(240), 60) %*% diag(2:5), 1, cumsum))
for (k in 2:4) y[is.na(y[, k - 1]) | runif(60) < plogis((y[, k - 1] - 36) / 4), k] <- NA
y[sample(240, 15)] <- NA
d <- kept(na.omit(cbind(people, week = rep(c(2, 4, 8, 12), each = 60), y = round(c(y), 1))), "visits.csv")
d <- transform(d, id = factor(id), week = factor(week))
for (formula in c("y ~ baseline + arm * week", "y ~ baseline * week + arm", "y ~ baseline + arm")) {
  m <- mmrm(as.formula(paste(formula, "+ us(week | id)")), d, optimizer = "BFGS", optimizer_control = list(reltol = 1e-15, maxit = 1e4))
  one <- function(...) with(df_1d(m, as.numeric(names(coef(m)) %in% c(...))), list(value = est, se = se, df = df, p = p_val))
  expected <- list("coef(m, 'baseline')" = if (!grepl("baseline \\*", formula)) one("baseline"))
  if (grepl("arm \\*", formula)) {
    expected[["marginal(m, arm='c', week=12) - marginal(m, arm='a', week=12)"]] <- one("armc", "armc:week12")
    expected[["marginal(m, arm='b')"]] <- with(as.data.frame(emmeans(m, "arm"))[2, ], list(value = emmean, se = SE, df = df))
  } else {
    joint <- df_md(m, diag(length(coef(m)))[grepl("^arm", names(coef(m))), ])
    expected[["anova(m, 'arm')"]] <- with(joint, list(value = f_stat, df = num_df, df2 = denom_df, p = p_val))
  }
  add("visits.csv", list(method = "mmrm", formula = formula, repeated = I("week")), Filter(length, expected))
}
writeLines(c("[", paste(sapply(cases, toJSON, auto_unbox = TRUE, digits = I(10)), collapse = ",\n"), "]"), "repeated.json")
