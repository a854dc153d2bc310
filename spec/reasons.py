"""Why a number, a verdict or a cell is missing, kept as fields until someone reads it.

Code asks a reason for its `code`, and never reads its words. Whatever comes from the data or from
the study's own code is a `Private` field. The public wording is made without those fields, and is
never cut out of the full one.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import Literal

Source = Literal["data", "program"]
Code = Literal[
    # Of a number or a verdict.
    "undefined",  # the data are all there, and give no such number
    "unavailable",  # the data lack something that has no code of its own
    "missing_cell",
    "short_cell",
    "short_sample",  # of the plan before an amendment
    "missing_value",
    "blank_summary",  # the plan would leave rows out for one
    "missing_stratum",
    "unequal_arms",
    "no_fit",
    "gate_shut",
    "undefined_condition",
    "needs_own_code",
    "own_code_failed",
    "bad_input",
    "withheld",
    # Of a cell.
    "failed",
    "bad_output",
    "time_limit",
    "memory_limit",
    "killed",  # by SIGKILL or SIGTERM, for no limit of the plan
    "interrupted",
    "waiting",  # for an earlier stage
]


@dataclass(frozen=True)
class Private:
    """Words that quote the data, or what the study's own code said."""

    source: Source
    text: str
    instead: str = ""  # what stands in their place where they may not be shown

    def __str__(self) -> str:
        return self.instead


class Reason:
    """A code, and a template whose fields are public values, `Private` words or other reasons.

    The template is a literal: whatever varies goes into a field.
    """

    def __init__(self, code: Code, template: str, /, **fields: object) -> None:
        self.code: Code = code
        self.template = template
        self.fields = fields

    def in_full(self) -> str:
        """Word it for whoever holds the data."""
        return self._worded(("data", "program"))

    def public(self, *, private_data: bool) -> str:
        """Word it for the record, which never quotes a program."""
        return self._worded(() if private_data else ("data",))

    def __str__(self) -> str:
        """Leave out all that is private, so that a reason put into an f-string cannot leak."""
        return self.public(private_data=True)

    def __repr__(self) -> str:
        return f"Reason({self.code!r}, {str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reason) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.code, self.template, *self.fields.values()))

    def _worded(self, shown: Collection[Source]) -> str:
        values = {}
        for name, value in self.fields.items():
            if isinstance(value, Reason):
                values[name] = value._worded(shown)
            elif isinstance(value, Private):
                values[name] = value.text if value.source in shown else value.instead
            else:
                values[name] = value
        return self.template.format_map(values)

    def is_due_to(self, code: Code) -> bool:
        """Tell whether this reason, or any that it wraps, has the code."""
        wrapped = [value for value in self.fields.values() if isinstance(value, Reason)]
        return self.code == code or any(cause.is_due_to(code) for cause in wrapped)

    def with_texts(self, edit: Callable[[str], str]) -> "Reason":
        """Edit the text of each field. What is private stays so."""
        fields = dict(self.fields)
        for name, value in self.fields.items():
            if isinstance(value, Reason):
                fields[name] = value.with_texts(edit)
            elif isinstance(value, Private):
                fields[name] = replace(value, text=edit(value.text))
            elif isinstance(value, str):
                fields[name] = edit(value)
        return Reason(self.code, self.template, **fields)


class Explained(Exception):
    """An exception that carries a reason. One given as text must hold nothing private."""

    code: Code  # of a reason that is given as text

    def __init__(self, reason: Reason | str) -> None:
        super().__init__(reason)
        self.reason = reason if isinstance(reason, Reason) else stated(self.code, reason)


def stated(code: Code, text: str) -> Reason:
    """Make a reason of words that hold nothing private."""
    return Reason(code, "{text}", text=text)


def prefixed(text: str, cause: Reason) -> Reason:
    """Put a public sentence before a reason, which keeps its code and its private fields."""
    return Reason(cause.code, "{text} {cause}", text=text, cause=cause)


def quoting(code: Code, text: str, said: object) -> Reason:
    """Make a reason of public words, and after a colon what the study's own code said or wrote."""
    quote = Private("program", f": {said}" if str(said) else "")
    return Reason(code, "{text}{quote}", text=text, quote=quote)


def first_of(example: str) -> Private:
    """Name the first row, unit or stratum that a reason is about."""
    return Private("data", f" (first: {example})" if example else "")


def joined(reasons: Iterable[Reason]) -> Reason | None:
    """Make one reason of several, with the code of the first. Each is said once."""
    distinct = list({reason.in_full(): reason for reason in reasons}.values())
    if len(distinct) < 2:
        return distinct[0] if distinct else None
    fields = {f"reason{number}": reason for number, reason in enumerate(distinct)}
    template = " ".join("{" + name + "}" for name in fields)
    return Reason(distinct[0].code, template, **fields)
