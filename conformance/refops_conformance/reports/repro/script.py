"""The script: build the case, print what is due, call the backend, and compare."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from refops_conformance.backends.builtin import (
    array_api,
    jax,
    mindspore,
    tensorflow,
    tinygrad,
    torch,
)
from refops_conformance.backends.interface import backend_spec
from refops_conformance.backends.kernels import single_kernel
from refops_conformance.backends.program import Library
from refops_conformance.evaluate.expectation import Invalid, Returns, expect
from refops_conformance.evaluate.trial import declared
from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.graph import Case, Graph
from refops_conformance.reports.repro import comparison, converters, runtimes
from refops_conformance.reports.repro.calls import Calls, Task
from refops_conformance.reports.repro.imports import imports_of
from refops_conformance.reports.repro.libraries import kernel_calls, library_calls
from refops_conformance.reports.repro.literals import array, indented, listed, quoted, table
from refops_conformance.reports.repro.litert import litert
from refops_conformance.reports.repro.model_text import model_lines
from refops_conformance.reports.repro.openvino import openvino
from refops_conformance.results import BackendInfo, Finding

_RUNS_FOR_A_RACE = 200
_RUNS_FOR_A_LEAK = 50
_SECONDS_FOR_A_HANG = 30
_MOST_SMALL = 4096  # elements in all


class Driver(NamedTuple):
    version: str  # an expression, if the package is not to be asked
    calls: Callable[[Task], Calls]


def _optimiser(module: str, call: str) -> Driver:
    return Driver(f"{module}.__version__", partial(runtimes.optimiser, f"{module}.{call}"))


def _with_options(library: Callable[..., Library]) -> Callable[[Task], Calls]:
    return lambda task: library_calls(library(**task.options), task)


DRIVERS = {
    "array-api": Driver("", _with_options(array_api.library)),
    "jax": Driver("jax.__version__", partial(library_calls, jax.LIBRARY)),
    "litert": Driver("ai_edge_litert.__version__", litert),
    "mindspore": Driver("ms.__version__", partial(library_calls, mindspore.LIBRARY)),
    "onnx-reference": Driver("onnx.__version__", runtimes.reference),
    "onnx-shape-inference": Driver("onnx.__version__", runtimes.shape_inference),
    "onnx-version-converter": Driver("onnx.__version__", converters.version_converter),
    "onnxoptimizer": _optimiser("onnxoptimizer", "optimize(model)"),
    "onnxruntime": Driver("ort.__version__", runtimes.onnxruntime),
    "onnxscript": _optimiser("onnxscript", "optimizer.optimize(model)"),
    "onnxsim": _optimiser("onnxsim", "simplify(model)[0]"),
    "onnxslim": _optimiser("onnxslim", "slim(model)"),
    "opencv": Driver("cv2.__version__", runtimes.opencv),
    "openvino": Driver("ov.__version__", openvino),
    "tensorflow": Driver("tf.__version__", partial(library_calls, tensorflow.LIBRARY)),
    "tf2onnx": Driver("tf2onnx.__version__", converters.tf2onnx),
    "tinygrad": Driver("", partial(library_calls, tinygrad.LIBRARY)),
    "torch": Driver("torch.__version__", _with_options(torch.library)),
    "torch-onnx": Driver("torch.__version__", converters.torch_onnx),
    "tract": Driver("", runtimes.tract),
    "tvm": Driver("tvm.__version__", runtimes.tvm),
}
_USERS_VERSION = 'getattr(module, "__version__", "")'


def is_large(case: Case) -> bool:
    expectation = expect(case)
    tensors = list(expectation.outputs if isinstance(expectation, Returns) else ())
    for step in (*case.earlier, case):
        tensors += [*step.feeds, *(constant.tensor for constant in step.graph.constants)]
    return sum(math.prod(tensor.shape) for tensor in tensors) > _MOST_SMALL


def _driver(backend: BackendInfo) -> Driver | None:
    """Return None for a backend that this version does not know, as in a newer report."""
    users = Driver(_USERS_VERSION, partial(runtimes.users, backend.prepares))
    if backend.kernels:
        users = users._replace(calls=partial(kernel_calls, backend))
    return users if backend.target else DRIVERS.get(backend.name.lower())


def render(backend: BackendInfo, finding: Finding, case: Case) -> str | None:
    if (driver := _driver(backend)) is None:
        return None
    facts, large = backend_spec(backend.name, backend.options), is_large(case)
    version = driver.version or f"importlib.metadata.version({quoted(facts.package)})"
    blocks = []  # for each step, what builds it and then what runs it
    before: object = None
    for step in (*case.earlier, case):
        feeds = {port.name: feed for port, feed in zip(step.graph.inputs, step.feeds, strict=True)}
        graph, is_parallel = declared(step, expect(step)), step.runs > 1
        task = Task(graph, backend.options, finding.modes, is_parallel, large, feeds)
        calls, given = driver.calls(task), []
        previous, before = before, (graph, is_parallel, calls.prepare)
        if previous == before:  # the same compilation serves
            calls = calls._replace(prepare=[])
        elif task.is_onnx and not backend.kernels:
            given += model_lines(task.graph)
        if not facts.only_shapes:
            given.append(f"feeds = {table({name: array(feed) for name, feed in feeds.items()})}")
        if step is case:
            expected, running = _judged(task, case, calls, finding, facts.only_shapes)
        else:
            running = _earlier(step, calls)
        blocks += [given, running]
    blocks[0] += [
        f"expected = {expected}",
        f'print({quoted(facts.package or backend.name)}, {version}, "\\nexpected", expected,'
        " flush=True)",
    ]
    if finding.verdict is Verdict.TIMEOUT:
        blocks[0].append(f"faulthandler.dump_traceback_later({_SECONDS_FOR_A_HANG}, exit=True)")
    return _script(backend, finding, blocks)


def render_for_files(backend: BackendInfo, finding: Finding, graph: Graph) -> str | None:
    """Return the script for a model, its inputs and its outputs that lie beside it."""
    if (driver := _driver(backend)) is None:
        return None
    task = Task(graph, backend.options, finding.modes, False, True)
    prepare, run = driver.calls(task)
    reading = [
        "folder = os.path.dirname(os.path.abspath(__file__))",
        'model = onnx.load(os.path.join(folder, "model.onnx"))',
        'feeds = dict(np.load(os.path.join(folder, "inputs.npz")))',
        'expected = list(np.load(os.path.join(folder, "expected.npz")).values())',
    ]
    is_near = "np.allclose(a, e, 0.01, 0.01 * np.nanmean(abs(e)), True)"
    judging = [
        f"actual = {listed(y for y, _ in task.outputs)}",
        'print("expected", expected, "\\nactual  ", actual)',
        f'near = lambda a, e: {is_near} if e.dtype.kind == "f" else (a == e).all()',
        "is_right = all(a.shape == e.shape and near(a, e) for a, e in zip(actual, expected))",
        'sys.exit(0 if is_right else "FAULT")',
    ]
    return _script(backend, finding, [reading, [*prepare, *run], judging])


def _script(backend: BackendInfo, finding: Finding, blocks: list[list[str]]) -> str:
    if backend.target:
        blocks.insert(0, runtimes.users_import(single_kernel(backend.target)[1]))
    body = "\n\n".join(map("\n".join, blocks))
    head = [quoted(finding.title)] * bool(finding.title)  # a comment could declare an encoding
    return "\n".join([*head, *imports_of(body, bool(backend.target)), "", body, ""])


def _earlier(step: Case, calls: Calls) -> list[str]:
    lines = calls.prepare + _repeated(calls.run, step.runs)
    if not isinstance(expect(step), Returns):
        lines = ["with contextlib.suppress(Exception):", *indented(lines)]
    return ["# An earlier run, without which the fault does not show.", *lines]


def _repeated(statements: list[str], runs: int) -> list[str]:
    return [f"for _ in range({runs}):", *indented(statements)] if runs > 1 else statements


def _judged(
    task: Task, case: Case, calls: Calls, finding: Finding, only_shapes: bool
) -> tuple[str, list[str]]:
    """Return an expression for what is expected, and the statements that run and judge."""
    expectation = expect(case)
    runs = _RUNS_FOR_A_RACE if finding.intermittent else case.runs
    if not isinstance(expectation, Returns):
        is_invalid = isinstance(expectation, Invalid)
        due = "an error" if is_invalid else "any answer or error"
        return quoted(f"{due}: {expectation.message}"), [
            "try:",
            *indented(calls.prepare + _repeated(calls.run, runs)),
            "except Exception as error:",
            '    print("actual  ", repr(error))',
            "else:",
            f'    print("actual  ", {", ".join(f"repr({y})" for y, _ in task.outputs)})',
            *(['    sys.exit("FAULT: invalid input was accepted")'] if is_invalid else []),
        ]
    if finding.verdict is Verdict.LEAK:
        return quoted("resident memory that stops growing"), [
            "pages = []",
            "for _ in range(2):",
            *indented(_repeated(calls.prepare + calls.run, _RUNS_FOR_A_LEAK)),
            # Not the peak: a process inherits that from whatever started it.
            '    pages.append(int(open("/proc/self/statm").read().split()[1]))',
            f'print("actual   pages, {_RUNS_FOR_A_LEAK} calls apart:", pages)',
            f'sys.exit("FAULT" if pages[1] - pages[0] > {2 * _RUNS_FOR_A_LEAK} else 0)',
        ]
    if only_shapes:
        expected, statements, is_wrong = comparison.of_shapes(task, case, expectation)
    else:
        expected, statements, is_wrong = comparison.of_values(task, case, expectation, finding)
    stop = [f"if {is_wrong}:", "    break"] if runs > 1 else []
    return expected, [
        *calls.prepare,
        *_repeated(calls.run + statements + stop, runs),
        'print("actual  ", actual)',
        f'sys.exit("FAULT" if {is_wrong} else 0)',
    ]
