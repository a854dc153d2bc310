"""Samples: the rows of an experiment after exclusions, scoring and reshaping."""

import ast
from collections.abc import Iterator, Mapping
from typing import Annotated, ClassVar, Literal, get_args

from pydantic import Field

from ..base import Location, Model, Scalar
from ..expressions.syntax import parse
from ..methods.entry import listed

Written = Iterator[tuple[Location, str]]  # texts of a step, each with its place in the step


class SampleStep(Model):
    action: ClassVar[str]  # the key that names the step

    reason: str | None = Field(None, description="Why, as the flow of the report states it.")

    @property
    def excludes(self) -> bool:
        """Whether it can leave rows out."""
        return self.action in ("keep", "first", "function", "size")

    def expressions(self) -> Written:
        yield from ()

    def trees(self) -> dict[Location, ast.expr]:
        """Give its expressions parsed, by their places in the step."""
        return {location: parse(text) for location, text in self.expressions()}

    def listed(self) -> Written:
        """The columns that it names outside expressions."""
        yield from ()

    def made(self) -> list[str]:
        """The columns that it adds or replaces."""
        return []

    def left(self, columns: list[str]) -> list[str]:
        """Of the columns before it, those that it hands on."""
        return columns

    def words(self) -> str:
        raise NotImplementedError


class KeepStep(SampleStep):
    action = "keep"

    keep: str = Field(description="A condition on rows. Summaries are spread over their rows.")

    def expressions(self) -> Written:
        yield ("keep",), self.keep

    @property
    def condition(self) -> ast.expr:
        return parse(self.keep)

    def words(self) -> str:
        return f"Keep the rows where {self.keep}"


class FirstStep(SampleStep):
    action = "first"

    first: int = Field(ge=1, description="How many rows to keep.")
    by: list[str] = Field([], description="The columns to order by. Ties stay in the file's order.")
    per: list[str] = Field([], description="Columns whose groups each keep that many.")

    def listed(self) -> Written:
        yield from (*_each("by", self.by), *_each("per", self.per))

    def words(self) -> str:
        rows = "row" if self.first == 1 else f"{self.first:,} rows"
        groups = f" of each {_joined(self.per)}" if self.per else ""
        return f"Keep the first {rows}{groups}, in the order of {_joined(self.by) or 'the data'}"


class RecodeStep(SampleStep):
    action = "recode"

    recode: list[str] = Field(min_length=1, description="The columns whose labels are replaced.")
    values: dict[str, Scalar | None] = Field(
        min_length=1, description="Every label with its value. On either side, null is a blank."
    )

    def listed(self) -> Written:
        return _each("recode", self.recode)

    def made(self) -> list[str]:
        return self.recode

    def words(self) -> str:
        pairs = (f"{old} as {'blank' if new is None else new}" for old, new in self.values.items())
        return f"Recode {_joined(self.recode)}: {'; '.join(pairs)}"


class AddStep(SampleStep):
    action = "add"

    add: dict[str, str] = Field(min_length=1, description="New columns, and their expressions.")

    def expressions(self) -> Written:
        return ((("add", name), text) for name, text in self.add.items())

    def made(self) -> list[str]:
        return list(self.add)

    def new_columns(self) -> dict[str, ast.expr]:
        return {name: parse(text) for name, text in self.add.items()}

    def words(self) -> str:
        return f"Work out {_equations(self.add)}"


class SummariseStep(SampleStep):
    action = "summarise"

    summarise: dict[str, str] = Field(
        min_length=1, description="The columns of each group's row, and their expressions."
    )
    by: list[str] = Field([], description="The columns that make the groups.")

    def expressions(self) -> Written:
        return ((("summarise", name), text) for name, text in self.summarise.items())

    def listed(self) -> Written:
        return _each("by", self.by)

    def made(self) -> list[str]:
        return list(self.summarise)

    def new_columns(self) -> dict[str, ast.expr]:
        return {name: parse(text) for name, text in self.summarise.items()}

    def left(self, columns: list[str]) -> list[str]:
        return self.by

    def words(self) -> str:
        groups = f"for each {_joined(self.by)}" if self.by else "of all"
        return f"Make one row {groups}, with {_equations(self.summarise)}"


