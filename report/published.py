"""Which of a question's tables its verdict publishes."""

from ..spec.compiled.uses import rules_of
from ..spec.plan.plan import Plan
from ..spec.plan.questions import Question
from ..spec.results.analysis import Analysis, Record


def only_published(plan: Plan, question: Question, analysis: Analysis) -> Analysis:
    """Without the tables that a rule's case names under `publish`, unless that case held."""
    waiting = {case.publish for use in rules_of(question) for case in plan.rules[use.name].cases}
    strata = []
    for stratum in analysis.strata:
        judged = [analysis, stratum, *stratum.estimates.values()]
        withheld = waiting - {each.ruling.publish for each in judged if each.ruling}
        tables = {name: rows for name, rows in stratum.tables.items() if name not in withheld}
        strata.append(stratum.model_copy(update={"tables": tables}))
    return analysis.model_copy(update={"strata": strata})


def records_of(analysis: Analysis) -> dict[str, list[Record]]:
    """Each table over all strata."""
    tables: dict[str, list[Record]] = {}
    for stratum in analysis.strata:
        for name, records in stratum.tables.items():
            tables.setdefault(name, []).extend(stratum.by | record for record in records)
    return tables
