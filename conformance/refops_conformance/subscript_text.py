"""A subscript as a person writes it. Text is parsed, and never evaluated."""

import ast
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from refops_conformance.model import UsageError
from refops_conformance.tensors import Array

MOST_CHARACTERS = 10_000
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


def parse_index(text: str, arrays: Mapping[str, Array] = {}) -> tuple[Any, ...]:
    """Read what stands between the brackets. `arrays` are the names that it may use."""
    body = _tree(text)
    items = body.elts if isinstance(body, ast.Tuple) else [body]
    return tuple(_value(item, arrays) for item in items)


@lru_cache(maxsize=256)
def _tree(text: str) -> ast.expr:
    if len(text) > MOST_CHARACTERS:
        raise UsageError(f"the subscript is longer than {MOST_CHARACTERS:,} characters")
    try:
        match ast.parse(f"x[{text}\n]", mode="eval").body:
            case ast.Subscript(ast.Name(), index):
                return index
    except SyntaxError as error:
        raise UsageError(f"cannot read the subscript [{text}]: {error.msg}") from None
    except (ValueError, RecursionError, MemoryError):
        pass
    raise UsageError(f"cannot read the subscript [{text}]: write one, such as [1:, None, ::-1]")


def _value(node: ast.expr | None, arrays: Mapping[str, Array]) -> Any:
    match node:
        case None:
            return None
        case ast.Constant(value):
            return value
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, ast.Constant(int(number))):
            return -number if isinstance(sign, ast.USub) else +number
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
    if isinstance(item, int):
        return LIMIT_NAMES.get(item, str(item))
    return "..." if item is ... else str(item)
