"""Check a value against its type, and say in plain words what is wrong and where."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from ..base import Location, Scalar
from ..kinds import KINDS
from ..plan.data import Data
from ..plan.questions import Question, Rule
from ..plan.samples import STEP_NAMES, SamplePlan
from ..plan.scenarios import Scenario
from ..spelling import closest, nearest
from .invalid import InvalidEntry, InvalidValue
from .messages import EXPECTED, mismatch, objection, unknown_key
from .paths import put
from .tree import InvalidPlan, Mistake, Node

ENTRY_TYPES: dict[str, Any] = {
    "about": list[str] | str,
    "constants": Scalar,
    "data": Data,
    "samples": SamplePlan,
    "rules": Rule,
    "questions": Question,
    "scenarios": Scenario,
    "locks": list[str],
}
# Settings of an interval or a test on which no other check depends.
INERT = ("level", "replicates", "seed", "digits", "exact", "alternative")


class Error(NamedTuple):
    """An error of pydantic's, with the steps of its location that are still to be followed."""

    steps: Location
    details: Any


@cache
def adapter(model: Any) -> TypeAdapter:
    return TypeAdapter(model)


@cache
def json_schema(model: Any) -> dict[str, Any]:
    return adapter(model).json_schema()


def validated(model: Any, node: Node, location: Location = ()) -> Any:
    try:
        return adapter(model).validate_python(node.value, strict=True)
    except ValidationError as failure:
        errors = [Error(details["loc"], details) for details in failure.errors()]
        schema = json_schema(model)
        mistakes = Explainer(schema.get("$defs", {})).explain(errors, node, [schema], location)
        raise InvalidPlan(mistakes) from None


def validated_entry(section: str, name: str, node: Node) -> Any:
    model = model_of(node, (section, name)) if section == "experiments" else ENTRY_TYPES[section]
    if section == "samples" and (unnamed := list(step_mistakes(node, (section, name, "steps")))):
        raise InvalidPlan(unnamed)
    return validated(model, node, (section, name))


def step_mistakes(sample: Node, at: Location) -> Iterator[Mistake]:
    """Which keys a step may have follows from the one that names it."""
    steps = sample.child("steps")
    for number, step in enumerate(steps.items if steps else ()):
        if len(named := [key for key in step.mapping if key in STEP_NAMES]) != 1:
            hints = (nearest(key, STEP_NAMES) for key in step.mapping if key != "reason")
            hint = " Make a step of each." if named else next(filter(None, hints), "")
            message = f"A step has exactly one of the keys {', '.join(STEP_NAMES)}.{hint}"
            yield Mistake(step.start, message, (*at, number))


def as_meant(entry: Node, mistakes: list[Mistake]) -> Node:
    """With misspelt keys mended, so that the rest of the entry is checked in the same pass."""
    for mistake in sorted(mistakes, key=lambda mistake: -len(mistake.location)):
        inside = mistake.location[2:]
        if mistake.respelling and (node := entry.at(inside)):
            typed, meant = mistake.respelling
            keys = {meant if key == typed else key: value for key, value in node.mapping.items()}
            entry = put(entry, inside, node.holding(keys)) if inside else node.holding(keys)
    return entry


def partly_typed(question: Node) -> Any:
    """A question with placeholders for its wrongly typed keys. An unknown key might be any."""
    fields = {field.alias or name: name for name, field in Question.model_fields.items()}
    if not question.mapping or question.mapping.keys() - fields.keys():
        return InvalidEntry()
    values = {fields[key]: typed_value(question, key, fields[key]) for key in question.mapping}
    if (parts := question.child("parts")) and parts.mapping:
        values["parts"] = {name: partly_typed(part) for name, part in parts.mapping.items()}
    return Question.model_construct(None, **values)


def typed_value(question: Node, key: str, field: str) -> Any:
    alone = question.holding({key: question.mapping[key]})
    try:
        return getattr(validated(Question, alone), field)
    except InvalidPlan as invalid:
        for *above, last in (mistake.location for mistake in invalid.mistakes if mistake.location):
            if above and above[-1] in ("interval", "test") and last in INERT:
                alone = put(alone, (*above, last), None)
    with suppress(InvalidPlan):
        return getattr(validated(Question, alone), field)
    return InvalidValue()


