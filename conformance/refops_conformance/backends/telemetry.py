"""Keep runtimes from reporting their use."""

import os
import sys


def switch_off_telemetry() -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["ENABLE_RUNTIME_UPTIME_TELEMETRY"] = "0"  # TensorFlow
    # OpenVINO falls back on a stub of its own when this import fails.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
