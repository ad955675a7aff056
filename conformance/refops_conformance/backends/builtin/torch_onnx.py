import contextlib
from functools import cache, partial
from typing import Any

from refops_conformance.backends.asking import Declined, ask, ask_for
from refops_conformance.backends.interface import BackendSpec, Feeds, Modes, Run
from refops_conformance.backends.library import Loaded, execute
from refops_conformance.backends.optimised import CONTROL
from refops_conformance.backends.ort_session import ORT_REFUSALS
from refops_conformance.backends.program import Program
from refops_conformance.backends.torch_calls import BARELY_SUPPORTED, TORCH, TORCH_REFUSALS
from refops_conformance.graph import Graph, Node, Port, Tensor
from refops_conformance.graph.tensors import growth, to_array, to_tensor

SPEC = BackendSpec(
    "torch.onnx.export, with fixed and with dynamic shapes",
    "torch",
    "torch",
    rf"{ORT_REFUSALS}|{TORCH_REFUSALS}|NotImplementedError|No ONNX function found"
    r"|GuardOnDataDependentSymNode",  # torch.export documents this limit
    takes_onnx=False,
    native=tuple(TORCH.calls),
    # A complex tensor is exported as pairs of floats.
    lacks=("string", "complex64", "complex128", *BARELY_SUPPORTED),
    case_fractions=(0.025, 0.025),
    most_graphs=66,
    compiles_each_shape=True,
    graphs_per_model=16,
    is_slow=True,
)


def exporting(program: Program, feeds: dict[str, Tensor]) -> list[str]:
    """Return statements that leave `exported`. Open dims are traced at other lengths than fed."""
    examples, shapes = [], []
    for port in program.inputs:
        pads, example = growth(port, feeds[port.name]), f"feeds[{port.name!a}]"
        grown = [axis for axis, (_, more) in enumerate(pads) if more]
        example = f'np.pad({example}, {pads}, "wrap")' if grown else example
        examples.append(TORCH.to_tensor(example, port.dtype))
        shapes.append(f"{{{', '.join(f'{axis}: torch.export.Dim.AUTO' for axis in grown)}}}")
    names = [port.name for port in program.inputs]
    dynamic = f", dynamic_shapes=[{', '.join(shapes)}]" if set(shapes) - {"{}"} else ""
    return [
        "module = torch.nn.Module().eval()",
        "module.forward = program",
        f"examples = ({''.join(f'{each}, ' for each in examples).rstrip()})",
        f"exported = torch.onnx.export(module, examples, input_names={names!a}{dynamic},"
        " dynamo=True, verbose=False)",
    ]


def load() -> Modes:
    import onnxscript  # noqa: F401 (the exporter needs it, and to miss it is no finding)
    import torch

    from refops_conformance.backends.converted import converted, load_runtimes

    load_runtimes()
    _build_the_registry_once()
    loaded = Loaded(TORCH, torch=torch)

    def export_and_run(graph: Graph, feeds: Feeds) -> list[Any]:
        source = loaded.prepare("program", graph, False)(feeds)
        tensors = {name: to_tensor(array) for name, array in feeds.items()}
        program, scope = loaded.define(graph, tensors)
        *preparing, export = exporting(program, tensors)
        execute([*program.definition, *preparing], scope := scope | {"feeds": feeds})
        try:
            ask(scope["program"], *scope["examples"])
        except Exception:
            raise Declined("the call is not valid at other lengths of its open dims") from None
        try:
            execute([export], scope)
        except Exception as error:
            error.args = (_first_cause(error),)  # in place of a page of advice
            raise
        run = partial(converted(ask_for(scope["exported"], "model_proto")), feeds, source)

        @cache
        def is_promised() -> bool:
            """An export holds only for the shapes that the guards of its trace admit."""
            if "dynamic_shapes" not in export:
                return True
            outputs = [f"y{number}" for number in range(len(source))]
            with contextlib.suppress(Exception):
                execute(program.call("exported.exported_program.module()", outputs), scope)
                return True
            return False

        declined = Declined("the exported program does not admit these shapes")
        try:
            results = run()
        except Exception:
            if is_promised():
                raise
            raise declined from None
        pairs = zip(results, source, strict=False)
        return [y if y is due or is_promised() else declined for y, due in pairs]

    def prepare(graph: Graph, _parallel: bool) -> Run:
        return partial(export_and_run, graph)

    # The first export imports for longer than a case may take.
    data = Port("data", "uint8", (None,))
    node = Node("torch.getitem", ("data",), ("y",), (("index", "1:"),))
    graph = Graph((node,), (data,), (), (data._replace(name="y"),))
    export_and_run(graph, {"data": to_array(Tensor("uint8", (3,), b"abc")).copy()})
    return {CONTROL: partial(loaded.prepare, "program"), "": prepare}


def _first_cause(error: BaseException) -> str:
    return _first_cause(error.__cause__) if error.__cause__ else f"{type(error).__name__}: {error}"


def _build_the_registry_once() -> None:
    """Each export lists the same translations again, which takes over half of its time."""
    from torch.onnx._internal.exporter._registration import ONNXRegistry

    ONNXRegistry.from_torchlib = staticmethod(cache(ONNXRegistry.from_torchlib))
