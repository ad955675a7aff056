"""What is to be explained, read from the words that a person typed."""

import contextlib
import math
import re
import reprlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

from refops import InvalidArgument, index_from_masks
from refops.arguments import shape_argument
from refops.strided_slice import Masks, read_masks, read_spans
from refops.subscript import Subscript, read_index, resolve
from refops_conformance.explain.open_dims import with_lengths
from refops_conformance.graph import MOST_AXES, Dims, UsageError
from refops_conformance.graph.subscript_text import LIMITS, parse_subscript

# The keywords of `strided_slice`: three lists, and five masks that are bit fields or lists.
Arguments: TypeAlias = dict[str, Any]

_OP = "explain"
_MOST_INDICES = 2**20


class Question(NamedTuple):
    shape: tuple[int, ...]  # with an example for the length of each open dim
    written: tuple[Any, ...]  # the items between the brackets
    subscript: Subscript
    arguments: Arguments | None  # if the question began with them
    dims: Dims

    @property
    def open_axes(self) -> frozenset[int]:
        return frozenset(axis for axis, dim in enumerate(self.dims) if not isinstance(dim, int))

    @property
    def lengths(self) -> str:
        """Say which the open dims have in this example."""
        axes = sorted(self.open_axes)
        named = (f"{self.dims[axis] or f'axis {axis}'} = {self.shape[axis]}" for axis in axes)
        return ", ".join(dict.fromkeys(named))

    @property
    def examples(self) -> list["Question"]:
        """Dialects differ most where an axis is short, so an open dim is also tried at length 1."""
        shortest = question_of(self.dims, self.written, self.arguments, 1)
        return [self] if shortest.shape == self.shape else [self, shortest]


def from_subscript(shape: str, text: str) -> Question:
    with _refusals_as_usage():
        return question_of(_dims(shape), parse_subscript(text))


def from_arguments(shape: str, typed: Mapping[str, str]) -> Question:
    if not {"begin", "end"} <= typed.keys():
        raise UsageError("StridedSlice needs both --begin and --end")
    arguments: Arguments = {name: _numbers(name, typed[name]) for name in ("begin", "end")}
    ones = [1] * len(arguments["begin"])
    arguments["strides"] = _numbers("strides", typed["strides"]) if "strides" in typed else ones
    arguments |= {name: _mask(name, typed.get(name, "0")) for name in Masks._fields}
    with _refusals_as_usage():
        return question_of(_dims(shape), spelled(arguments), arguments)


def bit_fields(arguments: Arguments) -> Masks:
    return read_masks(_OP, *(arguments[name] for name in Masks._fields))


def spelled(arguments: Arguments) -> tuple[Any, ...]:
    """Return the subscript, even where only some dialects accept the stride of a shrink."""
    begin, end, masks = arguments["begin"], arguments["end"], bit_fields(arguments)
    spans = read_spans(_OP, begin, end, arguments["strides"])
    strides = [1 if masks.shrink_axis_mask >> i & 1 else span.step for i, span in enumerate(spans)]
    return index_from_masks(begin, end, strides, *masks)


def question_of(
    dims: Dims,
    index: tuple[Any, ...],
    arguments: Arguments | None = None,
    length: int | None = None,
) -> Question:
    shape_argument(_OP, "shape", [dim for dim in dims if not isinstance(dim, str | None)])
    is_open = any(isinstance(dim, str | None) for dim in dims)
    shape: Any = with_lengths(dims, read_index(_OP, index), length) if is_open else dims
    subscript = resolve(_OP, shape, read_index(_OP, index, shape))
    rank = max(map(len, (shape, subscript.selection.shape, subscript.shape)))
    if rank > MOST_AXES:
        raise UsageError(f"that takes a tensor of {rank} axes; the limit is {MOST_AXES}")
    if math.prod(filter(None, subscript.picked)) * len(subscript.arrays) > _MOST_INDICES:
        raise UsageError(
            f"the lists broadcast to shape {list(subscript.picked)}; "
            f"the limit is {_MOST_INDICES:,} indices in all"
        )
    return Question(shape, index, subscript, arguments, dims)


@contextlib.contextmanager
def _refusals_as_usage() -> Iterator[None]:
    try:
        yield
    except InvalidArgument as invalid:
        raise UsageError(invalid.message) from None


def _dims(text: str) -> Dims:
    """A name or `?` stands for any length."""
    words = _words(re.sub(r"(?<=\d)x(?=[\d?])", ",", text))
    if not all(word == "?" or word.isidentifier() or _is_number(word) for word in words):
        raise _misread("shape", text, "lengths, names or ? with commas between them, such as N,5,?")
    return tuple(
        _number(word) if _is_number(word) else None if word in ("?", "None") else word
        for word in words
    )


def _is_number(word: str) -> bool:
    return word in LIMITS or bool(re.fullmatch(r"[-+]?[0-9]{1,30}", word))


def _number(word: str) -> int:
    return LIMITS[word] if word in LIMITS else int(word)


def _numbers(name: str, text: str) -> list[int]:
    if not all(map(_is_number, words := _words(text))):
        raise _misread(name, text, "integers with commas between them, such as 4,5,6")
    return list(map(_number, words))


def _words(text: str) -> list[str]:
    """Read `1,-2`, `1 -2`, `[1, -2]` or `(1,)`."""
    inside = text.strip()
    if inside[:1] + inside[-1:] in ("[]", "()"):
        inside = inside[1:-1].strip()
    return re.split(r"\s*,\s*|\s+", inside.removesuffix(",").strip()) if inside else []


def _mask(name: str, text: str) -> int | list[int]:
    # A leading zero is refused: 010 could be ten, a bit field or a list.
    if re.fullmatch(r"-?(0|[1-9][0-9]{0,29}|0b[01]{1,64}|0x[0-9a-f]{1,16})", text.strip().lower()):
        return int(text.strip(), 0)
    if not re.search(r"\d\d", text):
        with contextlib.suppress(UsageError):
            return _numbers(name, text)
    raise _misread(name, text, "a number such as 6 or 0b110, or a list such as 0,1,1")


def _misread(name: str, text: str, allowed: str) -> UsageError:
    return UsageError(f"--{name.replace('_', '-')} is {reprlib.repr(text)}; it takes {allowed}")
