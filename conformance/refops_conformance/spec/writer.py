"""What a lowering works with: one node, its input values, and the builder to add nodes to."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from refops_conformance.graph import Node, Tensor
from refops_conformance.graph.tensors import index_list
from refops_conformance.spec.builder import GraphBuilder, Source, symbolic


class Writer(NamedTuple):
    builder: GraphBuilder
    node: Node
    arrays: list[Any]  # None where an input is skipped
    open_axes: frozenset[int] = frozenset()  # of the data, on which any length has to work

    @property
    def attributes(self) -> dict[str, Any]:
        return dict(self.node.attributes)

    def like_the_arguments(self, name: str, tensor: Tensor, is_open: bool = False) -> str:
        """Add a source in the form of the node's first argument, or else of its data.

        With open dims, cases of many shapes lower to one graph and share its compilation.
        """
        builder, (data, *arguments) = self.builder, self.node.inputs
        own = builder.sources.get(data)
        is_generic = own is not None and own.dims is not None
        form: Any = "input" if is_generic or arguments else "initializer"
        if arguments and arguments[0] in builder.sources:
            form = builder.sources[arguments[0]].form
        if builder.opset < 10:  # where Slice's become attributes
            form = "initializer"
        name = builder.new_name(name)
        has_open_dims = is_open and is_generic and form == "input" and tensor.shape
        dims = symbolic(name, len(tensor.shape)) if has_open_dims else None
        return builder.give(name, Source(tensor, form, dims))

    def on_axes(self, op: str, value: str, axes: Sequence[int]) -> str:
        """Add a Squeeze or an Unsqueeze, if there are any axes."""
        if not axes:
            return value
        name = self.builder.give("axes", Source(index_list(tuple(axes)), "initializer"))
        return self.builder.add(op, value, name)

    def transposed(self, value: str, perm: Sequence[int]) -> str:
        if list(perm) == sorted(perm):
            return value
        return self.builder.add("onnx.Transpose", value, perm=tuple(perm))
