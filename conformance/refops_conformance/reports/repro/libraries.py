"""The libraries that are called from Python, by the very program that the check ran."""

from refops_conformance.backends.kernels import kernel_library, single_kernel
from refops_conformance.backends.program import Library, Program
from refops_conformance.reports.repro.calls import Calls, Task
from refops_conformance.reports.repro.literals import array, quoted
from refops_conformance.results import BackendInfo
from refops_conformance.search.signatures import signatures


def program_of(library: Library, task: Task) -> Program:
    return Program(library, task.graph, task.feeds, lambda _, tensor: array(tensor))


def library_calls(library: Library, task: Task) -> Calls:
    program, function = program_of(library, task), next(iter(library.modes.values()))
    function = next((library.modes[m] for m in task.modes if m in library.modes), function)
    prepare = [*library.setup, *program.definition]
    prepare += [f"program = {function}"] * (function != "program")
    return Calls(prepare, program.call("program", [y for y, _ in task.outputs]))


def kernel_calls(backend: BackendInfo, task: Task) -> Calls:
    op, _ = single_kernel(backend.target)
    kernels = f"{{{quoted(op)}: backend}}" if op else "backend.KERNELS"
    library = kernel_library(backend.kernels, signatures())
    return library_calls(library._replace(setup=[f"kernels = {kernels}"]), task)
