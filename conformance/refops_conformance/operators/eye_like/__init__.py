"""Make a matrix with ones on a diagonal."""

import itertools
from collections.abc import Iterator

from refops.dialects import onnx
from refops_conformance.graph.tensors import ONNX_TYPE
from refops_conformance.operators.shared.corners import Corner, every_shape
from refops_conformance.operators.shared.index_traits import diagonal_traits
from refops_conformance.operators.shared.moving import attributes_only, moving, searched
from refops_conformance.operators.shared.spans import limits
from refops_conformance.spec.call import Call
from refops_conformance.spec.cases import probes
from refops_conformance.spec.operator import Operator
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import DATA, Kind, Spelling
from refops_conformance.spec.request import ArgumentGenerator, Request
from refops_conformance.spec.traits import names_where_true


def _generator(random: Random, _request: Request) -> ArgumentGenerator:
    k = random.pick(
        (None, 0, 1, -1, random.between(-7, 7), random.between(-3, 3), random.between(-70, 70))
    )
    k = random.pick(limits("int64")) if random.chance(5) else k
    dtype = random.pick((None, None, "float32", "int64", random.pick(EYE_LIKE.dtypes)))
    return attributes_only(k=k, dtype=dtype and ONNX_TYPE[dtype])


def _corners() -> Iterator[Corner]:
    for shape, k in itertools.product(every_shape((2,), range(6)), (None, *range(-6, 7))):
        yield Corner(shape, {}, {"k": k})


def _traits(call: Call) -> set[str]:
    (rows, columns), k = call.data.shape, call.attribute("k", 0)
    return diagonal_traits(rows, columns, k) | names_where_true(given_dtype=call.attribute("dtype"))


EYE_LIKE: Spelling = moving(
    "onnx.EyeLike",
    onnx.eye_like,
    (DATA,),
    dict.fromkeys(("dtype", "k"), Kind.INTEGER),
    rule="Give a matrix of the data's shape, with 1 where column minus row is k, and 0 elsewhere. "
    "(ONNX EyeLike 22)",
    changes_dtype=True,
    generator=_generator,
    least_rank=2,
    most_rank=2,
    traits=_traits,
    phrases={"given_dtype": "the attribute dtype"},
)
OPERATOR = Operator([searched(EYE_LIKE, probes(EYE_LIKE, {}), _corners)])
