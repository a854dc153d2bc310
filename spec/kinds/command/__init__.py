"""The `command` experiment: the researcher's own program, once per cell."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Literal

from pydantic import Field

from ...model.base import Problem, Scalar
from ...model.data import Data, is_range
from ...model.experiment import CellEntry, Experiment, Factors
from ...spelling import nearest

# Only a name in braces is special, so that JSON or awk in an argument needs no escapes.
FIELD = re.compile(r"\{(?P<literal>\{[^\W\d][\w-]*\})\}|\{(?P<name>[^\W\d][\w-]*)\}")
FORMATTED = re.compile(r"\{([\w-]+)[:!][^\s{}]+\}")


class CommandExperiment(Experiment):
    rows_vary = sees_constants = True
    idle_keys = (*Experiment.idle_keys, "timeout", "packages", "rows")

    kind: Literal["command"] = Field(description="The kind of experiment.")
    command: list[Scalar] = Field(
        min_length=1,
        description="The program and its arguments; no shell reads them. `{name}` is the value of "
        "a factor or constant, and `{{name}}` is the text `{name}`.",
    )
    code: list[str] = Field(
        [], description="The files and folders to pin. The program sees no others of the study."
    )
    data: str | list[str] = Field([], description="The entries of `data` that the program reads.")
    measures: list[str] = Field(
        min_length=1, description="The numbers (or true/false) in each row that the program writes."
    )
    labels: list[str] = Field(
        [], description="The text values in each row that the program writes, such as an item's id."
    )
    rows: int | list[int] | None = Field(
        None,
        description="How many rows a cell writes, or `[lowest, highest]`. Within such a range, a "
        "cell may lack items that another has.",
    )
    cells: list[CellEntry] = Field(
        [{}], min_length=1, description="Factors and their values; each entry is a full grid."
    )
    timeout: float | None = Field(
        None, gt=0, description="Seconds after which the program is killed and its cell fails."
    )
    packages: list[str] = Field(
        [], description="Python distributions that the program uses; their versions are recorded."
    )

    def data_names(self) -> list[str]:
        return [self.data] if isinstance(self.data, str) else self.data

    def code_paths(self) -> list[str]:
        return self.code

    def libraries(self) -> list[str]:
        return self.packages

    def grid(self) -> list[CellEntry]:
        return self.cells

    def columns(self, level: str) -> frozenset[str]:
        return frozenset([*self.factors(), *self.measures, *self.labels])

    def row_labels(self) -> list[str]:
        return self.labels

    def sizes(self) -> list[int]:
        return [self.rows] if isinstance(self.rows, int) else self.rows or []

    def limits(self) -> dict[str, float | None]:
        return super().limits() | {"time": self.timeout}

    def factors(self) -> set[str]:
        return {name for entry in self.cells for name in entry}

    def constant_names(self) -> set[str]:
        return {name for argument in self.command for name in fields_in(argument)}

    def arguments(self, values: Factors) -> list[str]:
        """The command line of a cell with these factors and constants."""

        def fill(match: re.Match[str]) -> str:
            return match["literal"] or as_argument(values[match["name"]])

        return [FIELD.sub(fill, as_argument(argument)) for argument in self.command]

    def problems(self, data: Mapping[str, Data], constants: Factors) -> Iterator[Problem]:
        for index, name in enumerate(self.data_names()):
            if name not in data:
                where = ("data",) if isinstance(self.data, str) else ("data", index)
                yield Problem(where, f"There is no data entry '{name}'.{nearest(name, data)}")
        if self.rows is not None and not is_range(self.sizes()):
            yield Problem(("rows",), "Give a number of rows, or `[lowest, highest]`, from 1 up.")
        yield from self.cell_problems(constants)
        yield from self.column_problems()
        for index, argument in enumerate(self.command):
            for message in self.argument_problems(constants, as_argument(argument)):
                yield Problem(("command", index), message)

    def cell_problems(self, constants: Factors) -> Iterator[Problem]:
        for index, entry in enumerate(self.cells):
            for name, values in entry.items():
                where = ("cells", index, name)
                if values == []:
                    yield Problem(where, f"'{name}' has no values, so this entry has no cells.")
                if name in constants:
                    yield Problem(where, f"'{name}' is a constant too. Rename one of them.")

    def column_problems(self) -> Iterator[Problem]:
        taken = self.factors()
        for key, names in (("measures", self.measures), ("labels", self.labels)):
            for index, name in enumerate(names):
                if name in taken:
                    yield Problem((key, index), f"'{name}' is already a factor, measure or label.")
                taken.add(name)

    def argument_problems(self, constants: Factors, argument: str) -> Iterator[str]:
        known = sorted({*self.factors(), *constants})
        if "\0" in argument:
            yield "An argument cannot hold a NUL character."
        for match in FORMATTED.finditer(argument):
            if match[1] in known:
                yield f"{match[0]}: a placeholder takes no format. Write {{{match[1]}}}."
        for name in fields_in(argument):
            if name not in known:
                advice = nearest(name, known) or f" For the text itself, write {{{{{name}}}}}."
                yield f"{{{name}}} names no factor or constant.{advice}"
            elif name not in constants and any(name not in entry for entry in self.cells):
                yield f"{{{name}}} has no value in some cells. Give it one in every entry of cells."


def fields_in(argument: Scalar) -> list[str]:
    return [match["name"] for match in FIELD.finditer(as_argument(argument)) if match["name"]]


def as_argument(value: Scalar) -> str:
    return value if isinstance(value, str) else json.dumps(value)
