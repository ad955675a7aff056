"""The one source of choices for every generator: a seeded stream, or Hypothesis."""

import random
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

_T = TypeVar("_T")


class Random:
    """A draw of 0 is always the plainest choice, which is where Hypothesis shrinks to."""

    def __init__(self, below: Callable[[int], int]) -> None:
        self.below = below

    @classmethod
    def seeded(cls, seed: str) -> Self:
        fraction = random.Random(seed).random
        return cls(lambda count: int(fraction() * count))

    def between(self, low: int, high: int) -> int:
        return low + self.below(high - low + 1)

    def chance(self, percent: int) -> bool:
        return self.below(100) >= 100 - percent

    def pick(self, choices: Sequence[_T]) -> _T:
        return choices[self.below(len(choices))]

    def sample(self, choices: Iterable[_T], count: int) -> list[_T]:
        left = list(choices)
        return [left.pop(self.below(len(left))) for _ in range(count)]

    def shuffled(self, choices: Sequence[_T]) -> list[_T]:
        return self.sample(choices, len(choices))

    @cached_property
    def bulk(self) -> np.random.Generator:
        """For arrays that are too long to draw one element at a time."""
        return np.random.default_rng(self.below(2**32))
