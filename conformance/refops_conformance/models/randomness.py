"""Turn the random numbers that a model draws into inputs, so that two runs can be compared."""

import copy

import onnx

from refops_conformance.backends.onnx_model import declare
from refops_conformance.graph import Port
from refops_conformance.models.arrays import Values
from refops_conformance.models.scope import op_of

_DRAWING = ("RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike")


def is_random(node: onnx.NodeProto) -> bool:
    return op_of(node).removeprefix("onnx.") in (*_DRAWING, "Bernoulli", "Multinomial")


def seed_random_nodes(model: onnx.ModelProto, seed: int) -> None:
    for number, node in enumerate(filter(is_random, model.graph.node)):
        if all(attribute.name != "seed" for attribute in node.attribute):
            node.attribute.append(onnx.helper.make_attribute("seed", float(seed % 2**20 + number)))


def with_noise_as_inputs(model: onnx.ModelProto, noise: Values) -> onnx.ModelProto:
    """`noise` has the output of each random node."""
    frozen = copy.deepcopy(model)
    for node in list(filter(is_random, frozen.graph.node)):
        frozen.graph.node.remove(node)
    for port in [port for port in frozen.graph.value_info if port.name in noise]:
        frozen.graph.value_info.remove(port)
    ports = (Port(name, t.dtype, (None,) * len(t.shape)) for name, t in noise.items())
    declare(frozen.graph.input, ports)
    return frozen
