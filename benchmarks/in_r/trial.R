# The analyses of the trial example. Prints question.estimate and its value.
suppressMessages({library(sandwich); library(survival)})
patients <- transform(read.csv("data/patients.csv"), arm = relevel(factor(arm), "usual"))
is_new <- patients$arm == "new"

change <- lm(after ~ arm + before, patients)
clustered <- vcovCL(change, ~site, type = "HC1")
cure <- glm(cured ~ arm + before, binomial, patients)
hazard <- summary(coxph(Surv(months, died) ~ arm + before, patients))
rate <- summary(glm(visits ~ arm, poisson, patients, offset = log(months)))
exact <- with(patients, fisher.test(arm, cured))
risks <- sapply(levels(patients$arm), function(level)
  mean(predict(cure, transform(patients, arm = level), type = "response")))

found <- with(patients, c(
  H1.gain = coef(change)[["armnew"]],
  H2.odds_ratio = exp(coef(summary(cure))[2, 1]), H2.hazard_ratio = coef(hazard)[1, 2],
  H2.rate_ratio = exp(coef(rate)[2, 1]),
  H3.c_index = concordance(Surv(months, died) ~ before, reverse = TRUE)$concordance,
  H4.more_cured = diff(tapply(cured, arm, mean))[[1]],
  H4.share = binom.test(sum(cured[is_new]), sum(is_new))$estimate[[1]],
  H5.by_site = chisq.test(site, cured)$statistic[[1]],
  H5.survival = survdiff(Surv(months, died) ~ arm)$chisq,
  H5.of_arm = anova(update(cure, . ~ . - arm), cure)$Deviance[2],
  H5.risk_difference = diff(risks)[[1]]))
cat(sprintf("%s %.12g\n", names(found), found), sep = "")
