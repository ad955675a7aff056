"""What the written families of several nodes share, and the one that every operator has."""

from collections.abc import Callable
from functools import partial

from refops_conformance.graph import Case
from refops_conformance.graph.tensors import ONNX_TYPE
from refops_conformance.operators.shared import neighbours
from refops_conformance.spec.family import Family, repeated
from refops_conformance.spec.random import Random
from refops_conformance.spec.random_builder import RandomGraphBuilder, Redraw, until_valid
from refops_conformance.spec.record import Spelling
from refops_conformance.spec.values import Shape, small_shape

PER_UNIT = 20
_DTYPES = ("float32",) * 8 + ("int64", "int64", "int32", "int32", "float64", "float16", "uint8")
_LOSSY_CASTS = (
    *[("int64", "int32")] * 3,
    *(("int32", "uint8"), ("uint64", "int64"), ("int32", "bool"), ("float32", "bool")),
)
_MOST_ELEMENTS = 3000


def start(
    subject: Spelling, random: Random, shape: Shape | None = None
) -> tuple[RandomGraphBuilder, str]:
    """Return a new builder, and the name of its data."""
    builder = RandomGraphBuilder.for_optimisers(random, subject)
    if shape is None:
        shape = small_shape(random, subject.near_rank(random.pick((2, 2, 3, 3, 1, 4))))
    return builder, builder.data(random.pick(_DTYPES), shape)


def maybe_inner(builder: RandomGraphBuilder, value: str, percent: int = 40) -> str:
    """At times pass a value through a node: many rules spare a graph's inputs and outputs."""
    return neighbours.elementwise(builder, value) if builder.random.chance(percent) else value


def finish(builder: RandomGraphBuilder, *values: str) -> Case:
    """End the graph. At times an inner value is also an output, or has a second consumer."""
    random, outputs = builder.random, list(values)
    if random.chance(25):
        shared = random.pick([node.inputs[0] for node in builder.nodes])
        if shared in builder.sources or random.chance(50):
            shared = neighbours.elementwise(builder, shared)
        outputs.insert(random.below(len(outputs) + 1), shared)
    if any(builder.value(name).size > _MOST_ELEMENTS for name in outputs):
        raise Redraw
    return builder.case(*outputs)


def _lossy_cast(subject: Spelling, random: Random) -> Case:
    """Beside a Cast that changes values in a way the spec defines, so that the order matters."""
    builder = RandomGraphBuilder.for_optimisers(random, subject)
    builder.value_kind = "special"
    source, target = random.pick(_LOSSY_CASTS)
    value = builder.data(source, small_shape(random, subject.near_rank(random.between(1, 2))))
    if random.chance(60 if subject.changes_dtype else 25):  # else its result hides the change
        return builder.case(
            builder.apply(subject, builder.add("onnx.Cast", value, to=ONNX_TYPE[target]))
        )
    return builder.case(
        builder.add("onnx.Cast", builder.apply(subject, value), to=ONNX_TYPE[target])
    )


def context_family(name: str, build: Callable[[Random], Case], units: int) -> Family:
    return repeated(name, until_valid(build), PER_UNIT, (1, units, units * 5 // 4))._replace(
        is_bulk=False, is_context=True
    )


def cast_family(subject: Spelling, weight: float) -> Family:
    return context_family("casts", partial(_lossy_cast, subject), max(1, round(8 * weight)))
