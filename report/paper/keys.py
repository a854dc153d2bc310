"""Every number and verdict of the results, each under a key such as `H1.gain.low`."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from ...spec.base import Scalar
from ...spec.digest import digest_of
from ...spec.layout import REGISTERED, arm_name
from ...spec.results.analysis import Analysis, Estimate, FlowStep, Record, Ruling, Stratum
from ...spec.results.models import ModelFit
from ...spec.results.result import Result
from ..numbers import exact, one_line, shown
from ..tables import thresholds, value_of
from ..wording.interims import ending_lines, level_in_words, shortfall_of
from ..wording.remarks import flaws_in
from ..wording.specifications import curves_of
from .sentences import p_values, sentences

Tree = dict[str, "Tree | str"]
FIGURES = ("low", "high", "p", "p_adjusted", "se", "statistic", "df", "df2")
# Whether or not a result has them, so that a key does not depend on an outcome.
OURS = {"standing", "tag", "verdict", "n", "excluded", "original", "flow", "arms", "models"}
OURS |= {"figures", "counts", "chosen", "flaws", "interims"}


class Branch(NamedTuple):
    """What stands under a name of the user's."""

    name: str
    role: str  # it is added to the name where that is taken
    content: "Tree | str"


def study_keys(results: Sequence[Result]) -> Tree:
    """Those off the plan start with `posthoc.LABEL` or `pilot`, as their folders do."""
    arms: dict[str, list[Branch]] = {REGISTERED: []}
    for result in sorted(
        results, key=lambda each: (each.label or "", each.question, each.standing)
    ):
        branch = Branch(result.question, "question", result_keys(result))
        arms.setdefault(arm_name(result.standing, result.label), []).append(branch)
    trees = {arm: keyed(branches, {"posthoc", "pilot"}) for arm, branches in arms.items()}
    registered, pilot = trees.pop(REGISTERED), trees.pop("pilot", {})
    labels = [Branch(arm.partition("/")[2], "arm", tree) for arm, tree in trees.items()]
    return registered | present(posthoc=keyed(labels), pilot=pilot)


def result_keys(result: Result) -> Tree:
    picks = [Branch(name, "need", record_keys(by, exact)) for name, by in result.chosen.items()]
    own = present(standing=result.standing, tag=result.tag, chosen=keyed(picks))
    if original := result.original:
        # What it would have stood as is not on record, so it gets no sentence.
        about = present(tag=original.tag, reason=shortfall_of(original))
        own["original"] = about | analysis_keys(None, original)
    return own | analysis_keys(result, result)


def analysis_keys(result: Result | None, analysis: Analysis) -> Tree:
    own, branches = {}, []
    for stratum in analysis.strata:
        said = sentences(result, analysis, stratum) if result else {}
        if stratum.by:
            tree = stratum_keys(stratum) | keyed(estimates(stratum, said), OURS)
            flow = stratum.flow or analysis.flow
            tree |= present(flow=flow_keys(stratum.flow))
            if not any(step.excludes for step in flow):  # steps know of no strata
                tree["excluded"] = str(sum(each.count for each in stratum.excluded))
            branches.append(Branch(levels(stratum.by), "stratum", tree))
        else:
            own, branches = stratum_keys(stratum), estimates(stratum, said)
    for name, part in analysis.parts.items():
        tree = analysis_keys(result and result.for_part(name), part)
        if result and name in result.part_standings:
            apart = result.part_standings[name]
            tree = present(standing=apart.standing, tag=apart.tag) | tree
        branches.append(Branch(name, "part", tree))
    counts = record_keys(analysis.ruling.given) if analysis.ruling else {}
    own |= present(verdict=analysis.verdict, counts=counts, figures=reported(analysis.ruling))
    own |= present(flaws=", ".join(flaws_in(analysis)))
    own |= present(excluded=excluded_in_all(analysis), flow=flow_keys(analysis.flow))
    own |= present(interims=interim_keys(analysis))
    if analysis.varied:
        own["specifications"] = specification_keys(analysis)
    return own | keyed(branches, OURS | own.keys() & {"specifications"})


def specification_keys(analysis: Analysis) -> Tree:
    """Sum each estimate up over the specifications, within each stratum of `by`."""
    groups: dict[str, list[Branch]] = {}
    for curve in curves_of(analysis):
        tree = defined({"count": len(curve.strata), **curve.figures()})
        tree |= present(verdicts=record_keys(curve.verdicts()))
        where = levels(curve.by) if curve.by else ""
        groups.setdefault(where, []).append(Branch(curve.estimate, "estimate", tree))
    if "" in groups:
        return keyed(groups[""])
    return keyed([Branch(where, "stratum", keyed(each)) for where, each in groups.items()])


def interim_keys(analysis: Analysis) -> Tree:
    """`n` and `alpha` are those of the analysis that counts."""
    found: Tree = {}
    for number, each in enumerate(analysis.interims, 1):
        figures: Tree = {"n": str(each.n), "alpha": level_in_words(each.alpha)}
        found |= figures | {f"analysis{number}": figures}
    return found | present(sentence=" ".join(ending_lines(analysis)))


