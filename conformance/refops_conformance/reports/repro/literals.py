"""Text and tensors as Python source. Whatever comes from outside enters a script through here."""

import math
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from refops_conformance.evaluate.notation import nested
from refops_conformance.formats.tensors import MOST_LISTED, packed
from refops_conformance.graph import Tensor
from refops_conformance.graph.huge import is_abridged, period_of
from refops_conformance.graph.tensors import FROM_ML_DTYPES, to_array, to_tensor
from refops_conformance.triage.formulas import Count, Formula, formula_of

_WIDTH = 100
_HANGING = " " * len("feeds = {")


def escaped(text: str) -> str:
    return text.encode("unicode_escape").decode()


def quoted(text: str) -> str:
    return '"' + escaped(text).replace('"', '\\"') + '"'


def listed(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"


def table(entries: Mapping[str, str]) -> str:
    """Return a dict whose values are source already, with as many on a line as fit."""
    lines: list[str] = []
    for item in (f"{quoted(key)}: {value}" for key, value in entries.items()):
        if lines and len(lines[-1] + item) + len(_HANGING) + 3 <= _WIDTH:
            lines[-1] += f", {item}"
        else:
            lines.append(item)
    return "{" + f",\n{_HANGING}".join(lines) + "}"


def call(result: str, function: str, arguments: list[str], attributes: Mapping[str, Any]) -> str:
    """Return an assignment. The arguments are source already, and the attributes are not."""
    every = [*arguments, *(f"{name}={_attribute(value)}" for name, value in attributes.items())]
    if len(line := f"{result} = {function}({', '.join(every)})") <= _WIDTH:
        return line
    return "\n".join([f"{result} = {function}(", *indented(f"{each}," for each in every), ")"])


def _attribute(value: str | int | Iterable[int]) -> str:
    if isinstance(value, str):
        return quoted(value)
    return str(value if isinstance(value, int) else list(value))


def indented(statements: Iterable[str]) -> list[str]:
    return [textwrap.indent(statement, "    ") for statement in statements]


def numpy_type(dtype: str) -> str:
    if dtype in FROM_ML_DTYPES:
        return f"ml_dtypes.{dtype}"
    return "object" if dtype == "string" else quoted(dtype)


def array(tensor: Tensor) -> str:
    """Return an expression for a writable array with the tensor's very bytes."""
    dtype, shape, data = numpy_type(tensor.dtype), list(tensor.shape), tensor.data
    if 0 in shape:
        return f"np.empty({shape}, {dtype})"
    if is_abridged(tensor):
        period, size = period_of(tensor), math.prod(shape)
        repeated = f"np.tile({array(to_tensor(period))}, {-(-size // len(period))})"
        return f"{repeated}[:{size}].reshape({shape})"
    if (formula := formula_of(tensor)) is not None:
        return _by_formula(formula, tensor)
    if isinstance(data, tuple):
        return f"np.array({nested(list(map(quoted, data)), shape)}, {dtype})"
    if math.prod(shape) <= MOST_LISTED and (texts := numbers(tensor)):
        return f"np.array({nested(texts, shape)}, {dtype})"
    unpacked = f'bytearray(zlib.decompress(base64.b64decode("{packed(data)}")))'
    return f"np.ndarray({shape}, {dtype}, {unpacked})"


def _by_formula(formula: Formula, tensor: Tensor) -> str:
    dtype, shape = numpy_type(tensor.dtype), list(tensor.shape)
    if not isinstance(formula, Count):
        return f"np.full({shape}, {formula}, {dtype})"
    terms = f" % {formula.period}" if formula.period else ""
    terms += f" {'+' if formula.first > 0 else '-'} {abs(formula.first)}" if formula.first else ""
    counts = f"np.arange({math.prod(shape)}){terms}"
    calls = [".astype(str)"] * (tensor.dtype == "string") + [f".astype({dtype})"]
    calls += [f".reshape({shape})"] * (len(shape) > 1)
    return (f"({counts})" if terms else counts) + "".join(calls)


def numbers(tensor: Tensor) -> list[str] | None:
    """Return the elements as literals, unless a literal loses a bit, as of a NaN's payload."""
    flat = to_array(tensor).ravel()
    items = flat.tolist()
    if tensor.dtype == "float32":
        items = [float(str(item)) for item in flat]  # 0.1, not 0.10000000149011612
    texts, values = zip(*map(_number, items), strict=True)
    return list(texts) if to_tensor(np.array(values, flat.dtype)).data == tensor.data else None


def _number(value: complex) -> tuple[str, complex]:
    """Return a literal, and the value that it gives."""
    if isinstance(value, complex):
        (real, x), (imag, y) = _number(value.real), _number(value.imag)
        return f"complex({real}, {imag})", complex(x, y)
    if not math.isfinite(value):
        text = f"{'-' * (math.copysign(1, value) < 0)}{abs(value)}"
        return text.replace("nan", "np.nan").replace("inf", "np.inf"), float(text)
    return (repr(value).removesuffix(".0") if value else repr(value)), value
