"""What every kind of experiment registers, and what it must tell the rest of the program."""

from collections.abc import Hashable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import Field

from ..base import Location, Model, Problem, Scalar
from ..spelling import nearest
from ..stored import brief, without
from .data import Data

Factors = Mapping[str, Scalar]
CellEntry = dict[str, Scalar | list[Scalar]]


class ShrinkStep(Model):
    """One step of the registered order in which a grid that is too slow gets smaller."""

    name: str = Field(description="What the step gives up, in a few words.")
    drop: str | None = Field(None, description="A condition on factors; cells that meet it go.")
    set: dict[str, Scalar] = Field({}, description="Paths of the plan and their new values.")


class Need(Model):
    """A cell of an earlier stage: the best by an estimate, or the one with the same factors."""

    question: str | None = Field(None, description="The question whose strata are compared.")
    highest: str | None = Field(None, description="Its estimate whose highest value wins.")
    lowest: str | None = Field(None, description="Its estimate whose lowest value wins.")
    experiment: str | None = Field(
        None, description="In their place: the experiment whose cell has the same shared factors."
    )

    @property
    def estimate(self) -> str:
        return self.highest or self.lowest or ""


class Experiment(Model):
    # What general code needs to know of a kind, so that it never asks for the kind's name.
    rows_are_data: ClassVar[bool] = False  # its rows are a data file's, and are never stored
    rows_vary: ClassVar[bool] = False  # a cell may give any number of rows
    sees_constants: ClassVar[bool] = False  # its cells are handed all constants of the plan
    # Limits and the like: they decide whether a cell completes, never what it measures.
    idle_keys: ClassVar[tuple[str, ...]] = ("like", "workers", "memory", "shrink")
    plots: ClassVar[tuple[str, ...]] = ("comparisons",)  # of `report/plots`
    fixed_rules: ClassVar[tuple[str, ...]] = ()  # what has no key, for the plan as prose

    if TYPE_CHECKING:
        kind: Any  # each kind declares its own

    like: str | None = Field(None, description="Another experiment whose keys this one inherits.")
    workers: int | None = Field(
        None, ge=1, description="How many tasks run at once. Unset: one per core."
    )
    memory: str | None = Field(
        None,
        pattern=r"^\d+(\.\d+)? ?[KMGT]i?B$",
        description="Cap on a task's resident memory, such as `1.5 GiB`. Past it the cell fails.",
    )
    shrink: list[ShrinkStep] = Field(
        [], description="The steps that `prereg deviate --shrink` applies, in order."
    )

    def data_names(self) -> list[str]:
        """The entries of `data` that it reads."""
        return []

    def code_paths(self) -> list[str]:
        """The study's own files and folders that it runs."""
        return []

    def constant_names(self) -> set[str]:
        """The constants that its keys name."""
        return set()

    def libraries(self) -> list[str]:
        """The installed distributions whose version can change a measurement."""
        return []

    def own_environment(self) -> str | None:
        """Where its cells find their libraries, if not beside prereg."""
        return None

    def earlier(self) -> Mapping[str, Need]:
        """What its cells take from earlier stages, by name."""
        return {}

    def taken(self, need: str) -> set[str]:
        """The factors that it takes of a needed cell, and "" for that cell's artifacts."""
        return set()

    def variable_names(self) -> list[str]:
        """The environment variables that it sets for its cells."""
        return []

    def kept_files(self) -> list[str]:
        """The artifacts that each cell leaves."""
        return []

    def written(self) -> Iterator[tuple[Location, str]]:
        """The paths that a cell writes in its own folder, and where the plan names them."""
        yield from ()

    def allowed_retries(self) -> int:
        """How often a cell that was killed runs again without being asked to."""
        return 0

    def allowed_difference(self, measure: str) -> float:
        """How far a measure may lie from its record when the cell is repeated."""
        return 0

    def sentences(self) -> Iterator[str]:
        """What its keys commit the study to, where their names do not say it."""
        yield from ()

    def grid(self) -> list[CellEntry]:
        """Entries that each expand to the product of their lists; together, all the cells."""
        return [{}]

    def columns(self, level: str) -> frozenset[str] | None:
        """The factor and measure columns of its rows, or None where only the data can tell."""
        return None

    def row_labels(self) -> list[str]:
        """The columns that can name the rows of one cell."""
        return []

    def sizes(self) -> list[int]:
        """How many rows a cell is registered to give: one number, the two ends, or nothing."""
        return []

    def wrong_size(self, count: int) -> str | None:
        if not (sizes := self.sizes()) or sizes[0] <= count <= sizes[-1]:
            return None
        return f"has {count:,} rows, and `rows` registers {' to '.join(f'{n:,}' for n in sizes)}"

    def levels(self) -> list[str]:
        """What a question's `rows` may name. The first is the default."""
        return ["rows"]

    def settings(self, data: Mapping[str, Data], factors: Factors) -> dict[str, Any]:
        """All that the plan says of one cell and that can change its measurement, but its factors.

        A cell runs again only when this changes, so it leaves out the other cells.
        """
        entries = {
            n: without(brief(data[n], "data"), Data.idle_keys) for n in self.data_of(factors)
        }
        return without(brief(self, "experiments"), ["cells", *self.idle_keys]) | {"data": entries}

    def settings_key(self, factors: Factors) -> Hashable:
        """Equal for cells with equal settings."""
        return ()

    def limits(self) -> dict[str, float | None]:
        return {"time": None, "memory": self.memory_bytes()}

    def data_of(self, factors: Factors) -> list[str]:
        """The entries of `data` that one cell reads."""
        return self.data_names()

    def data_by_factor(self) -> dict[str, set[str]]:
        """For each factor that chooses among entries of `data`, those entries."""
        return {}

    def problems(self, data: Mapping[str, Data], constants: Factors) -> Iterator[Problem]:
        """What the types alone cannot catch. Locations are relative to the experiment."""
        for name in (name for name in self.data_names() if name not in data):
            yield Problem(
                ("data",), f"There is no entry {name!r} under `data`.{nearest(name, data)}"
            )

    def memory_bytes(self) -> int | None:
        if self.memory is None:
            return None
        number = self.memory.rstrip("KMGTiB ")
        unit = self.memory[len(number) :].strip()
        return int(float(number) * (1024 if "i" in unit else 1000) ** ("KMGT".index(unit[0]) + 1))
