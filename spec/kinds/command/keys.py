"""The keys of a `command` experiment, and what they tell the rest of the program."""

from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from typing import Annotated, Literal

from pydantic import Field

from ...base import Location, Scalar
from ...methods.entry import listed
from ...plan.cells import expand
from ...plan.dialect import DETECTED, Dialect
from ...plan.experiment import CellEntry, Experiment, Factors, Need
from .placeholders import fields_in, filled

Distance = Annotated[float, Field(ge=0)]


class CommandKeys(Experiment):
    rows_vary = sees_constants = True
    idle_keys = (*Experiment.idle_keys, "timeout", "packages", "rows", "retries", "tolerance")

    kind: Literal["command"] = Field(description="The kind of experiment.")
    command: list[Scalar] = Field(
        min_length=1,
        description="The program and its arguments; no shell reads them. `{name}` is the value of "
        "a factor or constant, and `{{name}}` is the text `{name}`.",
    )
    code: list[str] = Field(
        [], description="The files and folders to pin. The program sees no others of the study."
    )
    data: str | list[str] = Field(
        [], description="The entries of `data` that the program reads. A name may hold `{factor}`."
    )
    environment: str | None = Field(
        None,
        min_length=1,
        description="The folder of a virtual or conda environment, which leads `PATH` in place of "
        "prereg's: from the study's folder, `~` or a `$VARIABLE`. Its packages are recorded.",
    )
    variables: dict[str, Scalar] = Field(
        {}, description="Environment variables for the program, with placeholders."
    )
    needs: dict[str, Need] = Field(
        {},
        description="Cells of earlier stages. `{name}` is then that cell's folder of artifacts, "
        "and `{name.k}` its factor k.",
    )
    output: str | None = Field(
        None,
        description="The JSON file or table that the program writes, in place of `PREREG_OUTPUT`. "
        "What the plan does not name is ignored; `eval.loss` reaches into JSON.",
    )
    dialect: Dialect = Field(
        DETECTED, description="How a table under `output` is spelled, where it is unclear."
    )
    artifacts: list[str] = Field(
        [],
        description="Files, folders or patterns that the program writes and that are kept, out of "
        "git. Their digests go on record.",
    )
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
    retries: int | None = Field(
        None, ge=0, description="Further attempts after a kill or a timeout, each on record."
    )
    tolerance: Distance | dict[str, Distance] | None = Field(
        None,
        description="The absolute difference that `verify --rerun` allows in each measure, or by "
        "measure.",
    )
    packages: list[str] = Field(
        [], description="Python distributions that the program uses; their versions are recorded."
    )

    def data_names(self) -> list[str]:
        return self.all_data

    @cached_property
    def all_data(self) -> list[str]:
        varying = {name for text in self.listed_data() for name in fields_in(text)}
        entries = ({k: v for k, v in entry.items() if k in varying} for entry in self.cells)
        cells = (factors for entry in entries for factors in expand(entry))
        return list(dict.fromkeys(name for factors in cells for name in self.data_of(factors)))

    def listed_data(self) -> list[str]:
        return listed(self.data)

    def data_of(self, factors: Factors) -> list[str]:
        return [filled(name, factors) for name in self.listed_data()]

    def data_by_factor(self) -> dict[str, set[str]]:
        chosen = set(self.all_data) - set(self.listed_data())
        return {name: chosen for text in self.listed_data() for name in fields_in(text)}

    def settings_key(self, factors: Factors) -> Hashable:
        return tuple(self.data_of(factors))

    def code_paths(self) -> list[str]:
        return self.code

    def libraries(self) -> list[str]:
        return [] if self.environment else self.packages

    def own_environment(self) -> str | None:
        return self.environment

    def earlier(self) -> Mapping[str, Need]:
        return self.needs

    def taken(self, need: str) -> set[str]:
        fields = (name.partition(".") for name in self.fields())
        return {factor for head, _, factor in fields if head == need}

    def variable_names(self) -> list[str]:
        return list(self.variables)

    def kept_files(self) -> list[str]:
        return self.artifacts

    def allowed_retries(self) -> int:
        return self.retries or 0

    def allowed_difference(self, measure: str) -> float:
        given = self.tolerance if measure in self.measures else None
        return (given.get(measure) if isinstance(given, dict) else given) or 0

    def grid(self) -> list[CellEntry]:
        return self.cells

    def columns(self, level: str) -> frozenset[str]:
        return frozenset([*self.factors(), *self.measures, *self.labels])

    def row_labels(self) -> list[str]:
        return self.labels

    def sizes(self) -> list[int]:
        return listed(self.rows)

    def limits(self) -> dict[str, float | None]:
        return super().limits() | {"time": self.timeout}

    def factors(self) -> set[str]:
        return {name for entry in self.cells for name in entry}

    def constant_names(self) -> set[str]:
        return self.fields()

    def fields(self) -> set[str]:
        return {name for _, text in self.templates() for name in fields_in(text, self.needs)}

    def templates(self) -> Iterator[tuple[Location, Scalar]]:
        """All that may hold factors, constants and needs."""
        yield from ((("command", index), text) for index, text in enumerate(self.command))
        yield from ((("variables", name), text) for name, text in self.variables.items())
        yield from self.written()

    def written(self) -> Iterator[tuple[Location, str]]:
        yield from [(("output",), self.output)] if self.output is not None else []
        yield from ((("artifacts", index), text) for index, text in enumerate(self.artifacts))

    def fill(self, text: Scalar, values: Factors) -> str:
        return filled(text, values, self.needs)

    def arguments(self, values: Factors) -> list[str]:
        """The command line of a cell with these factors and constants."""
        return [self.fill(argument, values) for argument in self.command]
