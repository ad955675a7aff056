"""What a lowering works with: one node, its input values, and the draft to add nodes to."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from refops_conformance.draft import Draft, Source, symbolic
from refops_conformance.model import Node, Tensor
from refops_conformance.tensors import index_list


class Writer(NamedTuple):
    draft: Draft
    node: Node
    arrays: list[Any]  # None where an input is skipped

    @property
    def attributes(self) -> dict[str, Any]:
        return dict(self.node.attributes)

    def like_the_arguments(self, name: str, tensor: Tensor, is_open: bool = False) -> str:
        """Add a source in the form of the node's first argument, or else of its data.

        With open dims, cases of many shapes lower to one graph and share its compilation.
        """
        draft, (data, *arguments) = self.draft, self.node.inputs
        own = draft.sources.get(data)
        is_generic = own is not None and own.dims is not None
        form: Any = "input" if is_generic or arguments else "initializer"
        if arguments and arguments[0] in draft.sources:
            form = draft.sources[arguments[0]].form
        if draft.opset < 10:  # where Slice's become attributes
            form = "initializer"
        name = draft.new_name(name)
        has_open_dims = is_open and is_generic and form == "input" and tensor.shape
        dims = symbolic(name, len(tensor.shape)) if has_open_dims else None
        return draft.give(name, Source(tensor, form, dims))

    def on_axes(self, op: str, value: str, axes: Sequence[int]) -> str:
        """Add a Squeeze or an Unsqueeze, if there are any axes."""
        if not axes:
            return value
        name = self.draft.give("axes", Source(index_list(tuple(axes)), "initializer"))
        return self.draft.add(op, value, name)

    def transposed(self, value: str, perm: Sequence[int]) -> str:
        if list(perm) == sorted(perm):
            return value
        return self.draft.add("onnx.Transpose", value, perm=tuple(perm))
