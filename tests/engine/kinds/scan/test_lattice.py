"""The order and the deal, against the protocol's check values and a plain computation."""

from itertools import product

import pytest
import scan_reference as reference
from hypothesis import given, settings
from hypothesis import strategies as st
from prereg.engine.kinds.scan.lattice import balanced_order, deal, pick


def points(text):
    return [tuple(map(int, point.split(","))) for point in text.split()]


def test_pick_rounds_halves_to_even():
    assert pick(10, 7) == [0, 2, 3, 4, 6, 8, 9]
    assert pick(40, 7) == [0, 6, 13, 20, 26, 32, 39]
    assert pick(512, 6) == [0, 102, 204, 307, 409, 511]
    assert pick(3, 7) == [0, 1, 2]


@pytest.mark.parametrize(
    ("side", "first", "a", "b", "counts"),
    [
        (
            7,
            "3,2,1 1,4,2 4,1,4 1,3,5 4,5,0 2,1,1 5,3,3 0,5,4 3,0,5 2,2,0 5,4,2 1,1,3",
            "3,2,1 1,3,5 4,5,0 0,5,4 2,2,0 1,1,3",
            "1,4,2 4,1,4 2,1,1 5,3,3 3,0,5 5,4,2",
            [172, 171],
        ),
        (
            40,
            "20,13,6 6,26,13 26,6,26 6,20,32 26,32,0 13,6,6 "
            "32,20,20 0,32,26 20,0,32 13,13,0 32,26,13 6,6,20",
            "6,26,13 26,6,26 13,6,6 0,32,26 13,13,0 32,26,13",
            "20,13,6 6,20,32 26,32,0 32,20,20 20,0,32 6,6,20",
            [171, 172],
        ),
    ],
)
def test_check_values(side, first, a, b, counts):
    order = list(balanced_order([side] * 3, 7, [2, 3, 5]))
    runs = deal(order)
    assert order[:12] == points(first)
    assert [run[:6] for run in runs] == [points(a), points(b)]
    assert [len(run) for run in runs] == counts


@pytest.mark.parametrize("grid", [(7, 7, 7), (21, 4, 7), (9, 3, 3), (75, 32, 32), (7, 5, 6)])
def test_whole_runs_match_the_plain_computation(grid):
    assert list(deal(list(balanced_order(grid, 7, [2, 3, 5])))) == [*reference.runs(grid).values()]


@settings(max_examples=25)
@given(st.lists(st.integers(1, 60), min_size=3, max_size=3), st.integers(2, 7))
def test_the_runs_split_the_lattice(grid, spread):
    a, b = deal(list(balanced_order(grid, spread, [2, 3, 5])))
    assert sorted(a + b) == list(product(*(reference.pick(n, spread) for n in grid)))
    assert abs(len(a) - len(b)) <= 1
