"""A sample's size and stopping rule in words, and where a result stopped."""

from collections.abc import Iterator

from ...spec.compiled.steps import steps_of
from ...spec.compiled.stopping import StopRule, sides_tested, stop_rule
from ...spec.plan.plan import Plan
from ...spec.plan.samples import SizeStep
from ...spec.results.analysis import Analysis, Interim

SPENDING = {"obrien_fleming": "O'Brien-Fleming", "pocock": "Pocock"}
SIDES = {1: "one-sided", 2: "two-sided"}
TOO_LARGE = "An estimate that stopped early tends to be too large."


def level_in_words(alpha: float) -> str:
    return f"{alpha:.4g}"


def size_lines(plan: Plan, sample: str) -> Iterator[str]:
    for step in steps_of(plan, sample):
        if isinstance(step, SizeStep):
            order = " and ".join(step.order) or "the data"
            yield (
                f"The sample {sample} is the first {step.size:,} "
                f"{'people' if step.person else 'rows'} that its steps leave, "
                f"in the order of {order}."
            )


def stopping_lines(plan: Plan, sample: str) -> Iterator[str]:
    if plan.samples[sample].interims is None:
        return
    rule = stop_rule(plan, sample)
    yield (
        f"The sample {sample} is analysed at {_listed([f'{n:,}' for n in rule.interims.at])}. "
        f"Collection stops at the first of these analyses at which {rule.interims.stop}, and "
        f"otherwise at {rule.size:,}. If that condition cannot be evaluated, collection goes on."
    )
    if rule.interims.spending is None:
        yield "Significance levels and intervals are not adjusted for these analyses."
        return
    yield (
        f"Alpha is spent by Lan and DeMets' function of the {SPENDING[rule.interims.spending]} "
        "type, and intervals widen to match."
    )
    yield from _level_lines(rule)


def _level_lines(rule: StopRule) -> Iterator[str]:
    from ...engine.analysis.interims import planned  # SciPy is slow to import

    timetable = planned(rule)
    alike: dict[tuple[float, int], list[str]] = {}
    for context in rule.bound:
        sides = max(sides_tested(context.question))
        alike.setdefault((context.alpha, sides), []).append(context.label)
    for (alpha, sides), labels in alike.items():
        levels = [
            f"{level_in_words(timetable.level(alpha, sides, n))} at {n:,}" for n in timetable.sizes
        ]
        yield (
            f"For {_listed(labels)}, with a {SIDES[sides]} alpha of {level_in_words(alpha)}, "
            f"the nominal levels are {_listed(levels)}."
        )


def ending_lines(analysis: Analysis) -> list[str]:
    """Say which analysis gave these figures, and what came before it."""
    if not analysis.interims:
        return []
    *earlier, last = analysis.interims
    kind = "Stopped early, at the interim" if analysis.stopped_early else "This is the final"
    lines = [f"{kind} analysis of {last.n:,}, where alpha is {level_in_words(last.alpha)}."]
    if earlier:
        passed = [_with_level(each) for each in earlier]
        lines.append(f"It went on at {_listed(passed)}.")
    undecided = [f"{each.n:,}" for each in earlier if each.undecided]
    if undecided:
        lines.append(f"At {_listed(undecided)} the stopping rule could not be evaluated.")
    if analysis.stopped_early:
        lines.append(TOO_LARGE)
    return lines


def _with_level(interim: Interim) -> str:
    under = f", under {interim.tag}" if interim.tag else ""
    return f"{interim.n:,} (alpha {level_in_words(interim.alpha)}{under})"


def shortfall_of(analysis: Analysis) -> str:
    """Say why the plan before an amendment has no verdict, if its sample is not complete."""
    return (analysis.reason or "") if analysis.reason_code == "short_sample" else ""


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
