"""The converters: write the source's program, convert it, and run that on ONNX Runtime."""

from refops_conformance.backends.builtin import onnx_version_converter
from refops_conformance.backends.builtin.tf2onnx import TRACED, converting
from refops_conformance.backends.builtin.torch_onnx import exporting
from refops_conformance.backends.torch_calls import TORCH
from refops_conformance.reports.repro.calls import Calls, Task
from refops_conformance.reports.repro.libraries import program_of
from refops_conformance.reports.repro.runtimes import optimiser


def torch_onnx(task: Task) -> Calls:
    program = program_of(TORCH, task)
    prepare, run = optimiser("exported.model_proto", task)
    return Calls([*program.definition, *exporting(program, dict(task.feeds)), *prepare], run)


def tf2onnx(task: Task) -> Calls:
    program, (prepare, run) = program_of(TRACED, task), optimiser("model", task)
    names = [port.name for port in program.inputs]
    renaming = f"feeds = {{new.name: feeds[old] for new, old in zip(model.graph.input, {names!a})}}"
    return Calls([*program.definition, *converting(program), *prepare[1:]], [renaming, *run[1:]])


def version_converter(task: Task) -> Calls:
    mode = "down" if "down" in task.modes else "up"
    prepare, run = optimiser("model", task)
    trying = [
        f"for opset in {onnx_version_converter.targets(mode, task.graph.opset)}:",
        "    with contextlib.suppress(RuntimeError, onnx.version_converter.ConvertError):",
        "        model = onnx.version_converter.convert_version(model, opset)",
        "        break",
        'print("converted to opset", model.opset_import[0].version)',
    ]
    return Calls([*trying, *prepare[1:]], run)
