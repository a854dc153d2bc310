# The analyses of the survey example. Prints question.estimate and its value.
suppressMessages({library(sandwich); library(emmeans); library(car)})
answers <- subset(read.csv("data/answers.csv"), attention == "passed")
answers <- answers[order(answers$started), ][1:200, ]
points <- c("Strongly disagree" = 1, Disagree = 2, Neither = 3, Agree = 4, "Strongly agree" = 5)
answers$score <- with(answers, (points[q1] + (6 - points[q2]) + points[q3]) / 3)
z <- with(answers, ave(score, frame, source, FUN = scale))
people <- transform(answers[abs(z) <= 3, ],
                    frame = relevel(factor(frame), "loss"), source = relevel(factor(source), "peer"))

adjusted <- lm(score ~ frame * source + age, people)
robust <- vcovHC(adjusted, "HC3")
means <- suppressMessages(emmeans(adjusted, "frame", vcov. = robust))
options(contrasts = c("contr.sum", "contr.poly"))
f <- Anova(lm(score ~ frame * source, people), type = 3)[c("frame", "frame:source"), "F value"]

found <- c(H1.interaction = coef(adjusted)[["framegain:sourceexpert"]],
           H1.framing = confint(pairs(means, reverse = TRUE))$estimate,
           H2.of_frame = f[1], H2.of_both = f[2],
           H3.r = cor.test(~ score + age, people)$estimate[[1]])
cat(sprintf("%s %.12g\n", names(found), found), sep = "")
