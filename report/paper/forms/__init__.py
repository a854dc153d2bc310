"""A plan under a registry's headings, as plain text for the boxes of its form."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ....spec.model.plan import Plan
from ...numbers import one_line
from . import answers

Answer = Callable[[Plan], Iterable[str]]


class Box(NamedTuple):
    heading: str
    parts: Sequence[Answer] = ()
    key: str = ""  # of `about`: the text that opens the answer


OSF = {
    "Study Information": [
        Box("Title", [answers.title]),
        Box("Authors", key="authors"),
        Box("Description", key="background"),
        Box("Hypotheses", [answers.hypotheses]),
    ],
    "Design Plan": [
        Box("Study type"),
        Box("Blinding", key="blinding"),
        Box("Study design", key="design"),
        Box("Randomization"),
    ],
    "Sampling Plan": [
        Box("Existing data", [answers.known]),
        Box("Explanation of existing data", [answers.known, answers.data_sets]),
        Box("Data collection procedures", key="sampling"),
        Box("Sample size", [answers.sizes]),
        Box("Sample size rationale", key="sampling"),
        Box("Stopping rule", key="stopping_rule"),
    ],
    "Variables": [
        Box("Manipulated variables", [answers.conditions]),
        Box("Measured variables", [answers.variables]),
        Box("Indices", [answers.estimates]),
    ],
    "Analysis Plan": [
        Box("Statistical models", [answers.analyses]),
        Box("Transformations", [answers.transformations]),
        Box("Inference criteria", [answers.criteria]),
        Box("Data exclusion", [answers.exclusions]),
        Box("Missing data", [answers.missing]),
        Box("Exploratory analysis", [answers.secondary]),
    ],
    "Other": [Box("Other", [answers.record])],
}
ASPREDICTED = {
    "": [
        Box("1) Data collection: do any data exist yet?", [answers.known]),
        Box("2) Hypothesis: what does the study ask or predict?", [answers.hypotheses]),
        Box("3) Dependent variable: what is measured?", [answers.variables, answers.estimates]),
        Box("4) Conditions: which are there?", [answers.conditions], "design"),
        Box(
            "5) Analyses: how is the hypothesis tested?",
            [answers.transformations, answers.analyses, answers.criteria],
        ),
        Box("6) Outliers and exclusions: what is left out?", [answers.exclusions]),
        Box("7) Sample size: how many?", [answers.sizes, answers.stopping_rule], "sampling"),
        Box("8) Other: what else is registered?", [answers.secondary, answers.record]),
        Box("9) Name: what is the study called?", [answers.title]),
        Box("10) Type of study"),
    ]
}
FORMS = {"osf": ("OSF Preregistration", OSF), "aspredicted": ("AsPredicted", ASPREDICTED)}


def form_text(name: str, plan: Plan) -> str:
    (title, sections), unanswered = FORMS[name], []
    blocks = [f"# {title}: {one_line(plan.title)}"]
    for section, boxes in sections.items():
        blocks += [f"## {section}"] if section else []
        for box in boxes:
            text = "\n".join(map(one_line, answer_to(box, plan)))
            blocks += [f"### {box.heading}", text or "[Not answered by the plan.]"]
            if not text:
                unanswered.append(f"- {box.heading}" + (f" (about.{box.key})" if box.key else ""))
    advice = "Answer these in the form itself, or under the key of the plan that is named."
    return "\n\n".join([*blocks, "## Not answered by the plan", advice, "\n".join(unanswered)])


def answer_to(box: Box, plan: Plan) -> list[str]:
    lines = (line for part in box.parts for line in part(plan))
    return [*(answers.prose(plan, box.key) if box.key else ()), *dict.fromkeys(lines)]
