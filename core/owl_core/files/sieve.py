"""Finds the few of many patterns that could match a text, from the characters that each one needs."""

import re
from collections.abc import Iterable, Iterator
from re import _parser  # type: ignore[attr-defined]
from typing import Any, Generic, TypeVar

T = TypeVar("T")

NEEDS = 4
"""How many of an alternative's needs are checked."""

Need = frozenset[int]
"""Characters of which a match holds at least one."""


class Sieve(Generic[T]):
    """It never hides a match: syntax that it does not know needs nothing, and so always passes."""

    def __init__(self, entries: Iterable[tuple[re.Pattern[str], T]]) -> None:
        self._items: list[T] = []
        rows: list[tuple[int, list[Need]]] = []
        for place, (pattern, item) in enumerate(entries):
            self._items.append(item)
            rows += ((place, sorted(needs, key=len)) for needs in _alternatives(pattern))
        self._places = [place for place, _ in rows]
        # One bit for each need, with every row's first need in the lowest part of the number, and so on.
        self._met_by: dict[str, int] = {}
        self._always_met = 0
        for row, (_, needs) in enumerate(rows):
            for rank in range(NEEDS):
                bit = 1 << (rank * len(rows) + row)
                if rank >= len(needs):
                    self._always_met |= bit
                    continue
                for char in map(chr, needs[rank]):
                    self._met_by[char] = self._met_by.get(char, 0) | bit

    def candidates(self, text: str) -> list[T]:
        """In the order in which they were given."""
        met = self._always_met
        for char in self._met_by.keys() & set(text):
            met |= self._met_by[char]
        rows = met
        for rank in range(1, NEEDS):
            rows &= met >> (rank * len(self._places))
        places = set()
        while rows:
            places.add(self._places[row := rows.bit_length() - 1])
            rows ^= 1 << row
        return [self._items[place] for place in sorted(places)]


def _alternatives(pattern: re.Pattern[str]) -> list[list[Need]]:
    if pattern.flags & re.IGNORECASE:
        return [[]]
    parts = _parser.parse(pattern.pattern, pattern.flags)
    branches = parts[0][1][1] if len(parts) == 1 and parts[0][0] is _parser.BRANCH else [parts]
    return [list(_needs(branch)) for branch in branches]


def _needs(parts: Any) -> Iterator[Need]:
    for operation, argument in parts.data:
        if operation is _parser.LITERAL:
            yield frozenset((argument,))
        elif operation is _parser.IN and all(kind is _parser.LITERAL for kind, _ in argument):
            yield frozenset(code for _, code in argument)
        elif operation in (_parser.MAX_REPEAT, _parser.MIN_REPEAT) and argument[0]:
            yield from _needs(argument[2])
        elif operation is _parser.BRANCH and all(branches := [list(_needs(each)) for each in argument[1]]):
            for end in (0, -1):
                yield frozenset().union(*(needs[end] for needs in branches))