def excluded_in_all(analysis: Analysis) -> str | None:
    """By the sample's steps, `where` and `eligible`. Rows are never added to people."""
    if analysis.varied:  # each specification leaves out its own
        return None
    entries = [*analysis.excluded, *(e for stratum in analysis.strata for e in stratum.excluded)]
    steps, later = [step for step in analysis.flow if step.excludes], sum(e.count for e in entries)
    if not analysis.strata or not steps:
        return str(later) if analysis.strata else None
    last, kinds = analysis.flow[-1], {each.of for each in entries}
    if last.units is None or max(stratum.n for stratum in analysis.strata) > last.units:
        lost = sum(step.rows_before - step.rows for step in steps)
        is_mixed = "unit" in kinds and sum(s.n for s in analysis.strata) + later != last.rows
    else:
        lost = sum((step.units_before or 0) - (step.units or 0) for step in steps)
        is_mixed = "row" in kinds and last.rows != last.units
    return None if is_mixed else str(lost + later)


def stratum_keys(stratum: Stratum) -> Tree:
    fits = [Branch(name, "model", model_keys(fit)) for name, fit in stratum.models.items()]
    return present(
        n=str(stratum.n),
        verdict=stratum.verdict,
        figures=reported(stratum.ruling),
        arms=arm_keys(stratum),
        models=keyed(fits),
    )


def estimates(stratum: Stratum, said: Mapping[str, str]) -> list[Branch]:
    return [
        Branch(name, "estimate", estimate_keys(stratum, each) | present(sentence=said.get(name)))
        for name, each in stratum.estimates.items()
    ]


def estimate_keys(stratum: Stratum, estimate: Estimate) -> Tree:
    apart, figures = thresholds(stratum, estimate), {key: getattr(estimate, key) for key in FIGURES}
    figures["low"], figures["high"] = estimate.ends
    return present(
        value=value_of(estimate, apart),
        **{key: shown(x, apart) for key, x in figures.items() if x is not None},
        **{f"{key}_apa": text for key, text in p_values(estimate, apart).items()},
        level=estimate.level and f"{100 * estimate.level:.6g}",
        verdict=estimate.verdict,
        flags=", ".join(estimate.flags),
        figures=reported(estimate.ruling),
    )


def model_keys(fit: ModelFit) -> Tree:
    terms = [Branch(name, "term", defined(dict(each))) for name, each in fit.coefficients.items()]
    own = present(groups=record_keys(fit.groups), parameters=record_keys(fit.parameters))
    return own | keyed(terms, {"groups", "parameters"})


def arm_keys(stratum: Stratum) -> Tree:
    columns: dict[str, list[Branch]] = {}
    for each in stratum.descriptives:
        figures = defined({"n": each.n, "mean": each.mean, "sd": each.sd})
        name = each.arm or levels(each.levels) or "all"
        columns.setdefault(each.column, []).append(Branch(name, "arm", figures))
    return keyed([Branch(name, "column", keyed(arms)) for name, arms in columns.items()])


def flow_keys(flow: Sequence[FlowStep]) -> Tree:
    found: Tree = {}
    for number, step in enumerate(flow, 1):
        found.setdefault("start", defined({"rows": step.rows_before, "units": step.units_before}))
        figures = {"rows": step.rows, "units": step.units}
        if step.excludes:
            rows = step.rows_before - step.rows
            has_people = step.units_before is not None and step.units is not None
            people = (step.units_before or 0) - (step.units or 0)
            figures |= {"left_out": people if has_people else rows, "rows_left_out": rows}
        found[f"step{number}"] = defined(figures)
    return found


def reported(ruling: Ruling | None) -> Tree:
    return record_keys(ruling.figures) if ruling else {}


def record_keys(record: Mapping, as_text: Callable[[Scalar | None], str] = shown) -> Tree:
    return keyed([Branch(name, "figure", as_text(value)) for name, value in record.items()])


def defined(figures: Record) -> Tree:
    return {key: shown(value) for key, value in figures.items() if value is not None}


def present(**entries: "Tree | str | float | None") -> Tree:
    return {key: each for key, each in entries.items() if each and isinstance(each, str | dict)}


def levels(by: Record) -> str:
    """`site-north-dose-0_5`. A factor that does not apply is left out."""
    return "-".join(f"{k}-{exact(v)}" for k, v in by.items() if v is not None) or "none"


def keyed(branches: Sequence[Branch], taken: Collection[str] = ()) -> Tree:
    """Names that would share a key are told apart by what they are, and never by their order."""
    keys = [slug(each.name) for each in branches]
    for suffix in (lambda each: each.role, lambda each: digest_of(each.name)[:6]):
        counts = Counter([*keys, *taken])
        pairs = zip(keys, branches, strict=True)
        keys = [f"{slug(b.name)}-{suffix(b)}" if counts[key] > 1 else key for key, b in pairs]
    counts = Counter(keys)  # one that still names two things names neither
    pairs = zip(keys, branches, strict=True)
    return {key: each.content for key, each in pairs if each.content and counts[key] == 1}


def slug(name: str) -> str:
    """What can be typed in LaTeX, Quarto and Typst alike. Pandoc drops a key that ends in `_`."""
    return re.sub(r"[^\w-]+", "_", unicodedata.normalize("NFC", name)).strip("_") or "x"


def flat(tree: Tree, above: str = "") -> Iterator[tuple[str, str]]:
    for key, each in tree.items():
        if isinstance(each, str):
            yield above + key, one_line(each)
        else:
            yield from flat(each, f"{above}{key}.")
