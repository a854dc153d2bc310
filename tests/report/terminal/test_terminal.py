"""Results and progress as a terminal, a pipe and an old console get them."""

import io
import re
import sys

import pytest
from prereg.report.terminal import progress as progress_module
from prereg.report.terminal.progress import progress
from prereg.report.terminal.result import show_result
from prereg.report.wording.summary import opening
from prereg.spec.plan.plan import Plan, Version
from prereg.spec.plan.questions import Question
from prereg.spec.results.analysis import Analysis, Estimate, Excluded, Flagged, Ruling, Stratum
from prereg.spec.results.result import CellNote, Deviation, Original, Result

CONTRAST = Estimate(
    value=-0.000012345,
    low=-0.00098765,
    high=0.00098765,
    p=1.52326e-14,
    p_adjusted=0.04999996,
    verdict="not_informative_identical_schedule",
)


class Tty(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def narrow_colour_terminal(monkeypatch):
    for name in ("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TERM", "xterm-256color")


def stratum(**fields):
    return Stratum(**{"by": {"data": "d"}, "n": 5, "estimates": {"C-D1": CONTRAST}} | fields)


def result(**fields):
    usual = {"question": "Q", "hypothesis": "H", "tag": "prereg-v1", "standing": "registered"}
    return Result(**usual | {"strata": [stratum()]} | fields)


def plan_of(result):
    question = Question(parts={name: Question() for name in result.parts})
    version = Version(version=1, title="T", known_at_lock="Nothing.")
    return Plan(versions=[version], questions={"Q": question})


def printed(result, stream=None):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdout", stream := stream or io.StringIO())
        show_result(result, plan_of(result))
    stream.seek(0)
    return stream.read()


def test_a_run_prints_the_verdict_its_consequence_and_what_was_left_out(stability):
    for words in ("0.7497", "Verdict: FAIL", "Publish rank bands", "Excluded 16", "registered"):
        assert words in stability.ran.out
    assert "\x1b" not in stability.ran.text
    assert "resample: 1 of 1" in stability.ran.err


def test_at_80_columns_nothing_is_cut_and_nothing_small_reads_as_zero():
    text = printed(result(strata=[stratum(estimates={"gain_per_100_labels": CONTRAST})]))
    assert max(map(len, text.splitlines())) <= 80
    whole = {"-1.2e-05", "[-0.00099,", "0.00099]", "1.5e-14", "0.04999996", CONTRAST.verdict}
    assert whole <= {*text.split()}


def test_a_value_is_not_rounded_onto_its_threshold():
    ruling = Ruling(rule="gate", case=1, given={"rho": 0.849999, "gate": 0.85})
    failed = stratum(estimates={"rho": Estimate(value=0.849999)}, verdict="FAIL", ruling=ruling)
    assert "0.849999" in printed(result(strata=[failed]))


def test_users_text_is_neither_markup_nor_control_codes_nor_a_line_of_its_own():
    hypothesis = "[bold]a[/x] :smile: \x1b[2J\u202e\nStanding: fine"
    text = printed(result(hypothesis=hypothesis, strata=[stratum(by={"[estimate]": "\x07"})]))
    assert text.startswith("Q: [bold]a[/x] :smile: \\x1b[2J\\u202e Standing: fine\n")
    assert "[estimate]=\\x07" in text


def test_colour_needs_a_terminal_and_obeys_no_color(monkeypatch):
    colour = re.compile(r"\x1b\[(\d+;)*3\d")
    assert colour.search(printed(result(), Tty()))
    assert "\x1b" not in printed(result())
    monkeypatch.setenv("NO_COLOR", "1")
    assert not colour.search(printed(result(), Tty()))


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_console_that_is_not_utf8_gets_escapes(encoding):
    console = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    assert "Q: \\u0394 > 0" in printed(result(hypothesis="\u0394 > 0"), console)


def test_a_part_with_dozens_of_strata_takes_a_few_lines_and_keeps_its_verdicts():
    grid = Analysis(strata=[stratum(by={"cell": cell}) for cell in range(64)])
    _, part = printed(result(parts={"grid": grid})).split("Part grid")
    part, _ = part.split("Verdict in Q:")
    assert len(part.splitlines()) < 8
    assert f"64 {CONTRAST.verdict}" in part


def test_everything_off_the_plan_is_shown():
    missing = stratum(
        estimates={"gain": Estimate(verdict="not_computed", reason="Seed 3 is missing.")},
        excluded=[Excluded(unit={}, reason="age >= 18", values={}, count=1200)],
        flagged=[Flagged(flag="leak", unit={"seed": 1}, values={"aut": 0.99})],
    )
    before = stratum(estimates={"gain": Estimate(verdict="refuted")})
    text = printed(
        result(
            strata=[missing],
            standing="amended_after_results",
            because=["prereg-v2 changed the margin."],
            missing=[CellNote(experiment="E", factors={"seed": 3}, state="failed", reason="Hung.")],
            deviations=[Deviation(kind="deviation", what="train.py changed", reason="A typo")],
            disclosures=["The tag was made by hand."],
            original=Original(tag="prereg-v1", strata=[before]),
        )
    )
    assert re.search("data=d: gain +refuted +not_computed", text)
    for words in [
        "(n = 5) amended_after_results",
        "prereg-v2 changed the margin.",
        "gain: Seed 3 is missing.",
        "Excluded 1,200 rows. Required: age >= 18",
        "Flag leak",
        "E seed=3: failed. Hung.",
        "train.py changed (A typo)",
        "The tag was made by hand.",
    ]:
        assert words in text


def test_piped_progress_is_a_plain_line_now_and_then_with_the_time_left(monkeypatch, capsys):
    seconds = iter(range(10_000))
    monkeypatch.setattr(progress_module, "monotonic", lambda: next(seconds))
    with progress(3600, "E2") as advance:
        for _ in range(3600):
            advance()
    out, err = capsys.readouterr()
    first, *others, last = err.splitlines()
    assert (out, first) == ("", "E2: 10 of 3,600, about 0:59:50 left")
    assert len(others) < 60
    assert last == "E2: 3,600 of 3,600 in 1:00:00"


def test_a_terminal_gets_a_bar_and_stdout_is_left_alone(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stderr", terminal := Tty())
    with progress(2, "[/E2]") as advance:
        advance()
        print("{}")
    assert re.search(r"\[/E2\].*1/2.*left", terminal.getvalue())
    assert capsys.readouterr().out == "{}\n"


def test_primary_estimates_figures_and_flags_stand_with_the_verdicts(capsys):
    ruling = Ruling(rule="r", case=1, given={}, figures={"half_width": 0.0271})
    main = Estimate(value=0.01, verdict="unclear", ruling=ruling, primary=True, flags=["high"])
    rows = [Flagged(flag="high", unit={}, values={}, count=3)]
    own = stratum(estimates={"gain": main, "other": Estimate(verdict="clear")}, flagged=rows)
    part = Analysis(strata=[stratum(flagged=[Flagged(flag="low", unit={}, values={})])])
    whole = result(strata=[own], parts={"rest": part})
    facts = [(fact.name, fact.text) for fact in opening(whole, plan_of(whole), None).facts][1:6]
    assert facts == [
        ("Verdict", "unclear"),
        ("With", "half width 0.0271"),
        ("Primary", "gain = 0.01 high"),
        ("Flagged and kept", "high, 3 times"),
        ("Flagged and kept", "low, 1 time in the part rest"),
    ]
    show_result(whole, plan_of(whole))
    said = " ".join(capsys.readouterr().out.split())
    assert "gain 0.01 unclear half width 0.0271 high" in said
    assert "Flagged and kept: low, 1 time in the part rest" in said


def test_the_output_ends_on_the_verdicts_and_the_standing():
    strata = [stratum(by={"data": n}, estimates={"gain": Estimate(verdict="up")}) for n in "ab"]
    whole = result(strata=strata, parts={"rest": Analysis(strata=[stratum()])}, disclosures=["X."])
    assert printed(whole).strip().splitlines()[-4:] == [
        "Verdicts in Q: 2 up",
        "  data=a: gain up",
        "  data=b: gain up",
        "Standing: registered under prereg-v1 (1 disclosure above)",
    ]
