"""The families of `data[index]` and `data[index] = value`."""

import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from refops_conformance.graph import Case
from refops_conformance.graph.subscript_text import index_text
from refops_conformance.operators.shared.bounds import bound_rows
from refops_conformance.operators.shared.contexts import context_family, start
from refops_conformance.operators.subscript.draw import AXES_TAKEN, NUMPY, Dialect, generator_of
from refops_conformance.spec.cases import open_case, probes
from refops_conformance.spec.family import Family, enumerated
from refops_conformance.spec.random import Random
from refops_conformance.spec.record import Spelling
from refops_conformance.spec.request import Arguments
from refops_conformance.spec.table import spelling_of
from refops_conformance.spec.values import distinct, fill


def _assigns(spelling: Spelling) -> bool:
    return "value" in spelling.parameters


def _every_mix() -> list[tuple[str, ...]]:
    """Every order of the kinds of item, up to three."""
    mixes = (mix for count in (1, 2, 3) for mix in itertools.product(AXES_TAKEN, repeat=count))
    return [mix for mix in mixes if mix.count("...") < 2]


def _mixes(
    op: str, dialect: Dialect, random: Random, rows: Sequence[tuple[str, ...]]
) -> Iterator[Case]:
    assigns = _assigns(spelling_of(op))
    for kinds in rows:
        rank = sum(map(AXES_TAKEN.__getitem__, kinds)) + random.below(2)
        generator = generator_of(random, list(kinds), rank, "float32", assigns, dialect)
        for _ in range(2):
            shape = tuple(random.between(3, 4) for _ in range(rank))
            if (arguments := generator.draw(random, shape, "plain")) is not None:
                yield open_case(
                    op, fill(random, "float32", shape), arguments, **generator.attributes
                )


def _sequence(op: str, random: Random) -> Case:
    """Several assignments to one tensor. At times one takes its value from the tensor itself."""
    setter, getter = spelling_of(op), spelling_of(op.replace("setitem", "getitem"))
    builder, value = start(setter, random)
    for _ in range(random.between(2, 4)):
        source, value = value, builder.apply(setter, value)
        if random.chance(25):
            node = builder.nodes.pop()
            flipped = builder.add(getter.name, source, index="::-1")
            read = builder.add(getter.name, flipped, *node.inputs[2:], **dict(node.attributes))
            value = builder.add(op, source, read, *node.inputs[2:], **dict(node.attributes))
        builder.value(value)
    return builder.case(builder.apply(getter, value) if random.chance(25) else value)


def _every_slice() -> list[tuple[Any, ...]]:
    """The bounds that every dialect's slice gets, and each with its start or end left out."""
    rows = dict.fromkeys(
        (length, start, end, step)
        for length, *ends, step in bound_rows()
        for start, end in itertools.product(*((bound, None) for bound in ends))
    )
    return list(rows)


def _slices(op: str, _random: Random, rows: Sequence[tuple[Any, ...]]) -> Iterator[Case]:
    assigns = _assigns(spelling_of(op))
    for length, *bounds in rows:
        span, data = slice(*bounds), distinct("float32", (length,), 50)
        value: Arguments = {"value": distinct("float32", (len(range(length)[span]),))}
        yield open_case(op, data, value if assigns else {}, index=index_text(span))


def slice_family(spelling: Spelling) -> Family:
    return enumerated("bounds", _every_slice, partial(_slices, spelling.name), 16)


def subscript_families(
    spelling: Spelling, share: int = 1, dialect: Dialect = NUMPY
) -> list[Family]:
    """`standard` has one in `share` of the mixes."""
    op = spelling.name
    mixes = enumerated("mixes", _every_mix, partial(_mixes, op, dialect), 28)
    own = [mixes._replace(units=(1, 28 // share, 28))]
    if not _assigns(spelling):
        return [probes(spelling, {}, index="1:, :2"), *own]
    plain = probes(spelling, lambda dtype: {"value": distinct(dtype, (1, 2), 9)}, index="1:, :2")
    own += [context_family("sequences", partial(_sequence, op), 3)] * op.endswith("setitem")
    return [plain, *own]