class StackStep(SampleStep):
    action = "stack"

    stack: list[str] = Field(min_length=1, description="The columns that become rows.")
    into: list[str] = Field(
        min_length=2, max_length=2, description="The new columns: for their names, and values."
    )

    def listed(self) -> Written:
        return _each("stack", self.stack)

    def made(self) -> list[str]:
        return self.into

    def left(self, columns: list[str]) -> list[str]:
        return [name for name in columns if name not in self.stack]

    def words(self) -> str:
        names, values = self.into
        return f"Stack {_joined(self.stack)}, with their names in {names} and values in {values}"


class SpreadStep(SampleStep):
    action = "spread"

    spread: str | Annotated[list[str], Field(min_length=1)] = Field(
        description="The column whose values go side by side. A list gives `COLUMN_LABEL`."
    )
    across: str = Field(description="The column whose labels name the new columns.")
    by: list[str] = Field([], description="The columns that make a row, and are handed on.")

    @property
    def columns(self) -> list[str]:
        return listed(self.spread)

    def listed(self) -> Written:
        yield from ((("spread",), name) for name in self.columns)
        yield ("across",), self.across
        yield from _each("by", self.by)

    def name_for(self, column: str, label: str) -> str:
        """Name a new column. An expression could not write one that starts with a digit."""
        is_bare = isinstance(self.spread, str) and label[:1].isalpha()
        return label if is_bare else f"{column}_{label}"

    def words(self) -> str:
        rows = f"for each {_joined(self.by)}" if self.by else "of all"
        return f"Make one row {rows}, with a column of {_joined(self.columns)} per {self.across}"


class JoinStep(SampleStep):
    action = "join"

    join: str = Field(description="The sample or experiment whose columns are added.")
    by: (
        Annotated[list[str], Field(min_length=1)] | Annotated[dict[str, str], Field(min_length=1)]
    ) = Field(description="The columns to match on, or a mapping from their names here to its.")
    unmatched: Literal["drop", "keep", "error"] | None = Field(
        None, description="What becomes of a row without a match. Unset: `error`."
    )
    duplicates: Literal["first", "last"] | None = Field(
        None, description="Which of several matches counts, in their order. Unset: an error."
    )

    @property
    def excludes(self) -> bool:
        return self.unmatched == "drop"

    @property
    def pairs(self) -> dict[str, str]:
        """Map each key of these rows to that of the joined ones."""
        return self.by if isinstance(self.by, dict) else {name: name for name in self.by}

    def listed(self) -> Written:
        return ((("by",), name) for name in self.pairs)

    def words(self) -> str:
        pairs = sorted(self.pairs.items())
        keys = [ours if ours == its else f"{ours} (its {its})" for ours, its in pairs]
        clauses = [f"Add the columns of {self.join}, matched on {_joined(keys)}"]
        if self.duplicates:
            clauses.append(f"of several matches take the {self.duplicates}")
        if self.unmatched in ("drop", "keep"):
            clauses.append(f"{self.unmatched} the rows without a match")
        return "; ".join(clauses)


class FunctionStep(SampleStep):
    action = "function"

    function: str = Field(
        description="`file.py:function` or `file.R:function`, from a data frame to another."
    )

    def words(self) -> str:
        return f"Pass the rows through {self.function}"


class SizeStep(SampleStep):
    """The last step of a sample with a `size`. A plan does not write it among its steps."""

    action = "size"

    size: int = Field(description="How many people to keep.")
    order: list[str] = Field(description="The columns that say who came first.")
    person: list[str] = Field(description="The columns that tell people apart. None: rows do.")

    def listed(self) -> Written:
        yield from _each("order", self.order)
        yield from ((("size",), name) for name in self.person)

    def words(self) -> str:
        counted = f"{self.size:,} {'people' if self.person else 'rows'}"
        return f"Keep the first {counted}, in the order of {_joined(self.order) or 'the data'}"


