"""The families that try each reduction, as ScatterND cases that write whole rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from refops.dialects.onnx import REDUCTION_SINCE
from refops_conformance.graph import DEFAULT_OPSET, PROBES, Case
from refops_conformance.graph.tensors import DTYPES, tensor_of, to_tensor
from refops_conformance.operators.shared.indices import to_tuples
from refops_conformance.operators.shared.updates import reductions, tuple_scatter
from refops_conformance.spec.cases import fed, open_case
from refops_conformance.spec.family import Family, enumerated
from refops_conformance.spec.random import Random
from refops_conformance.spec.request import Arguments, Request
from refops_conformance.spec.values import ValueKind, distinct, special_values

ROW_SCATTER = "onnx.ScatterND"


_COLLISION_RUNS = 9


def _reduction_rows() -> list[tuple[str, str, int]]:
    return [(t, r, rank) for t in DTYPES for r in reductions(t, 29) for rank in (1, 2)]


def _reductions(random: Random, rows: Sequence[tuple[str, str, int]]) -> Iterator[Case]:
    """Every dtype with every reduction, on single elements and on rows, short and long."""
    value_kinds: tuple[ValueKind, ...] = ("plain", "signed", "special")
    for dtype, reduction, rank in rows:
        generator = tuple_scatter(1, 1, Request(rank, dtype, DEFAULT_OPSET), reduction, "int64")
        lengths = [random.between(2, random.pick((6, 6, 70))) for _ in range(21)]
        draws = [((3, n)[-rank:], value_kinds[i % 3]) for i, n in enumerate(lengths)]
        yield from fed(
            ROW_SCATTER,
            random,
            generator,
            dtype,
            max(REDUCTION_SINCE[reduction], DEFAULT_OPSET),
            draws,
        )


def _special_pairs(_random: Random, rows: Sequence[tuple[str, str, int]]) -> Iterator[Case]:
    """Each of a dtype's hardest values in the data meets each in the updates."""
    for dtype, reduction, rank in rows:
        hardest = special_values(dtype)
        count, opset = len(hardest), max(REDUCTION_SINCE[reduction], DEFAULT_OPSET)
        for i in range(count):
            data = to_tensor(hardest.reshape((1, count)[-rank:]))
            updates = to_tensor(np.roll(hardest, i).reshape(data.shape))
            indices = tensor_of(np.arange(data.shape[0])[:, None], "int64")
            arguments: Arguments = {"indices": indices, "updates": updates}
            yield open_case(ROW_SCATTER, data, arguments, opset, reduction=reduction)


def _collisions(random: Random, number: int) -> Iterator[Case]:
    """Many updates to few places. Threads that share the work must not lose any."""
    sizes = ((2**12, 16), (2**14, 64), (2**18 + 7, 1), (2**16, 3), (2**20 + 1, 1))
    count, width = sizes[number % 5]
    reduction = "add" if number < 5 else ("mul", "max", "min", "add")[number % 4]
    dtype, places = ("int32", "float32")[number % 2], random.pick((4, 61)) if count < 2**20 else 3
    rows = (width,) if width > 1 else ()
    if reduction == "add":
        values = random.bulk.integers(1, 8, (count, *rows))
    elif reduction == "mul":  # signs, of which each one counts and none overflows
        values = random.bulk.integers(0, 2, (count, *rows)) * 2 - 1
    else:
        values = (random.bulk.permutation(count * width) - count * width // 2).reshape(count, *rows)
    indices = to_tuples(random, random.bulk.integers(0, places, count), (places,), (count,))
    arguments: Arguments = {"indices": indices, "updates": tensor_of(values, dtype)}
    case = open_case(ROW_SCATTER, distinct(dtype, (places, *rows)), arguments, reduction=reduction)
    # Some run once, so that a fault which needs only the size is not taken for a race.
    runs = _COLLISION_RUNS if count < 2**18 else _COLLISION_RUNS // 3
    yield case._replace(runs=1 if number % 3 == 2 and number > 2 else runs)


def _each_dtype(_random: Random, _number: int) -> Iterator[Case]:
    for dtype in DTYPES:
        arguments: Arguments = {
            "indices": tensor_of([[1], [0]], "int64"),
            "updates": distinct(dtype, (2,), 5),
        }
        for reduction in reductions(dtype, 29):
            opset = max(REDUCTION_SINCE[reduction], DEFAULT_OPSET)
            spelled = None if reduction == "none" else reduction
            case = open_case(
                ROW_SCATTER, distinct(dtype, (3,)), arguments, opset, reduction=spelled
            )
            yield case._replace(name=f"{ROW_SCATTER} {spelled}" if spelled else ROW_SCATTER)


EACH_DTYPE = Family(PROBES, _each_dtype, (1, 1, 1))
EACH_REDUCTION = enumerated("reductions", _reduction_rows, _reductions, 28)
SPECIAL_PAIRS = enumerated("special_pairs", _reduction_rows, _special_pairs, 12)
COLLISIONS = Family("collisions", _collisions, (1, 15, 30))
