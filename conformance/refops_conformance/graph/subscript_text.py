"""A subscript as a person writes it. Text is parsed, and never evaluated."""

import ast
import contextlib
import re
import warnings
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from refops_conformance.graph import UsageError
from refops_conformance.graph.tensors import Array

MOST_CHARACTERS = 10_000
_MOST_QUOTED = 80
_MOST_BITS = 256  # far past any bound that matters, and short of what Python refuses to print
# What the subscript of a node calls its index arrays, which are the node's last inputs.
INDEX_NAMES = ("i", "j", "k", "l", "m", "n")
LIMITS = {
    "INT64_MAX": 2**63 - 1,
    "INT64_MIN": -(2**63),
    "INT32_MAX": 2**31 - 1,
    "INT32_MIN": -(2**31),
}
_NAMES = LIMITS | {"newaxis": None, "Ellipsis": ...}
LIMIT_NAMES = {value: name for name, value in LIMITS.items()}


def parse_subscript(text: str) -> tuple[Any, ...]:
    """Read `y = x[1:, 0]`, `x[1:, 0]`, `np.s_[1:, 0]` or `1:, 0`."""
    text = text.strip()
    if wrapped := re.fullmatch(r"(?:\w+\s*=\s*)?[^\W\d][\w.]*\s*\[(.*)\]", text, re.DOTALL):
        return parse_index(wrapped[1])
    if text.startswith("[") and text.endswith("]"):
        # Bare brackets make a list, unless they hold what no list of indices can.
        with contextlib.suppress(UsageError):
            inside = parse_index(text[1:-1])
            if not all(isinstance(item, (int, list)) for item in inside):
                return inside
    return parse_index(text)


def parse_index(text: str, arrays: Mapping[str, Array] = {}) -> tuple[Any, ...]:
    """Read what stands between the brackets. `arrays` are the names that it may use."""
    body = _tree(text)
    items = body.elts if isinstance(body, ast.Tuple) else [body]
    return tuple(_value(item, arrays) for item in items)


@lru_cache(maxsize=256)
def _tree(text: str) -> ast.expr:
    if len(text) > MOST_CHARACTERS:
        raise UsageError(f"the subscript is longer than {MOST_CHARACTERS:,} characters")
    reason = "write one subscript, such as x[1:, None, ::-1]"
    try:
        with warnings.catch_warnings(action="ignore"):  # Python's remarks on odd literals
            tree = ast.parse(f"x[{text}\n]", mode="eval")
        match tree.body:
            case ast.Subscript(ast.Name(), index):
                return index
    except SyntaxError as error:
        reason = error.msg if text.strip() else reason
    except (ValueError, RecursionError, MemoryError):
        pass
    line = " ".join(text.split())
    quoted = line if len(line) <= _MOST_QUOTED else f"{line[:_MOST_QUOTED]} ..."
    raise UsageError(f"cannot read the subscript [{quoted}]: {reason}")


def _value(node: ast.expr | None, arrays: Mapping[str, Array]) -> Any:
    match node:
        case None:
            return None
        case ast.Constant(int(number)) if number.bit_length() > _MOST_BITS:
            raise UsageError(f"the subscript has an integer of more than {_MOST_BITS} bits")
        case ast.Constant(value):
            return value
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, ast.Constant() | ast.Name() as operand):
            if isinstance(signed := _value(operand, arrays), int):
                return -signed if isinstance(sign, ast.USub) else +signed
        case ast.Slice(start, stop, step):
            return slice(*(_value(part, arrays) for part in (start, stop, step)))
        case ast.List(items) | ast.Tuple(items):
            return [_value(item, arrays) for item in items]
        case ast.Name(name) if name in arrays:
            return arrays[name]
        case ast.Name(name) | ast.Attribute(ast.Name(), name) if name in _NAMES:
            return _NAMES[name]
    what = f"the name {node.id!r}" if isinstance(node, ast.Name) else "an expression"
    raise UsageError(
        f"the subscript has {what}; it may hold integers, slices, ..., None, True, False, "
        f"lists and the names {', '.join([*arrays, *LIMITS])}"
    )


def index_text(index: Any) -> str:
    """Return what would stand between the brackets. A string stands for itself."""
    return ", ".join(map(_item_text, index if isinstance(index, tuple) else (index,))) or "()"


def _item_text(item: Any) -> str:
    if isinstance(item, slice):
        parts = (item.start, item.stop, *([] if item.step is None else [item.step]))
        return ":".join("" if part is None else _item_text(part) for part in parts)
    if isinstance(item, np.ndarray):
        return str(item.tolist())
    if isinstance(item, list):
        return f"[{', '.join(map(_item_text, item))}]"
    if isinstance(item, int):
        return LIMIT_NAMES.get(item, str(item))
    return "..." if item is ... else str(item)


def subscript_of(index: str, *arrays: Array | None) -> tuple[Any, ...]:
    pairs = zip(INDEX_NAMES, arrays, strict=False)
    return parse_index(index, {name: array for name, array in pairs if array is not None})
