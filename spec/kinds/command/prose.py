"""What the keys of a `command` commit a study to, in sentences for the plan as prose."""

from collections.abc import Iterator

from ...plan.experiment import Need
from .keys import CommandKeys
from .placeholders import fields_in


def sentences_of(spec: CommandKeys) -> Iterator[str]:
    for name, need in spec.needs.items():
        yield f"{{{name}}} is {need_in_words(need)}."
    if spec.needs:
        yield "If what a cell takes from an earlier stage changes, both of its outcomes are shown."
    if spec.environment:
        yield f"The program runs in {spec.environment}, whose packages go on record with each cell."
    if any(name for text in spec.listed_data() for name in fields_in(text)):
        yield "Each cell sees only the data that its own factors name."
    if spec.output:
        yield f"Only {', '.join(spec.labels + spec.measures)} are read from {spec.output}."
    if spec.artifacts:
        yield f"Each cell keeps {', '.join(spec.artifacts)}, of which only digests are published."
    if spec.retries:
        times = "once" if spec.retries == 1 else f"up to {spec.retries} times"
        yield f"A cell that is killed or times out is tried again {times}, on record."
    if tolerated := [name for name in spec.measures if spec.allowed_difference(name)]:
        limits = (f"{spec.allowed_difference(name):g} in {name}" for name in tolerated)
        yield f"A repetition of a cell may differ by up to {' and '.join(limits)}."


def need_in_words(need: Need) -> str:
    if need.experiment:
        return f"the cell of {need.experiment} that has the same shared factors"
    return (
        f"the stratum of {need.question} with the {'highest' if need.highest else 'lowest'} "
        f"{need.estimate}, picked once all of its cells are complete; a tie takes the first"
    )
