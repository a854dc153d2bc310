"""A plan under a registry's headings, as plain text for the boxes of its form."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ...spec.plan.plan import Plan
from ..numbers import one_line
from . import answers
from .outcomes import outcomes

Answer = Callable[[Plan], Iterable[str]]


class Prompt(NamedTuple):
    heading: str
    parts: Sequence[Answer] = ()
    key: str = ""  # of `about`: the text that opens the answer
    has_power: bool = False  # the power table closes it


OSF = {
    "Study Information": [
        Prompt("Title", [answers.title]),
        Prompt("Authors", key="authors"),
        Prompt("Description", key="background"),
        Prompt("Hypotheses", [answers.hypotheses]),
    ],
    "Design Plan": [
        Prompt("Study type"),
        Prompt("Blinding", [answers.blinding], "blinding"),
        Prompt("Study design", key="design"),
        Prompt("Randomization"),
    ],
    "Sampling Plan": [
        Prompt("Existing data", [answers.known]),
        Prompt("Explanation of existing data", [answers.known, answers.data_sets]),
        Prompt("Data collection procedures", key="sampling"),
        Prompt("Sample size", [answers.sizes], "sampling"),
        Prompt("Sample size rationale", [answers.power], "sampling", has_power=True),
        Prompt("Stopping rule", [answers.stopping], "stopping_rule"),
    ],
    "Variables": [
        Prompt("Manipulated variables", [answers.conditions]),
        Prompt("Measured variables", [answers.variables]),
        Prompt("Indices", [answers.estimates]),
    ],
    "Analysis Plan": [
        Prompt("Statistical models", [answers.analyses, answers.secondary]),
        Prompt("Transformations", [answers.transformations]),
        Prompt("Inference criteria", [answers.criteria]),
        Prompt("Data exclusion", [answers.exclusions]),
        Prompt("Missing data", [answers.missing]),
        Prompt("Exploratory analysis"),
    ],
    "Other": [Prompt("Other", [answers.record])],
}
ASPREDICTED = {
    "": [
        Prompt("1) Data collection: do any data exist yet?", [answers.known]),
        Prompt("2) Hypothesis: what does the study ask or predict?", [answers.hypotheses]),
        Prompt("3) Dependent variable: what is measured?", [outcomes, answers.estimates]),
        Prompt("4) Conditions: which are there?", [answers.conditions], "design"),
        Prompt(
            "5) Analyses: how is the hypothesis tested?",
            [answers.transformations, answers.analyses, answers.criteria],
        ),
        Prompt("6) Outliers and exclusions: what is left out?", [answers.exclusions]),
        Prompt(
            "7) Sample size: how many?",
            [answers.sizes, answers.power, answers.stopping_rule, answers.stopping],
            "sampling",
            has_power=True,
        ),
        Prompt(
            "8) Other: what else is registered?",
            [answers.blinding, answers.secondary, answers.record],
        ),
        Prompt("9) Name: what is the study called?", [answers.title]),
        Prompt("10) Type of study"),
    ]
}
FORMS = {"osf": ("OSF Preregistration", OSF), "aspredicted": ("AsPredicted", ASPREDICTED)}


def form_text(name: str, plan: Plan, power: str) -> str:
    (title, sections), unanswered = FORMS[name], []
    blocks = [f"# {title}: {one_line(plan.title)}"]
    for section, prompts in sections.items():
        blocks += [f"## {section}"] if section else []
        for prompt in prompts:
            text = "\n".join(map(one_line, answer_to(prompt, plan)))
            text = f"{text}\n\n{unmarked(power)}".strip() if prompt.has_power else text
            blocks += [f"### {prompt.heading}", text or "[Not answered by the plan.]"]
            if not text:
                unanswered.append(
                    f"- {prompt.heading}" + (f" (about.{prompt.key})" if prompt.key else "")
                )
    advice = "Answer these in the form itself, or under the key of the plan that is named."
    return "\n\n".join([*blocks, "## Not answered by the plan", advice, "\n".join(unanswered)])


def unmarked(markdown: str) -> str:
    """A form's box takes plain text."""
    return re.sub(r"^#+ |^\|( --- \|)+\n|\\(?=[^\w\s]|_)", "", markdown, flags=re.MULTILINE)


def answer_to(prompt: Prompt, plan: Plan) -> list[str]:
    lines = (line for part in prompt.parts for line in part(plan))
    return [*(answers.prose(plan, prompt.key) if prompt.key else ()), *dict.fromkeys(lines)]
