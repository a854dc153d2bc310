"""From the bytes of a study's files to the plan in force, or to every mistake in them."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from .addenda import decisions
from .addenda.fold import Draft, Folding
from .checks.entries import entry_mistakes
from .checks.filenames import name_mistakes, outside_study
from .layout import plan_file
from .loading.document import parsed
from .loading.files import (
    check_format,
    decision_files,
    header,
    respelt,
    top_mistakes,
    version_files,
)
from .loading.inherit import inheritance_mistakes
from .loading.invalid import InvalidEntry, InvalidRead
from .loading.tree import InvalidPlan, Mistake, Node, PlanMistake, Position
from .loading.validate import ENTRY_TYPES, as_meant, partly_typed, validated, validated_entry
from .plan.about import About
from .plan.plan import SECTIONS, Plan, Version
from .plan.questions import DEFAULT_ALPHA, Alpha
from .spelling import nearest

MAX_ENTRIES = 1000


def load_plan(files: Mapping[str, bytes], overrides: Mapping[str, Any] | None = None) -> Plan:
    """`files` are named from the study's folder. `overrides` map dotted paths to values.

    A post-hoc arm may break the `fixes` of a decision record, so overrides switch that check off.
    """
    mistakes: list[Mistake] = []
    records = read_records(files, mistakes)
    versions, folding = fold_versions(read_versions(files, mistakes), mistakes)
    for path, value in (overrides or {}).items():
        folding.override(path, value)
    mistakes += folding.mistakes
    draft = folding.draft
    plan = Plan.model_construct(
        None,
        versions=versions,
        about=typed_about(draft, mistakes),
        alpha=typed_alpha(draft, mistakes),
        meanings=folding.meanings_by_path(),
        locks=typed_locks(draft, mistakes),
        decisions={name: record.decision for name, record in records.items()},
        **{section: typed_entries(draft, section, mistakes) for section in SECTIONS},
    )
    follow_samples(plan)
    mistakes += name_mistakes(draft)
    if not overrides:
        mistakes += decisions.broken_fixes(records, folding)
    mistakes += entry_mistakes(plan, draft, others_found=bool(mistakes))
    if mistakes:
        raise InvalidPlan(mistakes)
    return plan


def follow_samples(plan: Plan) -> None:
    questions = list(plan.questions.values())
    for question in questions:
        with suppress(InvalidRead):
            question.follow(plan.samples)
        with suppress(InvalidRead):
            for model in question.models.values():
                model.follow(question.vary)
        with suppress(InvalidRead):
            questions += question.parts.values()


@contextmanager
def located(files: Mapping[str, bytes]) -> Iterator[None]:
    """Says where in these files a PlanMistake stands."""
    try:
        yield
    except PlanMistake as mistake:
        section, name, *within = mistake.location
        node = fold_versions(read_versions(files, []), [])[1].draft.entry(str(section), str(name))
        place = node.place_of(tuple(within))
        raise InvalidPlan([Mistake(place, mistake.message, mistake.location)]) from None


@contextmanager
def gathering(mistakes: list[Mistake]) -> Iterator[None]:
    try:
        yield
    except InvalidPlan as invalid:
        mistakes += invalid.mistakes


def read_records(files: Mapping[str, bytes], mistakes: list[Mistake]) -> decisions.DecisionRecords:
    records, paths = {}, decision_files(files)
    for name, path in paths.items():
        with gathering(mistakes):
            document = parsed(path, files[path])
            mistakes += document.mistakes
            records[name] = decisions.read_record(document.root)
            mistakes += decisions.record_mistakes(name, records[name])
    if len(records) == len(paths):  # an unreadable record would seem to be missing
        mistakes += decisions.succession_mistakes(records)
    return records


def read_versions(files: Mapping[str, bytes], mistakes: list[Mistake]) -> list[Node]:
    """Every version's tree. One that is unreadable stops it: the rest would lack its names."""
    paths, roots = version_files(files), []
    gap = next(number for number in range(1, len(paths) + 2) if number not in paths)
    if gap <= max(paths, default=1):
        advice = "Versions are numbered from 1, with no gap." if paths else "Run `prereg init`."
        raise InvalidPlan([Mistake(Position(plan_file(gap)), f"There is no such file. {advice}")])
    for path in paths.values():
        with gathering(mistakes):
            document = parsed(path, files[path])
            check_format(document.root)
            mistakes += document.mistakes
            roots.append(document.root)
    if len(roots) < len(paths):
        raise InvalidPlan(mistakes)
    return roots


def fold_versions(roots: list[Node], mistakes: list[Mistake]) -> tuple[list[Version], Folding]:
    versions, folding = [], Folding()
    for number, root in enumerate(roots, 1):
        mistakes += top_mistakes(number, root)
        folding.fold(number, respelt(root))
        versions.append(Version.model_construct(version=number, title="", known_at_lock=""))
        with gathering(mistakes):
            versions[-1] = header(respelt(root))
        mistakes += limit_mistakes(versions[-1], respelt(root), folding.draft.entries("questions"))
    return versions, folding


def limit_mistakes(version: Version, root: Node, questions: Collection[str]) -> Iterator[Mistake]:
    """Refuse a known limit that names an unknown question, since no report would list it."""
    for number, limit in enumerate(version.known_limits):
        if isinstance(limit, str):
            continue
        for index, name in enumerate(limit.questions):
            if name not in questions:
                location = ("known_limits", number, "questions", index)
                message = f"There is no question '{name}'.{nearest(name, questions)}"
                yield Mistake(root.place_of(location), message, location)


def typed_entries(draft: Draft, section: str, mistakes: list[Mistake]) -> dict[str, Any]:
    entries = draft.entries(section)
    if len(entries) > MAX_ENTRIES:
        message = f"There are {len(entries):,} entries, and the limit is {MAX_ENTRIES:,}."
        raise InvalidPlan([Mistake([*entries.values()][MAX_ENTRIES].start, message, (section,))])
    typed: dict[str, Any] = dict.fromkeys(entries, InvalidEntry())
    for name in entries:
        mistakes += (broken := inheritance_mistakes(section, name, entries))
        # Without its parent, an entry would seem to lack every key that it inherits.
        if not broken or section == "questions":
            entry = typed_entry(section, name, draft.entry(section, name), mistakes)
            typed[name] = typed[name] if broken else entry
    return typed


def typed_entry(section: str, name: str, node: Node, mistakes: list[Mistake]) -> Any:
    try:
        return validated_entry(section, name, node)
    except InvalidPlan as invalid:
        mistakes += invalid.mistakes
        mended = as_meant(node, invalid.mistakes)
    # The key that was meant is a guess, so what is wrong with its value is not reported.
    with suppress(InvalidPlan):
        return validated_entry(section, name, mended)
    return partly_typed(mended) if section == "questions" else InvalidEntry()


def typed_about(draft: Draft, mistakes: list[Mistake]) -> About:
    with gathering(mistakes):
        if draft.entries("about"):
            return validated(About, draft.root.mapping["about"], ("about",))
    return About.model_construct()


def typed_alpha(draft: Draft, mistakes: list[Mistake]) -> float:
    with gathering(mistakes):
        return validated(Alpha, draft.root.mapping["alpha"], ("alpha",))
    return DEFAULT_ALPHA


def typed_locks(draft: Draft, mistakes: list[Mistake]) -> list[str]:
    node, paths = draft.root.mapping["locks"], []
    with gathering(mistakes):
        paths = list(dict.fromkeys(validated(ENTRY_TYPES["locks"], node, ("locks",))))
    mistakes += outside_study(paths, node, ("locks",))
    return paths
