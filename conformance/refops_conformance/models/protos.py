"""Walk the nodes and tensors of an ONNX model."""

from collections.abc import Iterator

import onnx


def name_of(node: onnx.NodeProto) -> str:
    return str(node.name or next(iter(node.output), node.op_type))


def subgraphs(node: onnx.NodeProto) -> list[onnx.GraphProto]:
    return [g for a in node.attribute for g in ([a.g] if a.HasField("g") else a.graphs)]


def reads_of(node: onnx.NodeProto) -> list[str]:
    """Return its inputs, and the outer values that its subgraphs read."""
    names = [name for name in node.input if name]
    for graph in subgraphs(node):
        own = {each.name for each in (*graph.input, *graph.initializer)}
        own |= {name for inner in graph.node for name in inner.output}
        read = [
            *(n for inner in graph.node for n in reads_of(inner)),
            *(p.name for p in graph.output),
        ]
        names += [name for name in read if name not in own]
    return names


def all_nodes(body: onnx.GraphProto | onnx.FunctionProto) -> Iterator[onnx.NodeProto]:
    for node in body.node:
        yield node
        for graph in subgraphs(node):
            yield from all_nodes(graph)


def stored_tensors(model: onnx.ModelProto) -> Iterator[onnx.TensorProto]:
    nodes = list(all_nodes(model.graph))
    attributes = [attribute for node in nodes for attribute in node.attribute]
    graphs = [model.graph, *(graph for node in nodes for graph in subgraphs(node))]
    sparse = [tensor for graph in graphs for tensor in graph.sparse_initializer]
    sparse += [t for a in attributes for t in (a.sparse_tensor, *a.sparse_tensors)]
    yield from (tensor for graph in graphs for tensor in graph.initializer)
    yield from (tensor for attribute in attributes for tensor in (attribute.t, *attribute.tensors))
    yield from (part for tensor in sparse for part in (tensor.values, tensor.indices))
