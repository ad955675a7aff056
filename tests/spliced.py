"""For the tests of --model: ordinary models with a fault spliced in, and a model's cases."""

import numpy as np
import onnx
from onnx import numpy_helper

from refops_conformance.models.arrays import read_inputs
from refops_conformance.models.inventory import fold
from refops_conformance.models.loading import inlined, read_model, without_weights
from refops_conformance.models.nodes import indexing_nodes
from refops_conformance.models.observing import observe

# Each makes `b` of `a`, both float[6, 8]. Its nodes are named after their outputs.
FAULTS = {
    "descending_range": """
        shape = Shape(x)  rows = Gather(shape, zero)  last = Sub(rows, one)
        down = Range(last, minus, minus)  turned = Gather(a, down)
        total = ReduceSum(turned, front)  b = Add(a, total)""",
    "covering_scatter": """
        update = Tanh(a)  added = ScatterND<reduction = "add">(a, every_row, update)
        b = Trilu(added, minus)""",
    "two_squeezes": """
        wide = Reshape(a, with_units)  once = Squeeze(wide, back)  twice = Squeeze(once, front)
        b = MatMul(twice, w0)""",
    "none": "b = Tanh(a)",
}
_CONSTANTS = """int64 zero = {0}, int64 one = {1}, int64 minus = {-1}, int64[1] front = {0},
    int64[1] back = {-1}, int64[6, 1] every_row = {0, 1, 2, 3, 4, 5},
    int64[4] with_units = {1, 6, 8, 1}, int64[3] heads = {6, 2, 4}, int64[2] flat = {6, 8}"""


def _layer(n, x, y):
    return f"""
        m{n} = MatMul({x}, w{n})  s{n} = Add(m{n}, c{n})  h{n} = Reshape(s{n}, heads)
        t{n} = Transpose<perm = [0, 2, 1]>(h{n})  e{n} = Softmax(t{n})  f{n} = Reshape(e{n}, flat)
        r{n} = Add(f{n}, {x})  n{n} = LayerNormalization(r{n}, c{n})  {y} = Tanh(n{n})"""


def spliced(middle, constants=""):
    """`middle` is the name of a fault, or nodes of one's own."""
    rows = "n" if middle == "descending_range" else 6  # or else the Range is folded
    before = _layer(0, "x", "p") + _layer(1, "p", "a")
    after = _layer(2, "b", "q") + _layer(3, "q", "y")
    model = onnx.parser.parse_model(f"""<ir_version: 9, opset_import: ["": 18]>
        g (float[{rows}, 8] x) => (float[6, 8] y) <{_CONSTANTS}{constants}>
        {{ {before} {FAULTS.get(middle, middle)} {after} }}""")
    random = np.random.default_rng(0)
    for n in range(4):
        for name, shape in ((f"w{n}", (8, 8)), (f"c{n}", (8,))):
            weight = random.standard_normal(shape).astype(np.float32)
            model.graph.initializer.append(numpy_helper.from_array(weight, name))
    return model


def entries_of(path, inputs=None, profile="smoke"):
    """Return each pattern with its parts, as a check would draw them."""
    model = read_model(path)
    uses, seen = indexing_nodes(without_weights(inlined(model, path), path.parent)), {}
    if inputs:
        seen = observe(
            inlined(model, path), path.parent, read_inputs(inputs, model.graph), uses, 60
        )
    return [each.with_cases(profile, 0) for each in fold(uses, seen)]
