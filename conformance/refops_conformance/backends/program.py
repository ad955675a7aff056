"""Write a graph as a Python function that calls a library. A worker runs it; a script shows it.

Each operator has a template, such as `torch.gather({0}, {dim}, {1})`, with these fields:

    {0}        an input; {0!v} is its value, as a Python number or list; {0!c} a copy via NumPy
    {dim}      an attribute; {flag!b} is one as a bool
    {dim:-1}   either of those, with what stands for it if it is left out
    {*}, {**}  the inputs, or by keyword the attributes, that the template does not name
    {index}    what stands between a subscript's brackets
    {opset}    the graph's opset, and {outputs} how many the node has
    {y}        the outputs; a template without it is an expression
"""

import keyword
import re
import string
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from refops_conformance.backends.layouts import LAYOUTS
from refops_conformance.graph import Graph, Node, Port, Tensor
from refops_conformance.graph.subscript_text import INDEX_NAMES, parse_index
from refops_conformance.graph.tensors import to_array


class Library(NamedTuple):
    calls: Mapping[str, str]  # the template of each operator
    # By dtype, with "" for all the others: from a NumPy array {0} to its tensor, and back.
    tensor: Mapping[str, str] = {"": "{0}"}
    array: Mapping[str, str] = {"": "np.asarray({0})"}
    setup: Sequence[str] = ()  # statements that a process runs once
    modes: Mapping[str, str] = {"": "program"}  # what to call in each

    def to_tensor(self, array: str, dtype: str) -> str:
        return self.tensor.get(dtype, self.tensor[""]).format(array)

    def to_array(self, tensor: str, dtype: str) -> str:
        return self.array.get(dtype, self.array[""]).format(tensor)


class Program:
    """`feeds` are needed where a template takes an input's value, which then is part of the text.

    `literal` gives an expression for a constant as a NumPy array.
    """

    def __init__(
        self,
        library: Library,
        graph: Graph,
        feeds: Mapping[str, Tensor],
        literal: Callable[[str, Tensor], str],
    ) -> None:
        self._library, self._graph = library, graph
        self._known = {**feeds, **{name: tensor for name, tensor, _ in graph.constants}}
        self._dtypes = {name: dtype for name, dtype, _ in graph.inputs}
        self._dtypes |= {name: tensor.dtype for name, tensor, _ in graph.constants}
        self._terms, self._used = _terms(library, graph), set[str]()
        body = [line for node in graph.nodes for line in self._statements(node)]
        self.inputs: list[Port] = [port for port in graph.inputs if port.name in self._used]
        constants = [
            f"{name!a}: {library.to_tensor(literal(name, tensor), tensor.dtype)}"
            for name, tensor, _ in graph.constants
            if name in self._used
        ]
        self.definition = [
            *([f"constants = {{{', '.join(constants)}}}"] if constants else []),
            f"def program({', '.join(self._terms[port.name] for port in self.inputs)}):",
            *(f"    {line}" for line in body),
            f"    return [{', '.join(self._terms[port.name] for port in graph.outputs)}]",
        ]

    def call(self, function: str, outputs: Sequence[str]) -> list[str]:
        """Return statements that take `feeds`, and leave an array in each of `outputs`."""
        library, layout = self._library, LAYOUTS.get(self._graph.layout, "{0}")
        tensors = [
            library.to_tensor(layout.format(f"feeds[{name!a}]"), dtype)
            for name, dtype, _ in self.inputs
        ]
        return [
            f"[{', '.join(outputs)}] = {function}({', '.join(tensors)})",
            *(
                f"{y} = {library.to_array(y, port.dtype)}"
                for y, port in zip(outputs, self._graph.outputs, strict=True)
            ),
        ]

    def _statements(self, node: Node) -> list[str]:
        template, attributes = self._library.calls[node.op], dict(node.attributes)
        named = _names_in(template)
        implied = {"opset": self._graph.opset, "outputs": len(node.outputs)}
        rest = node.inputs[sum(map(str.isdigit, named)) :]
        self._dtypes |= dict.fromkeys(node.outputs, self._dtypes[node.inputs[0]])

        def field(name: str, conversion: str | None) -> str | None:
            if name.isdigit():
                given = node.inputs[int(name) : int(name) + 1]
                spell = {None: self._term, "v": self._value, "c": self._copy}[conversion]
                return spell(*given) if any(given) else None
            match name:
                case "y":
                    return ", ".join(self._terms[each] for each in node.outputs)
                case "*":
                    return ", ".join(map(self._term, filter(None, rest)))
                case "**":
                    others = (key for key in attributes if key not in named)
                    return "".join(f", {key}={field(key, None)}" for key in others)
                case "index":
                    return _subscript(attributes.get(name, "..."), [*map(self._term, rest)])
            if (value := attributes.get(name, implied.get(name))) is None:
                return None
            return ascii(bool(value) if conversion else [*value] if type(value) is tuple else value)

        return _filled(template if "y" in named else f"{{y}} = {template}", field).splitlines()

    def _term(self, name: str) -> str:
        self._used.add(name)
        return self._terms.get(name, "None")

    def _copy(self, name: str) -> str:
        library, dtype = self._library, self._dtypes[name]
        return library.to_tensor(library.to_array(self._term(name), dtype), dtype)

    def _value(self, name: str) -> str:
        if name in self._known:
            return ascii(to_array(self._known[name]).tolist())
        return f"{self._library.to_array(self._term(name), self._dtypes[name])}.tolist()"


