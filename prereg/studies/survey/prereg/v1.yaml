# A starter that runs as it stands, on synthetic data. Make it your own, then `prereg lock`.
format: 1
version: 1
title: Is advice trusted more when it comes as a story? (synthetic data)
known_at_lock: The data are synthetic, and came with this starter.  # say what you have seen

data:
  # One row per person. Not collected yet? Lock before the file exists.
  # List real answers in .gitignore, and no single row of them is ever committed.
  answers: {path: data/synthetic_answers.csv, person: id}

experiments:
  survey: {kind: table, data: answers}

samples:
  usable:
    experiment: survey
    size: 110  # until so many pass the steps, `run` and `status` only count them
    order: [started]  # who came first; later people change nothing
    steps:  # in order; the report counts whom each leaves out
      - {keep: check == 'blue', reason: Failed the attention check}
      - recode: [believe, rely, doubt]
        values: {Not at all: 1, A little: 2, Somewhat: 3, Mostly: 4, Fully: 5, Rather not say: null}
      - add:
          trust: (believe + rely + (6 - doubt)) / 3  # `doubt` is reversed
      - {keep: not undefined(trust), reason: Skipped an item}
  people:
    sample: usable
    steps:  # what compares people comes after the size is reached
      - keep: abs(trust - mean(trust, per=message)) <= 3 * sd(trust, per=message)
        reason: More than 3 SD from the mean of the condition

rules:
  higher:
    cases:  # the first that holds wins
      - {verdict: supported, when: p < 0.05 and value > 0}
      - {verdict: not_shown}

questions:
  H1:
    hypothesis: At the same age, people trust the story more than the plain message.
    sample: people
    models:
      fit:
        method: linear
        formula: trust ~ message + age
        levels: {message: [plain, story]}  # the first is the reference
        errors: hc3
    estimates:
      gain: coef(fit, 'message[story]')
    interval: {method: wald}
    test: {method: wald}
    rule: higher
  reliability:
    hypothesis: The three items measure one thing.
    sample: people
    estimates:
      alpha: cronbach(believe, rely, 6 - doubt)
    interval: {method: bootstrap}
