# The analyses of the reaction example. Prints question.estimate and its value.
suppressMessages(library(lmerTest))
trials <- transform(read.csv("data/trials.csv"), condition = relevel(factor(condition), "same"))
right <- subset(trials, correct == 1 & ave(correct, pid) >= 0.7)
means <- xtabs(rt ~ pid + condition, aggregate(rt ~ pid + condition, right, mean))

paired <- t.test(means[, "other"], means[, "same"], paired = TRUE)
times <- summary(lmer(rt ~ condition + (condition | pid) + (1 | item), right))
errors <- summary(glmer(correct ~ condition + (1 | pid) + (1 | item), trials, binomial))

found <- c(H1.slowing = paired$estimate[[1]], H2.slowing = coef(times)[2, 1],
           H3.odds_ratio = exp(coef(errors)[2, 1]))
cat(sprintf("%s %.12g\n", names(found), found), sep = "")
