"""Which of a question's tables its verdict publishes."""

from ..spec.expressions.uses import rules_of
from ..spec.model.plan import Plan
from ..spec.model.questions import Question
from ..spec.results.analysis import Analysis, Record, Ruling, Stratum


def published(plan: Plan, question: Question, analysis: Analysis, stratum: Stratum) -> list[str]:
    """A table that a case names waits for that case; any other is always published."""
    waiting = {case.publish for use in rules_of(question) for case in plan.rules[use.name].cases}
    rulings: list[Ruling | None] = [analysis.ruling, stratum.ruling]
    rulings += [estimate.ruling for estimate in stratum.estimates.values()]
    released = {ruling.publish for ruling in rulings if ruling}
    return [name for name in stratum.tables if name in released or name not in waiting]


def only_published(plan: Plan, question: Question, analysis: Analysis) -> Analysis:
    """The analysis without the tables that must not be shown."""
    strata = [
        stratum.model_copy(
            update={
                "tables": {
                    n: stratum.tables[n] for n in published(plan, question, analysis, stratum)
                }
            }
        )
        for stratum in analysis.strata
    ]
    return analysis.model_copy(update={"strata": strata})


def records_of(analysis: Analysis) -> dict[str, list[Record]]:
    """Each table over all strata."""
    tables: dict[str, list[Record]] = {}
    for stratum in analysis.strata:
        for name, records in stratum.tables.items():
            tables.setdefault(name, []).extend(stratum.by | record for record in records)
    return tables
