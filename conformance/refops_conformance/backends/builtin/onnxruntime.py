from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from refops_conformance.backends import ort_passes
from refops_conformance.backends.interface import BackendSpec, Model, Modes, Optimiser, Prepare, Run
from refops_conformance.backends.ort_providers import CPU, WEBGPU, find_provider, short_name
from refops_conformance.backends.ort_session import ORT_REFUSALS, open_session, optimised_model
from refops_conformance.backends.rewrites import showing

UNOPTIMISED = "optimiser off"
SPEC = BackendSpec(
    "ONNX Runtime, with its optimiser off and on",
    "onnxruntime",
    "onnxruntime",
    ORT_REFUSALS,
    modes=(UNOPTIMISED, "optimiser on"),
    passes_narrow=True,
    setting=ort_passes.setting,
    pass_groups=ort_passes.PASS_GROUPS,
)
# It compiles a shader for each operator, dtype and rank, and for many a shape.
_ON_WEBGPU = SPEC._replace(
    refusals=rf"{ORT_REFUSALS}|IsNodeCompatibleWithProvider"
    r"|is not supported for data type|out of range for WebGPU",
    passes_narrow=False,
    case_fractions=(0.1, 0.1),
    most_graphs=8,
    compiles_each_shape=True,
    most_elements=2**16,
    is_slow=True,
    baseline="onnxruntime-webgpu",
)


def spec_for(options: Mapping[str, str]) -> BackendSpec:
    return _ON_WEBGPU if short_name(options.get("provider", CPU)) == WEBGPU else SPEC


def load(
    optimiser: str = "both", threads: str = "4", provider: str = CPU, library: str = ""
) -> Modes:
    if optimiser.lower() not in ("off", "on", "both"):
        raise ValueError(f"optimiser is {optimiser!r}; it must be off, on or both")
    if not threads.isdecimal() or not 1 <= int(threads) <= 256:
        raise ValueError(f"threads is {threads!r}; it must be a number from 1 to 256")
    found = find_provider(provider, library)

    def session(optimise: bool, model: Model, parallel: bool, without: Sequence[str] = ()) -> Run:
        run = open_session(model, optimise, int(threads) if parallel else 1, found, without)
        return showing(run, partial(optimised_model, model, found)) if optimise else run

    modes: dict[str, Prepare] = {
        "off": partial(session, False),
        "on": Optimiser(partial(session, True), ort_passes.passes),
    }
    return {f"optimiser {k}": v for k, v in modes.items() if optimiser.lower() in (k, "both")}
