"""A user's bare kernels: a function of NumPy arrays for each of some operators."""

import contextlib
import difflib
import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from refops_conformance.backends.program import Library
from refops_conformance.graph import UsageError


class Signature(NamedTuple):
    """Each parameter's name, with the field of a template that gives its argument."""

    positional: Mapping[str, str]
    keywords: Mapping[str, str]
    returns_list: bool = False

    def __str__(self) -> str:
        return ", ".join([*self.positional, *(f"{name}=..." for name in self.keywords)])


def single_kernel(target: str) -> tuple[str, str]:
    """Split `operator=module:function`. Any other target has no operator."""
    named = re.fullmatch(r"([\w.]+)=(.+:.+)", target)
    return (named[1], named[2]) if named else ("", target)


def kernel_library(kernels: Mapping[str, bool], signatures: Mapping[str, Signature]) -> Library:
    """The templates call `kernels[operator]`. The argument says which of those take `opset`."""
    calls = {}
    for op, takes_opset in kernels.items():
        positional, keywords, returns_list = signatures[op]
        named = {**keywords, **({"opset": "{opset}"} if takes_opset else {})}
        arguments = [*positional.values(), *(f"{key}={field}" for key, field in named.items())]
        calls[op] = f'{"[{y}] = " * returns_list}kernels["{op}"]({", ".join(arguments)})'
    return Library(calls)


def checked_kernels(
    name: str, kernels: Any, signatures: Mapping[str, Signature]
) -> dict[str, bool]:
    """Return whether each takes `opset`. A wrong signature must not read as a wrong kernel."""
    if not isinstance(kernels, Mapping) or not kernels:
        raise UsageError(
            f"backend {name!r}: KERNELS must be a dict with a function for each of some "
            'operators, such as {"tensorflow.StridedSlice": my_strided_slice}'
        )
    for op, function in kernels.items():
        if op not in signatures:
            raise UsageError(f"backend {name!r}: {_unknown(str(op), list(signatures))}")
        if not callable(function):
            raise UsageError(f"backend {name!r}: the kernel of {op} is no function")
    return {op: _takes_opset(name, op, kernels[op], signatures[op]) for op in kernels}


def _unknown(op: str, known: list[str]) -> str:
    def likeness(other: str) -> float:
        ours, theirs = (re.sub(r"[-_ ]", "", each.lower()) for each in (op, other))
        theirs = theirs if "." in ours else theirs.partition(".")[2]
        return difflib.SequenceMatcher(None, ours, theirs).ratio()

    nearest = sorted(known, key=likeness, reverse=True)[:3]
    return f"there is no operator {op!r}; the nearest are {', '.join(nearest)}"


def _takes_opset(name: str, op: str, function: Callable[..., Any], due: Signature) -> bool:
    with contextlib.suppress(ValueError):  # a native function may have no signature to check
        signature = inspect.signature(function)
        opset = {"opset": 0} if op.startswith("onnx.") and "opset" in signature.parameters else {}
        try:
            signature.bind(*due.positional, **due.keywords, **opset)
        except TypeError as error:
            raise UsageError(
                f"backend {name!r}: the kernel of {op} cannot be called with ({due}): {error}"
            ) from None
        return bool(opset)
    return False
