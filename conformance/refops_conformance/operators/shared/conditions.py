"""Boolean tensors, in the patterns for which kernels have paths of their own."""

import itertools
import math

import numpy as np

from refops_conformance.graph import Tensor
from refops_conformance.graph.tensors import Array, tensor_of
from refops_conformance.spec.random import Random
from refops_conformance.spec.traits import names_where_true
from refops_conformance.spec.values import Shape


def draw_condition(random: Random, shape: Shape) -> Array:
    """Scattered, in runs, all alike, or all alike but for one."""
    size, style = math.prod(shape), random.below(10)
    if style < 5:
        chosen = random.bulk.random(size) < random.pick((0.5, 0.5, 0.1, 0.9))
    elif style < 7:
        run = random.pick((random.between(1, size or 1), 2, 8, 16, 64))
        chosen = (np.arange(size) // run + random.below(2)) % 2 == 0
    else:
        chosen = np.full(size, random.chance(50))
        if size and random.chance(55):
            chosen[random.pick((-1, 0, random.below(size)))] ^= True
    return chosen.reshape(shape)


def every_condition(length: int) -> list[Tensor]:
    return [tensor_of(bits, "bool") for bits in itertools.product((1, 0), repeat=length)]


def condition_traits(condition: Array) -> set[str]:
    return names_where_true(
        all_true=condition.size and condition.all(), all_false=not condition.any()
    )


CONDITION_PHRASES = {"all_true": "nothing left out", "all_false": "nothing chosen"}
