"""How a bare kernel is called: as its operator's function in `refops.dialects` is."""

import importlib
import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from refops_conformance.backends.kernels import Signature
from refops_conformance.operators import SPELLINGS
from refops_conformance.search.catalogue import SEARCHED
from refops_conformance.spec.record import OUTPUTS, Kind, Spelling


@cache
def signatures() -> dict[str, Signature]:
    return {op: _signature(SPELLINGS[op]) for op in SEARCHED}


def dialect_function(spelling: Spelling) -> Callable[..., Any]:
    """Unless the spelling names another, `onnx.GatherND` has `onnx.gather_nd`."""
    dialect, _, name = spelling.name.lower().partition(".")
    module = importlib.import_module("refops" + f".dialects.{dialect}" * (dialect != "numpy"))
    alike = (each for each in module.__all__ if name in (each, each.replace("_", "")))
    return spelling.function or getattr(module, next(alike))


def _signature(spelling: Spelling) -> Signature:
    """Up to the last tensor, the arguments go by position."""
    fields, count = {}, 0
    for name, parameter in inspect.signature(dialect_function(spelling)).parameters.items():
        default = "" if parameter.default is parameter.empty else f":{parameter.default!r}"
        if spelling.attributes.get(name) is Kind.TEXT:
            fields[name] = f"np.s_[{{{name}}}]"
        elif name in (*spelling.attributes, OUTPUTS):
            fields[name] = f"{{{name}{'!b' * isinstance(parameter.default, bool)}{default}}}"
            continue
        elif name == "opset":
            continue
        elif spelling.is_variadic and name == spelling.parameters[-1]:
            fields[name] = "[{*}]"
        else:
            position = spelling.parameters.index(name) if fields else 0
            is_number = isinstance(parameter.default, int)
            fields[name] = (
                f"{{{position}{f':np.array({parameter.default})' if is_number else default}}}"
            )
        count = len(fields)
    ordered = list(fields.items())
    return Signature(dict(ordered[:count]), dict(ordered[count:]), spelling.has_many_outputs)
