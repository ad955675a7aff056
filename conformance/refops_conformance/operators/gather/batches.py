"""Every layout of batch axes, for the gathers of TensorFlow and OpenVINO."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from refops_conformance.graph import DEFAULT_OPSET, Case
from refops_conformance.graph.tensors import to_tensor
from refops_conformance.operators.gather.draw import batch_gather
from refops_conformance.operators.gather.spellings import TENSORFLOW
from refops_conformance.operators.shared.corners import Corner, every_shape
from refops_conformance.operators.shared.indices import INDEX_TYPES
from refops_conformance.spec.cases import fed
from refops_conformance.spec.family import enumerated
from refops_conformance.spec.random import Random
from refops_conformance.spec.request import Request
from refops_conformance.spec.values import Shape, ValueKind, long_shape, small_shape


def _layouts(ranks: range) -> Iterator[tuple[int, int, int, int]]:
    """Yield the data's rank, `axis`, `batch_dims` with either sign, and the indices' rank."""
    for rank, own in itertools.product(ranks, range(3)):
        for batch, axis in itertools.combinations_with_replacement(range(rank), 2):
            yield rank, axis, batch, batch + own
            if own:
                yield rank, axis - rank, -own, batch + own


def _drawn(random: Random, layouts: Sequence[tuple[int, int, int, int]]) -> Iterator[Case]:
    for rank, axis, batch_dims, index_rank in layouts:
        dtype = random.pick(TENSORFLOW.dtypes) if random.chance(30) else "float32"
        request, index = Request(rank, dtype, DEFAULT_OPSET), random.pick(INDEX_TYPES)
        generator = batch_gather(request, axis, batch_dims, index_rank, index, False)
        shapes = [*(small_shape(random, rank) for _ in range(5)), long_shape(random, rank)]
        draws: list[tuple[Shape, ValueKind]] = [(shape, "plain") for shape in shapes]
        yield from fed(TENSORFLOW.name, random, generator, dtype, DEFAULT_OPSET, draws)


BATCH_DIMS = enumerated("batch_dims", lambda: list(_layouts(range(2, 5))), _drawn, 5)


def corners() -> Iterator[Corner]:
    """In each layout, the indices count from each place, from two before the axis to past it."""
    for rank, axis, batch_dims, index_rank in _layouts(range(1, 4)):
        batch = batch_dims + index_rank * (batch_dims < 0)
        for shape in every_shape([rank], (3, 1)):
            dims, length = shape[:batch] + (2,) * (index_rank - batch), shape[axis]
            for first in range(-length - 2, length + 2):
                indices = to_tensor(np.asarray(first + np.indices(dims).sum(axis=0) % 2, np.int64))
                yield Corner(shape, {"indices": indices}, {"axis": axis, "batch_dims": batch_dims})


def nd_corners() -> Iterator[Corner]:
    """Every number of batch axes with every tuple depth and three index ranks."""
    for shape, own in itertools.product(
        every_shape(range(1, 4), (3, 1, 2)), every_shape(range(3), [2])
    ):
        for batch, end in itertools.combinations_with_replacement(range(len(shape) + 1), 2):
            lengths = np.array(shape[batch:end], np.int64)
            places = np.indices((*shape[:batch], *own, end - batch)).sum(axis=0) + 1
            for indices in (places % lengths, places % lengths - lengths):
                yield Corner(shape, {"indices": to_tensor(indices)}, {"batch_dims": batch})