WrittenStep = (
    KeepStep
    | FirstStep
    | RecodeStep
    | AddStep
    | SummariseStep
    | StackStep
    | SpreadStep
    | JoinStep
    | FunctionStep
)
AnyStep = WrittenStep | SizeStep
STEP_NAMES = [step.action for step in get_args(WrittenStep)]


MAX_INTERIMS = 50


class Interims(Model):
    at: list[int] = Field(
        min_length=1,
        max_length=MAX_INTERIMS,
        description="The sizes at which to analyse, below `size`.",
    )
    stop: str = Field(description="When to stop there, such as `H1.gain.verdict == 'shown'`.")
    spending: Literal["obrien_fleming", "pocock"] | None = Field(
        None, description="How `alpha` is spread over the analyses, after Lan and DeMets."
    )


class SamplePlan(Model):
    experiment: str | list[str] | None = Field(
        None, description="The experiment to start from. A list adds the column `experiment`."
    )
    sample: str | None = Field(None, description="Another sample to start from.")
    rows: str | None = Field(None, description="Which of the experiment's rows, such as `slots`.")
    units: list[str] = Field(
        [], description="The columns that name a participant, for the flow to count them."
    )
    steps: list[WrittenStep] = Field([], description="What is done to the rows, in order.")
    size: int | None = Field(
        None,
        ge=1,
        description="How many people to collect. After its steps, the sample is the first so many.",
    )
    order: list[str] = Field([], description="The columns that say who came first, for `size`.")
    interims: Interims | None = Field(None, description="Analyses before `size` is reached.")

    @property
    def experiments(self) -> list[str]:
        return listed(self.experiment)

    @property
    def joined(self) -> list[str]:
        """Name the samples and experiments that its own steps join."""
        return [step.join for step in self.steps if isinstance(step, JoinStep)]

    @property
    def parents(self) -> list[str]:
        return [*listed(self.sample), *self.joined]


def chain_of(samples: Mapping[str, SamplePlan], name: str | None) -> dict[str, SamplePlan]:
    """Give a sample and those that it starts from, the first first, as far as the chain is sound.

    These are the samples that its rows pass through. For all that it rests on: `samples_behind`.
    """
    chain: dict[str, SamplePlan] = {}
    while name is not None and name in samples and name not in chain:
        chain[name] = samples[name]
        name = chain[name].sample
    return dict(reversed(chain.items()))


def samples_behind(samples: Mapping[str, SamplePlan], name: str | None) -> dict[str, SamplePlan]:
    """Give a sample and all that it starts from or joins, each after its own parents."""
    found: dict[str, SamplePlan] = {}
    entered = set()
    pending = listed(name)
    while pending:
        last = pending[-1]
        if last in samples and last not in entered:
            entered.add(last)
            pending += [each for each in reversed(samples[last].parents) if each not in entered]
        elif pending.pop() in samples:
            found.setdefault(last, samples[last])
    return found


def starts_behind(samples: Mapping[str, SamplePlan], name: str | None) -> list[SamplePlan]:
    """List what names the experiments behind a sample. A joined experiment gets a bare sample."""
    behind = samples_behind(samples, name).values()
    joined = [each for sample in behind for each in sample.joined if each not in samples]
    bare = [SamplePlan.model_validate({"experiment": each}) for each in joined]
    return [*(sample for sample in behind if sample.experiments), *bare]


def _each(key: str, names: list[str]) -> Written:
    return (((key, index), name) for index, name in enumerate(names))


def _joined(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _equations(columns: Mapping[str, str]) -> str:
    return "; ".join(f"{name} = {text}" for name, text in columns.items())
