from __future__ import annotations

from refops_conformance.backends.interface import BackendSpec, Modes, Prepare
from refops_conformance.backends.ort_session import CPU, ORT_REFUSALS, open_session

SPEC = BackendSpec(
    "ONNX Runtime, with its optimiser off and on",
    "onnxruntime",
    "onnxruntime",
    ORT_REFUSALS,
    modes=("optimiser off", "optimiser on"),
    passes_narrow=True,
)


def load(optimiser: str = "both", threads: str = "4", provider: str = CPU) -> Modes:
    import onnxruntime as ort

    if optimiser.lower() not in ("off", "on", "both"):
        raise ValueError(f"optimiser is {optimiser!r}; it must be off, on or both")
    if not threads.isdecimal() or not 1 <= int(threads) <= 256:
        raise ValueError(f"threads is {threads!r}; it must be a number from 1 to 256")
    available = ort.get_available_providers()
    named = [
        p
        for p in available
        if provider.lower() in (p.lower(), p.lower().removesuffix("executionprovider"))
    ]
    if not named:
        raise ValueError(f"provider is {provider!r}; this build has {', '.join(available)}")

    def mode(optimise: bool) -> Prepare:
        return lambda model, parallel: open_session(
            model, optimise, int(threads) if parallel else 1, named[0]
        )

    states = ("off", "on") if optimiser.lower() == "both" else (optimiser.lower(),)
    return {f"optimiser {state}": mode(state == "on") for state in states}
