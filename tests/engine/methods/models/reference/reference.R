# Writes the synthetic data.csv and studies.csv, and what R finds in them: expected.json and spreads.json.
# Run in this folder with Debian's r-cran-{lmertest,sandwich,emmeans,car,survival,metafor,ordinal,jsonlite}.
suppressMessages({
  library(lmerTest); library(sandwich); library(emmeans); library(car); library(survival)
  library(metafor); library(ordinal); library(jsonlite)
})
emm_options(msg.interaction = FALSE, lmer.df = "satterthwaite")

# Pupils in classes in schools, crossed with items. A third of the rows is left out, unevenly.
set.seed(11)
pupils <- data.frame(pupil = 1:60, school = sample(sprintf("s%02d", 1:12), 60, TRUE, 1:12 + 4),
                     class = sample(c("a", "b"), 60, TRUE), age = round(rnorm(60, 11, 1.5), 1),
                     dose = sample(c("none", "low", "high"), 60, TRUE, c(.5, .3, .2)))
d <- merge(pupils, data.frame(item = 1:12))
d <- d[runif(nrow(d)) < .45 + d$pupil / 140, ]; n <- nrow(d)
d$cue <- sample(c("word", "picture"), n, TRUE, c(.65, .35)); d$x <- round(rnorm(n, 1), 2)
d$flag <- rbinom(n, 1, .25); d$t <- sample(n); d$log_time <- round(log(runif(n, 1, 4)), 3)
by <- function(g, sd) rnorm(nlevels(factor(g)), 0, sd)[factor(g)]
eta <- with(d, .3 * (dose == "low") + .5 * (dose == "high") + (.3 + by(pupil, .6)) * (cue == "word") + .2 * x +
  by(pupil, .7) + by(item, .5) + by(school, .8) + by(paste(school, class), .7))
d$y <- round(50 + 5 * (eta + rnorm(n, 0, 1 + .3 * d$flag)), 2)
d$right <- ifelse(runif(n) < plogis(eta - .3), "yes", "no")
d$count <- rpois(n, exp(eta / 2 + d$log_time - .5))
d$rating <- cut(eta + rlogis(n), c(-Inf, -1, .3, 2, Inf), c("poor", "fair", "good", "best"))
time <- ceiling(rexp(n, exp(eta / 2) / 8)); d$weeks <- pmin(time, 15); d$event <- as.integer(time <= 15)
d$noise <- round(rnorm(n), 2); d$noise <- d$noise - round(ave(d$noise, d$item), 2)
d$later <- replace(d$y, sample(n, 20), NA)
write.csv(d, "data.csv")
s <- data.frame(se = round(runif(14, .08, .4), 3), year = sample(1995:2020, 14), kind = rep_len(c("lab", "web", "field"), 14))
s$effect <- round(.3 + .01 * (s$year - 2000) + rnorm(14, 0, sqrt(.06 + s$se^2)), 3)
write.csv(s, "studies.csv")
d$dose <- factor(d$dose, c("none", "low", "high")); d$cue <- factor(d$cue); d$right <- factor(d$right)

wald <- function(b, se, df = Inf) {
  half <- qt(.975, df) * se
  c(list(value = b, se = se, low = b - half, high = b + half, p = 2 * pt(-abs(b / se), df)), if (is.finite(df)) list(df = df))
}
term <- function(fit, name, V = vcov(fit), df = Inf, b = coef(fit)) wald(b[[name]], sqrt(V[name, name]), df)
mixed <- function(fit, name) { row <- coef(summary(fit))[name, ]; wald(row[[1]], row[[2]], row[["df"]]) }
grid <- function(e, at = 1) { e <- summary(e); wald(e[[attr(e, "estName")]][at], e$SE[at], e$df[at]) }
omnibus <- function(table, row, statistic) list(value = table[row, statistic], p = table[row, ncol(table)])
value <- function(x) list(value = x)
G <- length(unique(d$school)); sums <- list(dose = contr.sum, cue = contr.sum); tight <- glm.control(1e-14, 100); r <- list()
exact <- lmerControl("bobyqa", optCtrl = list(rhoend = 1e-10))
laplace <- glmerControl("bobyqa", tolPwrss = 1e-12, optCtrl = list(rhoend = 1e-9))

m <- lm(y ~ dose * cue + x + flag, d); df <- m$df.residual; m3 <- update(m, contrasts = sums); a <- Anova(m3, type = 3)
r$linear <- list(both = term(m, "dosehigh:cueword", df = df), mean = grid(emmeans(m, ~dose), 3),
  at = grid(emmeans(m, ~cue, at = list(x = -1)), 2), trend = grid(contrast(emmeans(m, ~dose), list(c(-1, .5, .5)))),
  of_dose = omnibus(a, "dose", "F value"), of_both = omnibus(a, "dose:cue", "F value"),
  average = value(mean(predict(m, transform(d, dose = "low")))))
r$hc3 <- list(both = term(m, "dosehigh:cueword", vcovHC(m, "HC3"), df),
  of_dose = omnibus(Anova(m3, type = 3, white.adjust = "hc3"), "dose", "F"))
