"""Compile a model (load, propagate shapes, rewrite, bind kernels) and run it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import onnx

from planted.functions import Binder, bind_attributes
from planted.graph import Array, Graph, Shape, Site
from planted.kernels import KERNELS, Kernel
from planted.loader import load
from planted.passes import SOUND_REWRITES, Rewrite, apply_rewrites
from planted.shapes import SHAPE_RULES, ShapeRule, propagate_shapes


@dataclass(frozen=True)
class Hooks:
    """Parts to swap into the runtime, most keyed by the type of node that they handle."""

    kernels: Mapping[str, Kernel] = field(default_factory=dict)
    shape_rules: Mapping[str, ShapeRule] = field(default_factory=dict)
    rewrites: Mapping[str, Rewrite] = field(default_factory=dict)
    bind_attributes: Binder = bind_attributes


class Program:
    """One compiled graph: a model's own, or a body. Bodies get the same passes and hooks."""

    def __init__(self, graph: Graph, hooks: Hooks) -> None:
        propagate_shapes(graph, {**SHAPE_RULES, **hooks.shape_rules})
        apply_rewrites(graph, hooks.rewrites)
        apply_rewrites(graph, SOUND_REWRITES)
        self._steps = []
        for node in graph.nodes:
            site = Site(graph, node)
            for name, body in node.bodies.items():
                graph.share_with(body)
                site.runners[name] = Program(body, hooks).run
            self._steps.append((hooks.kernels.get(node.op, KERNELS[node.op]), site, node.reads))
        self._stored: dict[str, Array] = {**graph.constants, **graph.defaults}
        # Kernels return new arrays, so only feeds, constants and repeats need a copy.
        computed = {name for node in graph.nodes for name in node.outputs}
        self._outputs = [
            (name, name in computed and name not in graph.outputs[:position])
            for position, name in enumerate(graph.outputs)
        ]

    def run(self, given: dict[str, Array]) -> list[Array]:
        values = self._stored | given
        for kernel, site, reads in self._steps:
            node = site.node
            result = kernel(site, *map(values.get, reads))
            if isinstance(result, list):
                # An output with an empty name must not pass for a skipped input.
                values.update(pair for pair in zip(node.outputs, result, strict=True) if pair[0])
            else:
                values[node.output] = result
        return [values[name] if fresh else values[name].copy() for name, fresh in self._outputs]


class CompiledModel:
    def __init__(self, model: onnx.ModelProto, hooks: Hooks) -> None:
        graph = self._graph = load(model, hooks.bind_attributes)
        self._program = Program(graph, hooks)
        self._required = [name for name in graph.inputs if name not in graph.defaults]

    @np.errstate(all="ignore")
    def run(self, inputs: Sequence[Array] | Mapping[str, Array]) -> list[Array]:
        """Run on arrays in graph-input order, or by name. Inputs with a default may be left out."""
        return self._program.run(self._bind(inputs))

    def _bind(self, inputs: Sequence[Array] | Mapping[str, Array]) -> dict[str, Array]:
        declared, shapes = self._graph.inputs, self._graph.shapes
        if not isinstance(inputs, Mapping):
            names = declared if len(inputs) == len(declared) else self._required
            if len(inputs) != len(names):
                raise ValueError(f"{len(inputs)} arrays were given for the inputs {list(names)}")
            inputs = dict(zip(names, inputs, strict=True))
        values: dict[str, Array] = {}
        for name, given in inputs.items():
            if name not in declared:
                raise ValueError(f"{name!r} is not among the inputs {list(declared)}")
            array = values[name] = np.asarray(given)
            if array.dtype != declared[name]:
                raise ValueError(f"input {name!r} is {array.dtype}; it must be {declared[name]}")
            shape = shapes.get(name)
            if shape is not None and shape != array.shape and not _fits(array.shape, shape):
                raise ValueError(f"input {name!r} has shape {array.shape}; it must be {shape}")
        for name in self._required:
            if name not in values:
                raise ValueError(f"input {name!r} is missing")
        return values


def _fits(actual: tuple[int, ...], declared: Shape) -> bool:
    return len(actual) == len(declared) and all(
        wanted is None or wanted == size for size, wanted in zip(actual, declared, strict=True)
    )
