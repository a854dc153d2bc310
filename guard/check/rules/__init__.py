"""Is the study still what was locked? A pure function of what was read.

Tags     Locks are annotated, numbered from 1 with no gap, and never moved or deleted.
Order    No experiment had results, pilots aside, before the tag that introduced it.
Plans    A locked file is the same at later tags and HEAD, in the index and in the working tree.
Pins     Data and code are as pinned, or as a logged deviation left them.
Ledger   Every file of events is whole, and none that was ever here has gone.
Results  Every measurement, result and report is as it was written.
Drafts   What is not locked yet is valid, and the plan's prose is current.

What git itself has left out or rewritten neither passes nor accuses.
"""

from collections.abc import Sequence

from ..evidence import Evidence
from .checkout import checkout_findings, shallow_finding
from .finding import NOTE, Finding
from .ledger import ledger_findings
from .pins import pin_findings
from .plans import draft_findings, plan_findings, prose_findings
from .results import result_findings
from .tags import order_findings, tag_findings


def judge(evidence: Evidence, *, writing: bool = False) -> list[Finding]:
    """A command that is `writing` first brings in the whole record, and is judged by all of it."""
    if evidence.shallow:
        return [shallow_finding(evidence)]
    findings = list(tag_findings(evidence))
    if exit_code(findings):
        # With no sound lock to compare with, anything more would be a guess.
        return findings
    findings += [*order_findings(evidence), *plan_findings(evidence)]
    findings += pin_findings(evidence, whole_record=writing)
    findings += checkout_findings(evidence, writing=writing)
    return [*findings, *ledger_findings(evidence), *result_findings(evidence)]


def judge_all(evidence: Evidence) -> list[Finding]:
    """Also what no run depends on."""
    findings = judge(evidence)
    if evidence.shallow or any(f.code and f.topic in ("tag", "plan") for f in findings):
        return findings
    return [*findings, *draft_findings(evidence), *prose_findings(evidence)]


def exit_code(findings: Sequence[Finding]) -> int:
    return min((finding.code for finding in findings if finding.code), default=NOTE)
