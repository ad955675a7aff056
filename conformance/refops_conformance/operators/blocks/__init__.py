"""Move square blocks of pixels into the channels, or back."""

import itertools
import math
from collections.abc import Iterator
from functools import partial

from refops.dialects import onnx
from refops_conformance.graph import Case
from refops_conformance.operators.blocks.spelled_out import spelled_out
from refops_conformance.operators.shared.contexts import context_family, finish, maybe_inner, start
from refops_conformance.operators.shared.corners import Corner, every_shape
from refops_conformance.operators.shared.moving import attributes_only, moving, searched
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import DATA, Kind, Spelling
from refops_conformance.spec.request import ArgumentGenerator, Request
from refops_conformance.spec.traits import names_where_true
from refops_conformance.spec.values import Shape, cropped

_MODES = ("DCR", "CRD")


def _generator(to_space: bool, random: Random, request: Request) -> ArgumentGenerator:
    drawn = random.pick((2, 2, 3, 3, 4, 1, random.between(2, 8)))
    block = request.attribute("blocksize", drawn)
    has_mode = request.opset >= (11 if to_space else 28)
    mode = random.pick((None, "CRD", *_MODES)) if has_mode else None
    multiples = (1, block * block, 1, 1) if to_space else (1, 1, block, block)

    def fit(random: Random, shape: Shape) -> Shape:
        """Short axes count blocks, and long ones are rounded up. At times it fits twice over."""
        fits_twice = block < 4 and math.prod(shape) < 200 and random.chance(30)
        pairs = zip(cropped(shape, max(math.prod(shape) // block**2, 500)), multiples, strict=True)
        if fits_twice:
            return tuple(by * by if by > 1 else min(n, 2) for n, by in pairs)
        return tuple((min(n, 3) if n < 8 and by > 1 else -(-n // by)) * by for n, by in pairs)

    return attributes_only(blocksize=block, mode=mode)._replace(fit=fit)


def _corners(to_space: bool) -> Iterator[Corner]:
    modes = (
        [(None, 0), ("DCR", 28), ("CRD", 28)] if not to_space else [(m, 0) for m in (None, *_MODES)]
    )
    for block, (mode, opset) in itertools.product((1, 2, 3, 4), modes):
        for n, c, h, w in (*every_shape((4,), (1, 2)), (1, 3, 2, 3), (0, 1, 1, 1), (1, 1, 0, 2)):
            shape = (n, c * block * block, h, w) if to_space else (n, c, h * block, w * block)
            yield Corner(shape, {}, {"blocksize": block, "mode": mode}, opset)


def _undone(random: Random) -> Case:
    """One after the other, which cancel only if the block size and the order are the same."""
    block = random.between(2, 3)
    shape = (
        random.between(1, 2),
        block * block * random.between(1, 2),
        block,
        block * random.between(1, 2),
    )
    builder, value = start(DEPTH_TO_SPACE, random, shape)
    for spelling in random.shuffled((DEPTH_TO_SPACE, SPACE_TO_DEPTH)):
        has_mode = builder.opset >= spelling.attribute_since["mode"]
        mode = random.pick((None, *_MODES)) if has_mode else None
        size = block if random.chance(85) else random.between(1, 3)
        value = builder.add(spelling.name, value, blocksize=size, mode=mode)
    return finish(builder, maybe_inner(builder, value))


def _traits(call: Call) -> set[str]:
    block, batch = call.attribute("blocksize"), call.data.shape[0]
    return names_where_true(
        block_of_one=block == 1,
        large_block=block > 2,
        several_samples=batch > 1,
        several_channels=min(call.data.shape[1], call.results[0].shape[1]) > 1,
    )


_blockwise = partial(
    moving,
    inputs=(DATA,),
    attributes={"blocksize": Kind.INTEGER, "mode": Kind.WORD},
    required_attributes=("blocksize",),
    words=_MODES,
    least_rank=4,
    most_rank=4,
    traits=_traits,
    phrases={
        "block_of_one": "a blocksize of 1",
        "large_block": "a blocksize above 2",
        "several_samples": "a batch of several",
        "several_channels": "several channels",
    },
)
DEPTH_TO_SPACE: Spelling = _blockwise(
    "onnx.DepthToSpace",
    onnx.depth_to_space,
    rule="Read the channels as [row in block, column in block, channel] (DCR) or as [channel, row, "
    "column] (CRD), and lay each block out in the image. (ONNX DepthToSpace 28)",
    attribute_since={"mode": 11},
    generator=partial(_generator, True),
)
SPACE_TO_DEPTH: Spelling = _blockwise(
    "onnx.SpaceToDepth",
    onnx.space_to_depth,
    rule="The reverse of DepthToSpace in the same mode, which is DCR by default. "
    "(ONNX SpaceToDepth 28)",
    attribute_since={"mode": 28},
    generator=partial(_generator, False),
)
OPERATOR = Operator(
    [
        searched(
            DEPTH_TO_SPACE,
            probes(DEPTH_TO_SPACE, {}, (1, 8, 1, 2), blocksize=2),
            partial(_corners, True),
            spelled_out(to_space=True),
            context_family("undone", _undone, 1),
            is_merged=True,
            graphs=7,
        ),
        searched(
            SPACE_TO_DEPTH,
            probes(SPACE_TO_DEPTH, {}, (1, 2, 2, 4), blocksize=2),
            partial(_corners, False),
            spelled_out(to_space=False),
            context_family("undone", _undone, 1),
            is_merged=True,
            graphs=7,
        ),
    ]
)
