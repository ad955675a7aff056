"""Write the valid cases of a selection for any runner."""

import re
from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np

import refops
from refops_conformance.evaluate.expectation import Returns
from refops_conformance.exchange.manifest import CASES, MANIFEST, Manifest, Model, read_manifest
from refops_conformance.formats.onnx_layout import remove_test_data, write_test_data
from refops_conformance.formats.reproducers import render_cases
from refops_conformance.graph import Case, Graph, UsageError
from refops_conformance.graph.tensors import Array, to_array
from refops_conformance.run.plan import plan, selected_ops
from refops_conformance.run.prepared import PreparedCase, prepared_cases
from refops_conformance.run.settings import Selection

# With what a runner wrote, which must not be taken for an answer to the new cases.
_OTHER_FILES = rf"{re.escape(CASES)}|actual_\d+\.pb|error\.txt|unsupported\.txt"
_RTOL, _ATOL = 1e-3, 1e-7  # the defaults of ONNX's test runner


def export(selection: Selection, folder: Path, on_progress: Callable[[int, int], None]) -> Manifest:
    units = plan(selection)
    if any(unit.is_huge for unit in units):
        raise UsageError("a huge case cannot be exported; check it with refops-check --cases")
    _clear(folder)
    models: list[Model] = []
    complete = False
    try:
        for done, unit in enumerate(units):
            on_progress(done, len(units))
            by_graph: dict[Graph, list[Case]] = {}
            for case, _ in filter(
                _fits_layout, prepared_cases(unit, selection.seed, selection.opset)
            ):
                by_graph.setdefault(case.graph, []).append(case._replace(runs=1, earlier=()))
            for graph, cases in by_graph.items():
                name = f"test_{unit.op.partition('.')[2]}_{unit.family}_{len(models)}".lower()
                inputs, outputs = ([port.name for port in p] for p in (graph.inputs, graph.outputs))
                models.append(Model(name, unit.op, unit.family, inputs, outputs, len(cases)))
                (folder / name).mkdir(exist_ok=True)
                write_test_data(folder / name, cases)
                (folder / name / CASES).write_text(render_cases(cases))
        complete = True
    finally:
        manifest = Manifest(
            refops=refops.__version__,
            ops=selected_ops(selection) if selection.ops else [],
            profile=selection.profile,
            seed=selection.seed,
            opset=selection.opset,
            case_files=list(map(str, selection.cases)),
            shard=selection.shard,
            complete=complete,
            models=models,
        )
        (folder / MANIFEST).write_bytes(msgspec.json.encode(manifest))
    return manifest


def _fits_layout(prepared: PreparedCase) -> bool:
    """The layout cannot say that an input overrides an initializer, or give a tolerance."""
    (graph, *_), expectation = prepared
    if graph.defaults or not isinstance(expectation, Returns):
        return False
    return all(node.op.startswith("onnx.") for node in graph.nodes) and all(
        tolerance is None or _runner_allows(to_array(output), tolerance)
        for output, tolerance in zip(expectation.outputs, expectation.tolerance, strict=False)
    )


def _runner_allows(expected: Array, tolerance: Array) -> bool:
    """Return whether ONNX's test runner would pass every right answer."""
    with np.errstate(invalid="ignore"):
        size = np.nan_to_num(np.abs(expected.astype(np.complex128)), posinf=0)
    return bool((tolerance <= _ATOL + _RTOL * size).all())


def _clear(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if (folder / MANIFEST).exists():
        for model in read_manifest(folder).models:
            remove_test_data(folder / model.folder, _OTHER_FILES)
    elif any(path.name.startswith("test_") and path.is_dir() for path in folder.iterdir()):
        raise UsageError(f"{folder} holds test folders that refops did not write; use another")
