from prereg.spec.methods.intervals import INTERVALS
from prereg.spec.methods.models import MODELS
from prereg.spec.methods.tests import TESTS
from prereg.spec.validity.limits import INTERVAL_LIMITS, MODEL_LIMITS, TEST_LIMITS


def test_every_method_says_where_it_holds():
    assert INTERVAL_LIMITS.keys() == INTERVALS.keys()
    assert TEST_LIMITS.keys() == TESTS.keys()
    assert MODEL_LIMITS.keys() == MODELS.keys()
