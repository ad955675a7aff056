"""The record of a planted fault, and decorators that make one from a function."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeAlias, TypeVar

from planted.graph import Array
from planted.kernels.call import Call, Result, call_kernel
from planted.kernels.gather import GatherCall, gather_kernel
from planted.kernels.gather_elements import gather_elements_kernel
from planted.kernels.gather_nd import GatherNDCall, gather_nd_kernel
from planted.kernels.scatter_elements import ScatterElementsCall, scatter_elements_kernel
from planted.kernels.scatter_nd import ScatterCall, scatter_kernel
from planted.kernels.slice import SliceCall, slice_kernel
from planted.kernels.trilu import TriluCall, trilu_kernel
from planted.passes import Rewrite
from planted.runtime import Hooks
from planted.script import Script
from planted.shapes import ShapeRule
from planted.witness import Op, Value, Witness, build_witness

Kind: TypeAlias = Literal["bounds", "form", "data", "context"]
Part = TypeVar("Part", bound=Callable[..., Any])


@dataclass(frozen=True)
class Fault:
    name: str
    op: str
    kind: Kind
    set_name: str
    summary: str
    hooks: Hooks
    # Builds a new model and new feeds on every call.
    witness: Callable[[], Witness]


@dataclass(frozen=True)
class Planter:
    """Decorators for the faults of one set and kind.

    The decorated function is the faulty part. It lends the fault its name, and its docstring is
    the summary. The decorator's arguments are the outputs and the opset of the witness.
    """

    set_name: str
    kind: Kind

    def slice(
        self, *outputs: Op, opset: int = 18
    ) -> Callable[[Callable[[SliceCall], Array]], Fault]:
        return self.hooks("Slice", lambda f: Hooks({"Slice": slice_kernel(f)}), outputs, opset)

    def scatter(
        self, *outputs: Op, opset: int = 18
    ) -> Callable[[Callable[[ScatterCall], Array]], Fault]:
        op = "ScatterND"
        return self.hooks(op, lambda f: Hooks({op: scatter_kernel(f)}), outputs, opset)

    def trilu(
        self, *outputs: Op, opset: int = 18
    ) -> Callable[[Callable[[TriluCall], Array]], Fault]:
        return self.hooks("Trilu", lambda f: Hooks({"Trilu": trilu_kernel(f)}), outputs, opset)

    def gather(
        self, *outputs: Op, opset: int = 18
    ) -> Callable[[Callable[[GatherCall], Array]], Fault]:
        op = "Gather"
        return self.hooks(op, lambda f: Hooks({op: gather_kernel(f)}), outputs, opset)

    def gather_nd(
        self, *outputs: Op, opset: int = 18
    ) -> Callable[[Callable[[GatherNDCall], Array]], Fault]:
        op = "GatherND"
        return self.hooks(op, lambda f: Hooks({op: gather_nd_kernel(f)}), outputs, opset)

    def gather_elements(
        self, *outputs: Op, opset: int = 18
    ) -> Callable[[Callable[[GatherCall], Array]], Fault]:
        op = "GatherElements"
        return self.hooks(op, lambda f: Hooks({op: gather_elements_kernel(f)}), outputs, opset)

    def scatter_elements(
        self, *outputs: Op, opset: int = 18
    ) -> Callable[[Callable[[ScatterElementsCall], Array]], Fault]:
        op = "ScatterElements"
        return self.hooks(op, lambda f: Hooks({op: scatter_elements_kernel(f)}), outputs, opset)

    def kernel(
        self, op: str, *outputs: Value, opset: int = 18
    ) -> Callable[[Callable[[Call], Result]], Fault]:
        """Replace the kernel of any of `SCHEMA_OPERATORS`."""
        return self.hooks(op, lambda f: Hooks({op: call_kernel(f)}), outputs, opset)

    def rewrite(self, op: str, *outputs: Value, opset: int = 18) -> Callable[[Rewrite], Fault]:
        return self.hooks(op, lambda f: Hooks(rewrites={op: f}), outputs, opset)

    def rewrite_at(self, root: str, blamed: str, *outputs: Op) -> Callable[[Rewrite], Fault]:
        """Plant a rule whose pattern ends in another operator than the one that it gets wrong."""
        return self.hooks(blamed, lambda f: Hooks(rewrites={root: f}), outputs, 18)

    def shape_rule(self, op: str, *outputs: Op, opset: int = 18) -> Callable[[ShapeRule], Fault]:
        return self.hooks(op, lambda f: Hooks(shape_rules={op: f}), outputs, opset)

    def hooks(
        self,
        op: str,
        install: Callable[[Part], Hooks],
        outputs: tuple[Value, ...] | Script,
        opset: int,
    ) -> Callable[[Part], Fault]:
        """The general form: `install` says where in the runtime the function goes."""

        witness = (
            partial(outputs.build, opset)
            if isinstance(outputs, Script)
            else partial(build_witness, outputs, opset)
        )

        def record(part: Part) -> Fault:
            return Fault(
                name=part.__name__,
                op=f"onnx.{op}",
                kind=self.kind,
                set_name=self.set_name,
                summary=part.__doc__ or "",
                hooks=install(part),
                witness=witness,
            )

        return record
