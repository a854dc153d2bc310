"""The plan in force: version 1 with every addendum folded in and every `like` resolved."""

from typing import Any, Literal

from pydantic import Field, SerializeAsAny

from ..base import Model, Scalar
from .about import About
from .data import Data
from .experiment import Experiment
from .questions import DEFAULT_ALPHA, Alpha, Question, Rule
from .samples import SamplePlan
from .scenarios import Scenario

SECTIONS = ("constants", "data", "experiments", "samples", "rules", "questions", "scenarios")
FOLDED = ("about", *SECTIONS)  # an addendum adds keys to these


def meaning_path(*owner: str | int) -> str:
    """Name the meaning of a constant or an estimate, as `changes` does."""
    return ".".join(map(str, [*owner, "meaning"]))


class Constant(Model):
    """A constant with its meaning. One without is written as its value alone."""

    value: Scalar = Field(description="The constant's value.")
    meaning: str | None = Field(
        None, description="What it stands for, in words. Changing it costs no standing."
    )


class Change(Model):
    path: str = Field(description="The dotted path of a registered value, or `pins.<path>`.")
    from_: Any = Field(alias="from", description="The value in force; null if there is none.")
    to: Any = Field(description="The new value; null removes the key.")
    reason: str = Field(min_length=1, description="Why it changes.")


class KnownLimit(Model):
    """A limit that concerns only some questions."""

    limit: str = Field(description="The limit, in words.")
    questions: list[str] = Field(
        min_length=1, description="The questions whose reports list it, as do those that read them."
    )


class Version(Model):
    """What one file says about itself."""

    version: int = Field(ge=1, description="1 for the registration, N for `prereg/vN.yaml`.")
    title: str = Field(description="The title of the study or of the addendum.")
    known_at_lock: str = Field(description="What you had already seen when you locked this file.")
    known_limits: list[str | KnownLimit] = Field(
        [], description="Limits of the design that this version adds. Text concerns every question."
    )
    changes: list[Change] = Field([], description="Registered values that this addendum alters.")

    def limits_in_words(self) -> list[str]:
        """Word each known limit, with the questions that it names in front."""
        return [
            each if isinstance(each, str) else f"{', '.join(each.questions)}: {each.limit}"
            for each in self.known_limits
        ]


class Decision(Model):
    id: str = Field(description="The record's name, as in its file name: `ADR-0001`.")
    title: str = Field(description="The decision in one line.")
    status: Literal["proposed", "accepted", "rejected"] = Field(
        description="Only an accepted record is locked, and binds."
    )
    version: int | None = Field(
        None, ge=1, description="The version that locks it. Unset: the next one."
    )
    date: str = Field(description="The day of the decision.")
    deciders: list[str] = Field([], description="Who decided, each with any role in brackets.")
    phase: int | str | None = Field(None, description="The phase of the project.")
    supersedes: list[str] = Field([], description="Earlier records that then no longer bind.")
    context: str = Field(description="What made a decision necessary.")
    options: dict[str, str] = Field(description="The options that were weighed, by name.")
    choice: str = Field(description="The name of the chosen option.")
    consequences: list[str] = Field([], description="What follows from the choice.")
    evidence: list[str] = Field([], description="What supports the choice: tests, code, results.")
    references: list[str] = Field([], description="Documents and literature that it draws on.")
    fixes: dict[str, Any] = Field({}, description="Paths and the values that they must have.")
    incomparable: list[str] = Field(
        [], description="Experiments that may share no estimate, table or plot."
    )


class Plan(Model):
    versions: list[Version] = Field(description="The registration and its addenda, in order.")
    about: About = Field(About.model_construct(), description="The plan's prose.")
    alpha: Alpha = Field(
        default=DEFAULT_ALPHA,
        description="The significance level, for rules to read and warnings to go by. Unset: 0.05.",
    )
    constants: dict[str, Scalar] = Field({}, description="Named values for expressions and cells.")
    data: dict[str, Data] = Field({}, description="Data sets by name.")
    experiments: dict[str, SerializeAsAny[Experiment]] = Field(
        {}, description="Experiments by name."
    )
    samples: dict[str, SamplePlan] = Field({}, description="Prepared rows, by name.")
    rules: dict[str, Rule] = Field({}, description="Decision rules by name.")
    questions: dict[str, Question] = Field({}, description="Questions by name.")
    scenarios: dict[str, Scenario] = Field({}, description="Made-up rows to simulate on, by name.")
    locks: list[str] = Field([], description="Further files to put under the lock.")
    decisions: dict[str, Decision] = Field({}, description="Decision records by id.")
    meanings: dict[str, str] = Field({}, description="Each `meaning` of the plan, by its path.")

    @property
    def title(self) -> str:
        return self.versions[0].title

    @property
    def version(self) -> int:
        return len(self.versions)

    def meaning_of_constant(self, name: str) -> str | None:
        return self.meanings.get(meaning_path("constants", name))

    def meaning_of_estimate(
        self, question: str, estimate: str, part: str | None = None
    ) -> str | None:
        """Give an estimate's meaning. One that a part takes from its question keeps its meaning."""
        inherited = self.meanings.get(meaning_path("questions", question, "estimates", estimate))
        if part is None:
            return inherited
        path = meaning_path("questions", question, "parts", part, "estimates", estimate)
        if path in self.meanings or inherited is None:
            return self.meanings.get(path)
        whole = self.questions[question]
        if part not in whole.parts or estimate not in whole.parts[part].estimates:
            return None
        is_same = whole.parts[part].expression_of(estimate) == whole.expression_of(estimate)
        return inherited if is_same else None
