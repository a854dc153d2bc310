"""`result.json`: a question's analysis, and how far it can be trusted.

It holds no date and no event id, so that two clones that measured the same write the same bytes.
"""

from typing import Any, Literal

from pydantic import Field

from ..base import Model, Scalar
from ..release import FIRST_RELEASE
from .analysis import Analysis, Record

Standing = Literal[
    "registered",
    "amended_while_blind",
    "deviated",
    "seen_before_lock",
    "amended_after_results",
    "blind",
    "posthoc",
    "pilot",
]
Departure = Literal["deviation", "shrink", "invalidation", "libraries", "data", "limit", "stage"]


class Deviation(Model):
    kind: Departure = Field(
        description="A logged deviation, a shrink step, cells run again, mixed library versions, "
        "late data that changed, a limit raised after a kill, or a stage run on other inputs."
    )
    what: str = Field(description="What departed from the plan.")
    reason: str = Field(description="The reason that was logged.")


class CellNote(Model):
    experiment: str = Field(description="The cell's experiment.")
    factors: dict[str, Scalar] = Field(description="The cell's factors.")
    state: str = Field(description="Such as `failed`, `planned`, `retried`, or a flag's name.")
    reason: str = Field(description="What happened to it.")
    waits: bool = Field(default=False, description="Whether it waits for an earlier stage.")


class Amendment(Model):
    tag: str = Field(description="The lock that made the change.")
    path: str = Field(description="What it changed.")
    old: Any = Field(description="The value before.")
    new: Any = Field(description="The value after.")
    reason: str = Field(description="The reason that the addendum gives.")


class PosthocChange(Model):
    path: str = Field(description="What a post-hoc arm changed of the plan.")
    registered: str = Field(description="The locked value, as it is shown.")
    used: str = Field(description="The arm's value, as it is shown.")


class EarlierResult(Model):
    tag: str | None = Field(description="The lock in force when it was written.")
    standing: str = Field(description="Its standing.")
    verdicts: dict[str, str] = Field(description="Its verdicts, by what they are about.")


class Correction(Model):
    what: str = Field(description="A number, a verdict or the standing.")
    earlier: Scalar | None = Field(description="Its value under the earlier release.")
    now: Scalar | None = Field(description="Its value from the same record, under the later one.")
    earlier_release: str = Field(description="The release that had computed it.")
    release: str = Field(description="The release that corrected it.")


AS_PLANNED = " arrived after the lock, as planned."


class OwnStanding(Model):
    standing: Standing = Field(description="Whether the part ran as locked, and if not, how.")
    tag: str = Field(description="The last tag that changed the part.")
    because: list[str] = Field([], description="Why its standing is not `registered`.")


class Original(Analysis):
    """The question as it stood before it was amended."""

    tag: str = Field(description="The tag whose plan gives this analysis.")


class Superseded(Analysis):
    """The outcome of a later stage, before what it takes from an earlier one had changed."""

    chosen: dict[str, Record] = Field(description="The picks that it ran with.")


class Result(Analysis):
    sparse = (*Analysis.sparse, "arrived")

    format: Literal[1] = Field(1, description="The version of this format.")
    release: str = Field(FIRST_RELEASE, description="The version of prereg that computed it.")
    question: str = Field(description="The question's name.")
    hypothesis: str | None = Field(description="The registered hypothesis.")
    tag: str | None = Field(description="The last tag that changed the question.")
    standing: Standing = Field(description="Whether it ran as locked, and if not, how.")
    label: str | None = Field(None, description="The name of the post-hoc arm.")
    private: bool = Field(False, description="Whether it leaves out single rows of private data.")
    uncommitted: bool = Field(
        default=False, description="Whether it leaves out single rows, as git lacked its data."
    )
    because: list[str] = Field([], description="Why the standing is not `registered`.")
    part_standings: dict[str, OwnStanding] = Field(
        default={}, description="The parts whose standing or tag is not the question's."
    )
    disclosures: list[str] = Field([], description="What else a reviewer should know.")
    arrived: list[str] = Field(default=[], description="Data that came after the lock, as planned.")
    deviations: list[Deviation] = Field([], description="The deviations that apply.")
    missing: list[CellNote] = Field([], description="Planned cells that have no measurement.")
    noted: list[CellNote] = Field([], description="Measured cells that were flagged or retried.")
    chosen: dict[str, Record] = Field({}, description="The stratum that each need picked.")
    superseded: list[Superseded] = Field([], description="The outcomes of stale later stages.")
    original: Original | None = Field(None, description="The verdicts before an amendment.")

    changes: list[Amendment] = Field([], description="What addenda changed of this question.")
    posthoc_changes: list[PosthocChange] = Field(
        default=[], description="How a post-hoc arm's plan differs. `because` words them too."
    )
    earlier: list[EarlierResult] = Field([], description="The results that this one replaced.")
    corrections: list[Correction] = Field([], description="What a later release got otherwise.")

    def for_part(self, name: str) -> "Result":
        """Give the result with the standing that holds for one of its parts."""
        return self.model_copy(update=dict(self.part_standings.get(name, {})))

    @property
    def caveats(self) -> list[str]:
        """List its disclosures but for that of the best case, which pages word apart."""
        return [line for line in self.disclosures if not line.endswith(AS_PLANNED)]

    @property
    def hides_rows(self) -> bool:
        return self.private or self.uncommitted
