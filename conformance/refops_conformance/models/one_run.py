"""The process that runs a whole model once. It answers with the outputs or an error's text."""

import sys

from refops_conformance.backends.ort_providers import CPU
from refops_conformance.backends.telemetry import switch_off_telemetry
from refops_conformance.isolation.wire import parent_connection


def main(descriptor: str) -> None:
    connection = parent_connection(descriptor)
    model, folder, names, feeds = connection.recv()
    switch_off_telemetry()
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", folder)
    try:
        reply = ort.InferenceSession(model, options, [CPU]).run(names, feeds)
    except Exception as error:  # the runtime's own call
        reply = str(error)
    connection.send(reply)


if __name__ == "__main__":
    main(*sys.argv[1:])
