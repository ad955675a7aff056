"""Start a worker in any Python that has NumPy and onnx. It is run as a file, not imported.

The package is loaded from where this file lies, so that nothing else of ours is lent with it.
"""

import gc
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    gc.disable()  # until the worker serves; imports leave nothing to collect
    folder = Path(__file__).parent.parent
    for needed in ("numpy", "onnx", "ml_dtypes"):
        if importlib.util.find_spec(needed) is None:
            sys.exit(f"{sys.executable} has no {needed}; it needs numpy, and onnx 1.19 or later")
    spec = importlib.util.spec_from_file_location(folder.name, folder / "__init__.py")
    assert spec is not None
    assert spec.loader is not None
    sys.modules[folder.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[folder.name])
    importlib.import_module(f"{folder.name}.isolation.worker").main(*sys.argv[1:])