r$cluster <- list(x = term(m, "x", vcovCL(m, ~school, type = "HC1"), G - 1))
r$hac <- list(x = term(m, "x", NeweyWest(m, lag = 4, order.by = d$t, prewhite = FALSE), df))
m <- lm(y ~ 0 + dose / x + cue, d)
r$slopes <- list(none = term(m, "dosenone", df = m$df.residual), slope = term(m, "dosenone:x", df = m$df.residual))
m <- lm(later ~ dose, d)
r$complete <- list(high = term(m, "dosehigh", df = m$df.residual))

m <- glm(right ~ dose * cue + x, binomial, d, control = tight)
r$logistic <- list(high = term(m, "dosehigh"), mean = grid(emmeans(m, ~cue), 2),
  of_dose = omnibus(Anova(update(m, contrasts = sums), type = 3), "dose", "LR Chisq"),
  risk = value(mean(predict(m, transform(d, cue = "word"), type = "response"))))
r$logistic_hc3 <- list(high = term(m, "dosehigh", vcovHC(m, "HC3")))
r$logistic_cluster <- list(high = term(m, "dosehigh", vcovCL(m, ~school, type = "HC1"), G - 1))
m <- glm(count ~ dose + x + offset(log_time), poisson, d, control = tight)
r$poisson <- list(x = term(m, "x"), mean = grid(emmeans(m, ~dose), 2), of_dose = omnibus(drop1(m, test = "LRT"), "dose", "LRT"),
  rate = value(mean(predict(m, transform(d, dose = "high"), type = "response"))))
m <- clm(rating ~ dose + x, data = d, control = clm.control(gradTol = 1e-10))
r$ordinal <- list(high = term(m, "dosehigh"), x = term(m, "x"), mean = grid(emmeans(m, ~dose), 2),
  of_dose = omnibus(as.data.frame(drop1(m, test = "Chisq")), "dose", "LRT"))
p <- MASS::polr(rating ~ dose + x, d, Hess = TRUE, control = list(reltol = 1e-15))
r$ordinal_cluster <- list(x = term(p, "x", vcovCL(p, ~school, type = "HC1"), G - 1))
m <- coxph(Surv(weeks, event) ~ dose + x, d, ties = "efron")
r$cox <- list(high = term(m, "dosehigh"), x = term(m, "x"), of_dose = omnibus(drop1(m, test = "Chisq"), "dose", "LRT"))
r$cox_cluster <- list(high = term(m, "dosehigh", vcov(update(m, cluster = school)) * G / (G - 1) * (n - 1) / (n - 3), G - 1))
m <- coxph(Surv(weeks, event) ~ dose + x + strata(class), d)
r$cox_within <- list(high = term(m, "dosehigh"), of_x = value(2 * (m$loglik[2] - update(m, . ~ . - x)$loglik[2])))
r$cox_within_cluster <- list(x = term(m, "x", vcov(update(m, cluster = school)) * G / (G - 1) * (n - 1) / (n - 3), G - 1))
r$cox_alone <- list(of_x = value(2 * diff(coxph(Surv(weeks, event) ~ x, d)$loglik)))

close <- list(threshold = 1e-12, maxiter = 1000)
m <- rma(effect, sei = se, data = s, control = close)
r$meta <- list(pooled = wald(m$b[[1]], m$se))
m <- rma(effect ~ kind + year, sei = se, data = s, test = "knha", btt = 2:3, control = close)
r$meta_regression <- list(year = term(m, "year", df = 10), of_kind = list(value = m$QM, p = m$QMp))

m <- lmer(y ~ dose * cue + x + (1 + cue | pupil) + (1 | item), d, control = exact); a <- anova(m)
r$crossed <- list(word = mixed(m, "cueword"), high = mixed(m, "dosehigh"), cue = grid(contrast(emmeans(m, ~cue), "revpairwise")),
  of_dose = omnibus(a, "dose", "F value"), of_both = omnibus(a, "dose:cue", "F value"),
  average = value(mean(predict(m, transform(d, cue = factor("word", levels(d$cue)))))))
spreads <- as.list(as.data.frame(VarCorr(m))$sdcor)
names(spreads) <- c("sd(intercept | pupil)", "sd(cue[word] | pupil)", "cor(intercept, cue[word] | pupil)", "sd(intercept | item)", "sd(residual)")
write_json(spreads, "spreads.json", auto_unbox = TRUE, digits = I(12), pretty = TRUE)
m <- lmer(y ~ dose + age + (1 | school / class / pupil), d, control = exact)
r$nested <- list(high = mixed(m, "dosehigh"), age = mixed(m, "age"), start = mixed(m, "(Intercept)"))
r$uncorrelated <- list(flag = mixed(lmer(y ~ flag + (1 + flag || pupil), d, control = exact), "flag"))
r$singular <- list(x = mixed(suppressMessages(lmer(noise ~ x + (1 | item), d, control = exact)), "x"))
m <- glmer(right ~ cue + x + (1 | pupil) + (1 | item), d, binomial, control = laplace)
r$mixed_logistic <- list(word = term(m, "cueword", as.matrix(vcov(m)), b = fixef(m)),
  of_cue = omnibus(drop1(m, test = "Chisq"), "cue", "LRT"),
  risk = value(mean(predict(m, transform(d, x = 2), type = "response"))))
m <- glmer(count ~ cue + offset(log_time) + (1 + cue | pupil) + (1 | school), d, poisson, control = laplace)
r$mixed_poisson <- list(word = term(m, "cueword", as.matrix(vcov(m)), b = fixef(m)))
write_json(r, "expected.json", auto_unbox = TRUE, digits = I(12), pretty = TRUE)