def fixed_inputs(library: Library, graph: Graph) -> set[str]:
    """Return the inputs whose values are part of the program's text."""
    return {port.name for port in graph.inputs} & {
        name
        for node in graph.nodes
        for position, name in enumerate(node.inputs)
        if f"{{{position}!v" in library.calls[node.op]
    }


def _terms(library: Library, graph: Graph) -> dict[str, str]:
    """Return an expression for each value. A user's name is kept only where it can do no harm."""
    templates = [*library.tensor.values(), *library.array.values()]
    templates += [library.calls[node.op] for node in graph.nodes]
    taken = {"constants", "self"}.union(*map(_globals_in, templates))
    names = [port.name for port in graph.inputs] + [y for n in graph.nodes for y in n.outputs]
    return {name: f"constants[{name!a}]" for name, _, _ in graph.constants} | {
        name: name
        if re.fullmatch(r"[a-z]\w*", name, re.ASCII)
        and not (keyword.iskeyword(name) or name in taken)
        else f"_{number}"
        for number, name in enumerate(names)
    }


@cache
def _globals_in(template: str) -> set[str]:
    return set(re.findall(r"(?<![\w.])[a-z]\w*(?=[.(\[])", template))


@cache
def _names_in(template: str) -> set[str]:
    return {name for _, name, _, _ in _parts(template) if name is not None}


@cache
def _parts(template: str) -> list[tuple[str, str | None, str | None, str | None]]:
    return list(string.Formatter().parse(template))


def _filled(template: str, field: Callable[[str, str | None], str | None]) -> str:
    parts = []
    for text, name, default, conversion in _parts(template):
        parts += [text, name and (field(name, conversion) or _filled(default or "", field))]
    return "".join(filter(None, parts))


def _subscript(index: str, tensors: list[str]) -> str:
    """Spell the parsed items again, so that nothing else in the text becomes source."""
    # The parser makes no set of any text, so one can mark an expression.
    marked: Any = {name: {tensor} for name, tensor in zip(INDEX_NAMES, tensors, strict=False)}

    def spelled(item: Any) -> str:
        if isinstance(item, slice):
            parts = (item.start, item.stop, *([] if item.step is None else [item.step]))
            return ":".join("" if part is None else spelled(part) for part in parts)
        if isinstance(item, list):
            return f"[{', '.join(map(spelled, item))}]"
        return str(*item) if isinstance(item, set) else "..." if item is ... else ascii(item)

    return ", ".join(map(spelled, parse_index(index, marked))) or "()"
