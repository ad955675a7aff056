from __future__ import annotations

from typing import Any

import numpy as np

from refops_conformance.backends.interface import About, Feeds, Model, Modes, Run

ABOUT = About(
    "OpenCV's DNN module",
    "opencv-python-headless",
    "cv2",
    # A model with an unsupported node loads as an empty net.
    r"cannot be loaded by the DNN engine|-213:|[Uu]nsupported|is not supported"
    r"|MAX_DIMS|!empty\(\) in function 'forward'",
    shares=(0.3, 0.08),
    most_graphs=30,
)
# A Mat has no strings or complex numbers, and the Python binding has no bfloat16.
_NO_MAT = (8, 14, 15, 16)


def load() -> Modes:
    import cv2

    def prepare(model: Model, parallel: bool) -> Run:
        graph = model.graph
        if any(
            port.type.tensor_type.elem_type in _NO_MAT for port in (*graph.input, *graph.output)
        ):
            raise NotImplementedError("cv2 has no array of this dtype")
        cv2.setNumThreads(4 if parallel else 1)
        net = cv2.dnn.readNetFromONNX(np.frombuffer(model.SerializeToString(), np.uint8))
        names = [port.name for port in graph.output]

        def run(feeds: Feeds) -> Any:
            for name, array in feeds.items():
                # Or else the last axis of rank 3 would be taken for an image's channels.
                net.setInput(
                    cv2.Mat(array, wrap_channels=False) if array.ndim == 3 else array, name
                )
            return list(net.forward(names))

        return run

    return {"": prepare}
