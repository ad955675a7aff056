"""Put the axes in another order."""

import itertools
from collections.abc import Iterator

from refops.dialects import onnx
from refops_conformance.operators.shared.corners import Corner
from refops_conformance.operators.shared.moving import attributes_only, moving, searched
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import DATA, Kind
from refops_conformance.spec.request import ArgumentGenerator, Request
from refops_conformance.spec.traits import names_where_true


def _generator(random: Random, request: Request) -> ArgumentGenerator:
    perm, style = list(range(request.rank)), random.below(8)
    if style < 2 and perm:  # one axis moves, for which kernels have their own paths
        perm.insert(random.below(len(perm)), perm.pop(random.below(len(perm))))
    elif style == 2:
        perm[-2:] = perm[-2:][::-1]
    else:
        perm = random.shuffled(perm)
    return attributes_only(perm=tuple(perm) if perm and style < 7 else None)


def _corners() -> Iterator[Corner]:
    """Every order of up to four axes, each with every choice of axes of length 1."""
    for rank in range(5):
        choices = [(1, length) for length in (2, 3, 4, 5)[:rank]]
        shapes = [*itertools.product(*choices), (3,) * rank, (2, 0, 3, 2)[:rank]]
        for perm, shape in itertools.product([*itertools.permutations(range(rank)), ()], shapes):
            yield Corner(shape, {}, {"perm": perm or None})


def _traits(call: Call) -> set[str]:
    perm = call.attribute("perm")
    order = list(perm or range(call.data.ndim)[::-1])
    return names_where_true(
        perm_left_out=perm is None,
        same_order=order == sorted(order),
        cycle=any(order[axis] != place for place, axis in enumerate(order)),
        last_axis=order and order[-1] != len(order) - 1,
    )


TRANSPOSE = moving(
    "onnx.Transpose",
    onnx.transpose,
    (DATA,),
    {"perm": Kind.AXES},
    rule="Axis i of the result is axis perm[i] of the data. With no perm, the axes are reversed. "
    "(ONNX Transpose 25)",
    generator=_generator,
    traits=_traits,
    phrases={
        "perm_left_out": "perm left out",
        "same_order": "a perm that moves nothing",
        "cycle": "a perm that is not its own inverse",
    },
    in_numpy=lambda _data, perm=None: f"np.transpose(data, {perm})",
)
OPERATOR = Operator(
    [
        searched(
            TRANSPOSE,
            probes(TRANSPOSE, {}, perm=(1, 0)),
            _corners,
            is_merged=True,
            graphs=16,
        )._replace(single=0.1)
    ]
)
