from __future__ import annotations

import os
import tempfile

from refops_conformance.backends.interface import About, Model, Modes, Run

ABOUT = About(
    "Sonos tract",
    "tract",
    "tract",
    # It documents that an input needs a shape, and has no arrays of strings.
    r"Source node without a determined fact|numpy.dtypes.ObjectDType|Unknown scatter reduction"
    r"|Bool is not a number|shape input is variable"
    r"|Unimplemented|Unknown DatumType|typable only if|not supported|[Uu]nsupported",
    shares=(0.3, 0.08),
    most_graphs=30,
)


def load() -> Modes:
    os.environ["RUST_BACKTRACE"] = "0"  # one in every error would take longer than the case
    import tract

    def prepare(model: Model, _parallel: bool) -> Run:
        with tempfile.TemporaryFile() as file:  # without a name, so a crash leaves nothing behind
            file.write(model.SerializeToString())
            file.seek(0)
            runnable = tract.onnx().load(f"/dev/fd/{file.fileno()}").into_model().into_runnable()
        names = [port.name for port in model.graph.input]
        return lambda feeds: [t.to_numpy() for t in runnable.run([feeds[name] for name in names])]

    return {"": prepare}
