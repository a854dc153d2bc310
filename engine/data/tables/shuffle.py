"""Dealing the values of blind columns anew among people.

The values are sorted before they are dealt, so the outcome follows from how many there are of
each, and not from who had them. There is no secret seed, and nothing to undo.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np

from ....spec.digest import digest_of

Value = tuple[str, ...]  # of a row, in all the blind columns
Hand = tuple[Value, ...]  # of a person, sorted
FEW_MORE = 10  # people; the counts of two reviews that differ by fewer would tell their values


def donors_for(
    values: Sequence[Value], people: Sequence[str], counted: Sequence[int]
) -> np.ndarray:
    """Give for each row one whose values it takes. `counted`: the people of earlier reviews."""
    rows_of: dict[str, list[int]] = defaultdict(list)
    for row, person in enumerate(people):
        rows_of[person].append(row)
    hands = hands_of(values, list(rows_of.values()))
    near = [count for count in counted if abs(count - len(hands)) < FEW_MORE]
    if near and near[0] != len(hands):
        hands = sorted(islice(cycle(sorted(set(hands))), len(hands)))
    holder = {value: row for row, value in enumerate(values)}
    longest = max(hands, key=len)
    donors = np.zeros(len(values), int)
    for person, hand in zip(sorted(rows_of, key=digest_of), hands, strict=True):
        rows = rows_of[person]
        dealt = hand if len(hand) >= min(len(rows), len(longest)) else longest
        # In a crossover all may have the same values, in a file that is sorted by them.
        places = sorted(range(max(len(rows), len(dealt))), key=lambda at: digest_of([person, at]))
        for row, at in zip(rows, places, strict=False):
            donors[row] = holder[dealt[at % len(dealt)]]
    return donors


def hands_of(values: Sequence[Value], people: Sequence[Sequence[int]]) -> list[Hand]:
    """List what each person has: one value or, if anyone's differ, one for each row."""
    hands = sorted(tuple(sorted(values[row] for row in rows)) for rows in people)
    if all(hand[0] == hand[-1] for hand in hands):
        return [hand[:1] for hand in hands]
    return hands
