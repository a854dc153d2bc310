"""A reason's public wording is made without its private fields, however it is wrapped."""

import pickle

from prereg.report.redaction import reworded
from prereg.spec.compiled.deciding import Unavailable
from prereg.spec.reasons import Reason, first_of, joined, prefixed, quoting, stated
from prereg.spec.results.analysis import Estimate

HOLE = Reason("missing_value", "{column} is missing{first}.", column="y", first=first_of("id={7})"))
CRASH = quoting("own_code_failed", "ValueError", "token: {x}")


def test_a_wrapped_reason_keeps_its_code_and_what_is_private():
    reason = prefixed("The gate '{g}' cannot be evaluated.", joined([HOLE, HOLE, CRASH]))
    start = "The gate '{g}' cannot be evaluated. y is missing"
    assert reason.in_full() == start + " (first: id={7})). ValueError: token: {x}"
    assert reason.public(private_data=False) == start + " (first: id={7})). ValueError"
    assert reason.public(private_data=True) == start + ". ValueError"
    assert reason.code == "missing_value" and reason.is_due_to("own_code_failed")


def test_a_reason_that_is_put_into_text_leaves_its_private_fields_behind():
    error = pickle.loads(pickle.dumps(Unavailable(HOLE)))
    assert error.reason == HOLE
    assert stated("no_fit", f"No fit. {error}").in_full() == "No fit. y is missing."


def test_text_of_unknown_origin_is_not_published_for_private_data():
    estimate = Estimate(reason="Patient 7 has no value.")
    assert "Patient" not in reworded(estimate, private=True).reason
    assert reworded(estimate, private=False) == estimate
