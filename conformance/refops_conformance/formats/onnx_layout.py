"""Cases in ONNX's test-data layout: model.onnx beside test_data_set_0/input_0.pb and so on."""

import re
from collections.abc import Sequence
from pathlib import Path

from refops_conformance.evaluate.expectation import Returns, expect
from refops_conformance.evaluate.trial import declared
from refops_conformance.graph import Case

_SET = re.compile(r"test_data_set_\d+")


def data_set(folder: Path, number: int) -> Path:
    return folder / f"test_data_set_{number}"


def write_test_data(folder: Path, cases: Sequence[Case]) -> None:
    """Write the cases of one graph, a data set each."""
    import onnx

    from refops_conformance.backends.onnx_model import to_model, write_tensor

    graph = declared(cases[-1], expect(cases[-1]))
    (folder / "model.onnx").write_bytes(to_model(graph).SerializeToString())
    for number, case in enumerate(cases):
        data_set(folder, number).mkdir(exist_ok=True)
        expectation = expect(case)
        outputs = expectation.outputs if isinstance(expectation, Returns) else ()
        for kind, ports, tensors in (
            ("input", graph.inputs, case.feeds),
            ("output", graph.outputs, outputs),
        ):
            for position, (port, tensor) in enumerate(zip(ports, tensors, strict=False)):
                proto = onnx.TensorProto()
                write_tensor(proto, port.name, tensor)
                path = data_set(folder, number) / f"{kind}_{position}.pb"
                path.write_bytes(proto.SerializeToString())


def remove_test_data(folder: Path, names: str) -> None:
    """Remove the layout, and the files whose names match. Anything else stays, with its folders."""
    if folder.is_symlink() or not folder.is_dir():
        return
    ours = re.compile(rf"model\.onnx|(input|output)_\d+\.pb|{names}")
    sets = [
        p for p in folder.iterdir() if _SET.fullmatch(p.name) and p.is_dir() and not p.is_symlink()
    ]
    for parent in (*sets, folder):
        for file in parent.iterdir():
            if ours.fullmatch(file.name):
                file.unlink()
        if not any(parent.iterdir()):
            parent.rmdir()
