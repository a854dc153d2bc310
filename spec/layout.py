"""The names of a study's files and tags. Paths are POSIX, from the study's folder."""

import re

PLANS = "prereg"
DECISIONS = "prereg/decisions"
RESULTS = "results"
LEDGER = "results/ledger"
PRIVATE = "results/private.local"  # git ignores it; no experiment or question can have this name
PROSE = ("docs/PREREG.md", "docs/prereg/")
VERDICT_FILES = ("result.json", "report.html", "report.md")
# What a manuscript reads. They span all results, so their event names no folder.
PAPER, PAPER_NAMES = "", ("numbers.tex", "numbers.yml", "deviations.md", "deviations.tex")
PAPER_FILES = tuple(f"{RESULTS}/{name}" for name in PAPER_NAMES)

WITHDRAWN = "refs/tags/withdrawn/"
TAG = re.compile(r"prereg-v([1-9]\d*)")
PLAN_FILE = re.compile(r"prereg/v([1-9]\d*)\.yaml")
RECORD_FILE = re.compile(r"prereg/v([1-9]\d*)\.lock")
DECISION_FILE = re.compile(r"prereg/decisions/([^/.][^/]*)\.yaml")
LEDGER_FILE = re.compile(r"results/ledger/[^/.][^/]*\.jsonl")

# The arm of a run: what the plan says, a pilot, a blind review, or `posthoc/<label>`.
REGISTERED = "registered"
PILOT = "pilot"
BLIND = "blind"


def tag_name(version: int) -> str:
    return f"prereg-v{version}"


def plan_file(version: int) -> str:
    return f"{PLANS}/v{version}.yaml"


def record_file(version: int) -> str:
    return f"{PLANS}/v{version}.lock"


def page_of(source: str) -> str:
    """Name the page that `prereg render` writes for a version of the plan or a decision record."""
    first_page, folder = PROSE
    version = version_in(PLAN_FILE, source)
    if version is None:
        return folder + source.removeprefix(f"{PLANS}/").removesuffix(".yaml") + ".md"
    return first_page if version == 1 else f"{folder}addendum-v{version}.md"


def withdrawn_ref(tag: str, tag_id: str) -> str:
    return f"{WITHDRAWN}{tag}-{tag_id[:12]}"


def version_in(pattern: re.Pattern[str], name: str) -> int | None:
    match = pattern.fullmatch(name)
    return int(match[1]) if match else None


def results_folder(arm: str, name: str) -> str:
    """Where an experiment's measurements or a question's result go."""
    return f"{RESULTS}/{name}" if arm == REGISTERED else f"{RESULTS}/{arm}/{name}"


def arm_name(standing: str, label: str | None) -> str:
    return {"pilot": PILOT, "blind": BLIND, "posthoc": f"posthoc/{label}"}.get(standing, REGISTERED)


def in_private(path: str) -> str:
    """Where the detail of something under results/ is kept."""
    return PRIVATE + path.removeprefix(RESULTS)
