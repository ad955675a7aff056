from __future__ import annotations

from functools import partial

from refops_conformance.backends.asking import Declined, ask, require_overrides
from refops_conformance.backends.interface import BackendSpec, Model, Modes, Run
from refops_conformance.backends.optimised import CONTROL
from refops_conformance.backends.ort_session import ORT_REFUSALS, open_session

# The furthest opset in each direction. Beyond them ONNX Runtime may not run a model.
FURTHEST = {"up": 25, "down": 7}
SPEC = BackendSpec(
    "ONNX's version converter, up and down as far as it goes",
    "onnx",
    "onnx",
    ORT_REFUSALS,
    modes=tuple(FURTHEST),
    case_fractions=(0.2, 0.04),
    most_graphs=30,
    is_slow=True,
)


def targets(mode: str, opset: int) -> range:
    """Return the opsets to try, the furthest first."""
    return range(FURTHEST[mode], opset, -1 if mode == "up" else 1)


def load() -> Modes:
    from onnx import version_converter

    from refops_conformance.backends.converted import converted, load_runtimes

    load_runtimes()

    def convert(mode: str, model: Model) -> Model:
        """It has no way to convert many nodes, and may say so for any."""
        refusal: object = "the opset is the furthest already"
        for target in targets(mode, model.opset_import[0].version):
            try:
                result: Model = ask(version_converter.convert_version, model, target)
                return result
            except (RuntimeError, version_converter.ConvertError) as error:
                refusal = error
        raise Declined(refusal)

    def prepare(mode: str, model: Model, _parallel: bool) -> Run:
        source, new = open_session(model, optimise=False), convert(mode, model)
        require_overrides(model, {port.name for port in new.graph.input})
        if len(new.functions) < len(model.functions):
            open_session(new, optimise=False)  # ONNX's checker lets a call of a lost one pass
        run = converted(new)
        return lambda feeds: run(feeds, source(feeds))

    control = {CONTROL: lambda model, _: open_session(model, optimise=False)}
    return control | {mode: partial(prepare, mode) for mode in FURTHEST}