def model_of(experiment: Node, location: Location) -> Any:
    kind = experiment.child("kind")
    if kind and isinstance(kind.content, str) and kind.content in KINDS:
        return KINDS[kind.content]
    kinds = ", ".join(KINDS)
    if kind:
        message = f"{kind.value!r} is not one of {kinds}.{nearest(str(kind.value), KINDS)}"
        raise InvalidPlan([Mistake(kind.place, message, (*location, "kind"))])
    for key, node in experiment.mapping.items():
        if closest(key, ["kind", "like"]):
            raise InvalidPlan([Mistake(node.start, unknown_key(key, ["kind", "like"]), location)])
    message = f"An experiment needs `kind` ({kinds}), or `like`."
    raise InvalidPlan([Mistake(experiment.start, message, location)])


class Explainer(NamedTuple):
    """Follows errors down the written value and its JSON Schema together."""

    definitions: dict[str, Any]

    def explain(
        self, errors: list[Error], node: Node, schemas: list[dict], location: Location
    ) -> Iterator[Mistake]:
        forms = [form for schema in schemas for form in self.forms(schema)]
        keys = list(dict.fromkeys(key for form in forms for key in form.get("properties", ())))
        here, inside, members = sort_errors(errors, node)
        for step, group in inside.items():
            below = [schema for form in forms if (schema := schema_below(form, step))]
            yield from self.explain(group, node.child(step) or node, below, (*location, step))
        if members:
            label, group = likeliest(members)
            named = [form for form in forms if is_called(form, label)]
            yield from self.explain(group, node, named or forms, location)
        yield from mistakes_here(here, node, keys, forms, location)

    def forms(self, schema: dict) -> list[dict]:
        if "$ref" in schema:
            return self.forms(self.definitions[schema["$ref"].rpartition("/")[2]])
        members = schema.get("anyOf") or schema.get("oneOf")
        return [form for member in members for form in self.forms(member)] if members else [schema]


def sort_errors(errors: list[Error], node: Node) -> tuple[list[Error], dict, dict]:
    """The errors about the node itself, about each child, and about each member of a union."""
    here, inside, members = [], defaultdict(list), defaultdict(list)
    for steps, details in errors:
        names_key = details["type"] in ("missing", "extra_forbidden")
        if len(steps) == names_key or steps == ("[key]",):
            here.append(Error(steps, details))
        else:
            group = inside if node.child(steps[0]) else members
            group[steps[0]].append(Error(steps[1:], details))
    return here, inside, members


def likeliest(members: dict[Any, list[Error]]) -> tuple[Any, list[Error]]:
    """The member of a union that the writer meant. If it fits none, all that it might be."""
    fitting = [
        (label, errors)
        for label, errors in members.items()
        if any(steps or details["type"] not in EXPECTED for steps, details in errors)
    ]
    if fitting:
        return min(fitting, key=lambda member: len(member[1]))
    return None, [error for errors in members.values() for error in errors]


def is_called(form: dict, label: Any) -> bool:
    """Pydantic labels a union's member by its class, or by its tag."""
    fields = form.get("properties", {}).values()
    tags = [[field.get("const"), *field.get("enum", ())] for field in fields]
    return label is not None and any(label in names for names in [[form.get("title")], *tags])


def schema_below(form: dict, step: str | int) -> dict | None:
    if isinstance(step, int):
        return form.get("items")
    below = form.get("properties", {}).get(step, form.get("additionalProperties"))
    return below if isinstance(below, dict) else None


def mistakes_here(
    errors: list[Error], node: Node, keys: list[str], forms: list[dict], location: Location
) -> Iterator[Mistake]:
    unused = [key for key in keys if key not in node.mapping]
    meant = {closest(key, unused) for key in node.mapping if key not in keys}
    if wrong_type := [details for _, details in errors if details["type"] in EXPECTED]:
        yield Mistake(node.place, mismatch(wrong_type, node.value, forms), location)
    for steps, details in errors:
        if details["type"] == "extra_forbidden":
            key = str(steps[0])
            match = closest(key, unused)
            message = unknown_key(key, [match] if match else keys, node.child(key))
            place = (node.child(key) or node).start
            yield Mistake(place, message, location, (key, match) if match else None)
        elif details["type"] == "missing":
            if steps[0] not in meant:
                yield Mistake(node.start, missing_key(str(steps[0]), forms), location)
        elif details["type"] not in EXPECTED:
            yield objection(details, node, location)


def missing_key(key: str, forms: list[dict]) -> str:
    fields = (form["properties"][key] for form in forms if key in form.get("properties", ()))
    return f"The key `{key}` is missing. {next(fields, {}).get('description', '')}".strip()
