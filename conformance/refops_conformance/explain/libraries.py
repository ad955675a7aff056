"""The subscript in PyTorch and JAX, rewritten where they would read it otherwise than NumPy."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from refops import InvalidArgument, UnspecifiedResult
from refops.dialects.torch.subscripts import subscript_in
from refops.subscript import first_axes_of, is_mask, read_index
from refops_conformance.explain.question import Question
from refops_conformance.graph.subscript_text import index_text

_OP = "torch.getitem"


def torch_lines(question: Question) -> list[str]:
    """An axis with a negative step is flipped first, and the picked axes go to NumPy's place."""
    shape, written, subscript, *_ = question
    items, flipped = _with_arrays(written), []
    for position, axis in enumerate(first_axes_of(_OP, shape, read_index(_OP, written))):
        if isinstance(item := items[position], slice) and (item.step or 1) < 0:
            items[position] = _after_a_flip(item)
            flipped.append(axis)
    line = f"y = x{f'.flip({flipped})' * bool(flipped)}[{_text(items, 'torch.tensor')}]"
    with contextlib.suppress(InvalidArgument, UnspecifiedResult):  # which a warning tells
        theirs, count = subscript_in(_OP, shape, tuple(items)).place, len(subscript.picked)
        if theirs != subscript.place:
            source, target = ([*range(at, at + count)] for at in (theirs, subscript.place))
            line += f".movedim({source}, {target})"
    return [line]


def jax_lines(question: Question) -> list[str]:
    return [f"y = x[{_text(_with_arrays(question.written), 'jnp.array')}]"]


def library_differences(question: Question) -> Iterator[str]:
    shape, written, subscript, *_ = question
    as_written = "warning: PyTorch, given the subscript as written,"
    try:
        theirs = subscript_in(_OP, shape, written)
    except InvalidArgument as invalid:
        yield f"{as_written} refuses this: {invalid.message}"
    except UnspecifiedResult as unspecified:
        yield f"{as_written} has no one answer: {unspecified.message}"
    else:
        if theirs.shape != subscript.shape:
            due = list(subscript.shape)
            yield f"{as_written} gives shape {list(theirs.shape)} where NumPy gives {due}"
        elif theirs.place != subscript.place and max(subscript.picked) > 1:
            yield f"{as_written} puts the picked axes in another place than NumPy"
    if any(isinstance(item, np.ndarray) and is_mask(item) for item in _with_arrays(written)):
        yield "note: JAX refuses a mask that is an argument under jit, as it decides a length"


def _with_arrays(items: tuple[Any, ...]) -> list[Any]:
    entries = zip(items, read_index(_OP, items), strict=True)
    return [entry if isinstance(item, list) else item for item, entry in entries]


def _after_a_flip(item: slice) -> slice:
    """Position i becomes -1 - i, at any length."""
    start, stop = (None if bound is None else -1 - bound for bound in (item.start, item.stop))
    return slice(start or None, stop, -item.step if item.step < -1 else None)


def _text(items: list[Any], function: str) -> str:
    def spelled(array: Any) -> str:
        return f"{function}({array.tolist()}{', dtype=int' * (not array.size)})"

    return index_text(tuple(spelled(i) if isinstance(i, np.ndarray) else i for i in items))
