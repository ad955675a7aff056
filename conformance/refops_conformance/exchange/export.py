"""Write the valid cases of a selection for any runner."""

import re
from collections.abc import Callable
from pathlib import Path

import msgspec

import refops
from refops_conformance.engine.plan import plan, selected_ops
from refops_conformance.engine.ready import ready_cases
from refops_conformance.engine.settings import Selection
from refops_conformance.exchange.manifest import CASES, MANIFEST, Manifest, Model, read_manifest
from refops_conformance.expectation.graph import Returns
from refops_conformance.files.onnx_layout import remove_test_data, write_test_data
from refops_conformance.files.reproducers import render_cases
from refops_conformance.model import Case, Graph, UsageError

# With what a runner wrote, which must not be taken for an answer to the new cases.
_OTHER_FILES = rf"{re.escape(CASES)}|actual_\d+\.pb|error\.txt|unsupported\.txt"


def export(selection: Selection, folder: Path, on_progress: Callable[[int, int], None]) -> Manifest:
    units = plan(selection)
    _clear(folder)
    models: list[Model] = []
    complete = False
    try:
        for done, unit in enumerate(units):
            on_progress(done, len(units))
            by_graph: dict[Graph, list[Case]] = {}
            for case, expectation in ready_cases(unit, selection.seed, selection.opset):
                # The layout has no way to say that an input overrides an initializer.
                is_onnx = all(node.op.startswith("onnx.") for node in case.graph.nodes)
                if is_onnx and isinstance(expectation, Returns) and not case.graph.defaults:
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


def _clear(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if (folder / MANIFEST).exists():
        for model in read_manifest(folder).models:
            remove_test_data(folder / model.folder, _OTHER_FILES)
    elif any(path.name.startswith("test_") and path.is_dir() for path in folder.iterdir()):
        raise UsageError(f"{folder} holds test folders that refops did not write; use another")
