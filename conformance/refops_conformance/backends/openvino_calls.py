"""How OpenVINO's Python functions build its own operators, for the backend and for scripts."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

FUNCTIONS = {
    "Slice": "slice",
    "SliceScatter": "slice_scatter",
    "ScatterNDUpdate": "scatter_nd_update",
    "Gather": "gather",
    "GatherND": "gather_nd",
    "GatherElements": "gather_elements",
    "ScatterUpdate": "scatter_update",
    "ScatterElementsUpdate": "scatter_elements_update",
    "VariadicSplit": "variadic_split",
    "Pad": "pad",
    "Roll": "roll",
}
# Where a function takes an attribute before the last input.
_ATTRIBUTE_AT = {"VariadicSplit": (1, "axis"), "Pad": (3, "pad_mode")}


def python_call(
    op: str, inputs: Sequence[Any], attributes: Mapping[str, Any], literal: Callable[[Any], Any]
) -> tuple[str, str, list[Any], dict[str, Any]]:
    """Return the opset's module, the function, and its arguments by position and by name.

    An `axis` that the operation takes as an input is made a constant by the function.
    """
    given, named = list(inputs), dict(attributes)
    if op in _ATTRIBUTE_AT:
        position, name = _ATTRIBUTE_AT[op]
        given.insert(position, literal(named.pop(name)))
    if "use_init_val" in named:
        named["use_init_val"] = bool(named["use_init_val"])
    return "opset4" if named.pop("version", 15) == 3 else "opset15", FUNCTIONS[op], given, named
