"""What earlier releases said only in words is read into fields."""

import json

import pytest
from prereg.guard.ledger.chain import line_id, parse_line
from prereg.guard.ledger.migration import upgrade_result

FAILED = {"type": "failed", "time": "", "tag": None, "tag_id": None, "arm": "registered"}
FAILED |= {"experiment": "E", "factors": {}, "definition": "0"}


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        ({"reason": "timed out after 3 s"}, "time_limit"),
        ({"reason": "cap-limited: resident memory reached 120 MiB"}, "memory_limit"),
        ({"reason": "the program was ended by signal 9 (Killed)"}, "killed"),
        ({"reason": "the program exited with code 143"}, "killed"),
        ({"reason": "the program exited with code 1"}, "failed"),
        ({"reason": "timed out.py defines no 'f'.", "cause": "failed"}, "failed"),
    ],
)
def test_a_failure_gets_its_cause_and_keeps_its_id(stored, cause):
    line = json.dumps(FAILED | stored).encode()
    event, _ = parse_line(line, 1)
    assert (event.cause, event.reason, event.id) == (cause, stored["reason"], line_id(line))


def test_a_result_gets_the_fields_that_its_words_stood_for():
    withheld = {"reason": "It would show a single row of private data."}
    stored = {
        "standing": "posthoc",
        "because": ["a: registered b, now c", "constants.k: registered 1, now 2", "x differs."],
        "missing": [{"reason": "It waits for E a=1."}, {"reason": "It has not been run."}],
        "strata": [],
        "parts": {"p": {"strata": [{"estimates": {"m": withheld}}]}},
    }
    result = json.loads(upgrade_result(json.dumps(stored).encode()))
    assert result["posthoc_changes"] == [{"path": "constants.k", "registered": "1", "used": "2"}]
    assert [note["waits"] for note in result["missing"]] == [True, False]
    assert result["parts"]["p"]["strata"][0]["estimates"]["m"]["reason_code"] == "withheld"
