"""The Reshape, Transpose and Reshape by which the spec defines these operators.

Optimisers fuse them into one node, so they come as written, and with one thing changed.
"""

import math
from functools import partial

from refops_conformance.graph import Case
from refops_conformance.operators.shared.contexts import context_family, finish, maybe_inner
from refops_conformance.spec.family import Family
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import RandomGraphBuilder

# The six axes: batch, depth, row and column in a block, and row and column of the block.
_IN_DEPTH = {"DCR": "nyxchw", "CRD": "ncyxhw"}
_IN_SPACE = "nchywx"


def _merged(axes: str, lengths: dict[str, int]) -> tuple[int, ...]:
    runs = ("n", "c", "hy", "wx") if axes == _IN_SPACE else ("n", "cyx", "h", "w")
    return tuple(math.prod(lengths[axis] for axis in run) for run in runs)


def _case(to_space: bool, random: Random) -> Case:
    block = random.pick((2, 2, 3))
    lengths = {axis: random.pick((1, 2, 2, 3)) for axis in "nchw"} | {"y": block, "x": block}
    source, target = (random.pick(list(_IN_DEPTH.values())), _IN_SPACE)[:: 1 if to_space else -1]
    order, change = list(target), random.below(6)
    if change == 0:
        lengths[random.pick("yx")] = random.pick((1, block + 1))
    elif change < 3:
        one, other = random.sample(range(1, 6), 2)
        order[one], order[other] = order[other], order[one]
    last = _merged(target, lengths)
    builder = RandomGraphBuilder(random, "initializer")
    value = maybe_inner(builder, builder.data("float32", _merged(source, lengths), 0, 0))
    value = builder.add(
        "onnx.Reshape", value, builder.integers("shape", [lengths[a] for a in source])
    )
    value = builder.add("onnx.Transpose", value, perm=tuple(map(source.index, order)))
    dims = (*last[:2], last[3], last[2]) if change == 3 else last
    return finish(builder, builder.add("onnx.Reshape", value, builder.integers("shape", dims)))


def spelled_out(to_space: bool) -> Family:
    return context_family("spelled_out", partial(_case, to_space), 3)
