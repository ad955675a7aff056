"""OpenVINO: an ONNX model through its importer, or a graph of its own operators."""

from typing import Any

from refops_conformance.backends.builtin.openvino import MASKS, RAW_TYPES
from refops_conformance.backends.openvino_calls import python_call
from refops_conformance.graph import Node
from refops_conformance.graph.tensors import NARROW
from refops_conformance.reports.repro.calls import Calls, Task
from refops_conformance.reports.repro.literals import call, listed, quoted, table
from refops_conformance.reports.repro.raw_memory import array_of, bytes_of

_TYPES = RAW_TYPES | {"string": "string"}


def openvino(task: Task) -> Calls:
    graph = task.graph
    imported = ["model = ov.Core().read_model(model.SerializeToString())"]
    prepare = imported if task.is_onnx else _build(task)
    # The importer takes an input that has an initializer for a constant.
    fed = [port for port in graph.inputs if port.name not in dict(graph.defaults)]
    if len(fed) < len(graph.inputs) or any(port.dtype in (*RAW_TYPES, "string") for port in fed):
        inputs = listed(_tensor(*task.sources[port.name]) for port in fed)
    else:
        inputs = "[ov.Tensor(x) for x in feeds.values()]"
    is_evaluator = task.options.get("engine", "").lower() == "evaluator"
    if is_evaluator:
        run = [
            "outputs = [ov.Tensor(port.get_element_type(), [0]) for port in model.outputs]",
            f"assert model.evaluate(outputs, {inputs})",
            task.returning("[np.array(y.data) for y in outputs]"),
        ]
    else:
        device = task.options.get("device", "CPU").upper()
        settings = {"INFERENCE_PRECISION_HINT": '"f32"'}
        settings |= {"INFERENCE_NUM_THREADS": str(task.threads)} if device == "CPU" else {}
        prepare += [
            f"settings = {table(settings)}",
            f"request = ov.compile_model(model, {quoted(device)}, settings).create_infer_request()",
        ]
        run = [task.returning(f"request.infer({inputs}).to_tuple()")]
    halves = [y for y, port in task.outputs if port.dtype == "bfloat16"]
    tensors = "outputs" if is_evaluator else "request.output_tensors"
    run += [
        f"{y} = {array_of(f'{y}.tobytes()', f'list({tensors}[{n}].shape)', port.dtype)}"
        for n, (y, port) in enumerate(task.outputs)
        if port.dtype in NARROW
    ]
    return Calls(prepare, [*run, *(f"{y} = {y}.view(ml_dtypes.bfloat16)" for y in halves)])


def _tensor(array: str, dtype: str) -> str:
    if dtype == "bfloat16":
        return f'ov.Tensor({array}.view("uint16"), ov.Shape({array}.shape), ov.Type.bf16)'
    if dtype in RAW_TYPES:
        stored = f'np.frombuffer({bytes_of(array)}, "uint8").copy()'
        return f"ov.Tensor({stored}, ov.Shape({array}.shape), ov.Type.{RAW_TYPES[dtype]})"
    return f"ov.Tensor({array}.astype(str))" if dtype == "string" else f"ov.Tensor({array})"


def _build(task: Task) -> list[str]:
    tensors = {name: f"ov.op.Constant({_tensor(*each)})" for name, each in task.sources.items()}
    lines = []
    # The length of split_lengths cannot be open, as it says how many outputs there are.
    splits = (node for node in task.graph.nodes if node.op == "openvino.VariadicSplit")
    fixed = {node.inputs[1]: [len(node.outputs)] for node in splits}
    for number, (name, dtype, dims) in enumerate(task.graph.inputs):
        shape = fixed.get(name) or [dim if isinstance(dim, int) else -1 for dim in dims]
        kind = f"ov.Type.{_TYPES[dtype]}" if dtype in _TYPES else f"np.{dtype}"
        tensors[name] = f"x{number}"
        lines.append(f"x{number} = ov.opset15.parameter({shape}, {kind}, name={quoted(name)})")
    for y, op, inputs, node in task.nodes(tensors):
        attributes = dict(node.attributes)
        if op == "StridedSlice":  # `strided_slice` cannot leave out the strides
            masks = table({name: str(bits) for name, bits in _mask_lists(task, node).items()})
            create = 'ov.utils.node_factory.NodeFactory("opset1").create'
            lines.append(call(y, create, [quoted(op), listed(inputs), masks], {}))
        else:
            opset, function, given, named = python_call(op, inputs, attributes, ascii)
            if op == "VariadicSplit":
                lines.append(call("split", f"ov.{opset}.{function}", given, named))
                lines.append(f"[{y}] = split.outputs()")
            else:
                lines.append(call(y, f"ov.{opset}.{function}", given, named))
    parameters = listed(tensors[port.name] for port in task.graph.inputs)
    return [*lines, f"model = ov.Model({listed(y for y, _ in task.outputs)}, {parameters})"]


def _mask_lists(task: Task, node: Node) -> dict[str, list[int]]:
    """A bit field becomes a list as long as the other lists, or else as `begin`."""
    masks: dict[str, Any] = {name: dict(node.attributes).get(name, 0) for name in MASKS}
    shapes = {port.name: port.dims for port in task.graph.inputs}
    shapes |= {name: tensor.shape for name, tensor, _ in task.graph.constants}
    counts = [dim for dim in shapes.get(node.inputs[1], ()) if isinstance(dim, int)]
    lengths = [len(mask) for mask in masks.values() if isinstance(mask, tuple)]
    bits = range(max(lengths or [*counts, *(mask.bit_length() for mask in masks.values())]))
    return {
        name: list(mask) if isinstance(mask, tuple) else [mask >> bit & 1 for bit in bits]
        for name, mask in masks.items()
    }
