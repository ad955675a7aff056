"""Run a converted model so that only the converter can be at fault.

ONNX's reference evaluator and ONNX Runtime have faults of their own. So an output is right if
either gives what the source gave, and wrong only if both give the same other answer. The evaluator
checks few arguments, so it cannot excuse one that ONNX Runtime calls invalid.
"""

import importlib
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from refops_conformance.backends.asking import Declined, ask
from refops_conformance.backends.interface import Feeds, Model, Run
from refops_conformance.backends.ort_session import ORT_REFUSALS, open_session
from refops_conformance.graph.tensors import Array, to_tensor

_DISAGREEMENT = "ONNX Runtime and ONNX's reference evaluator do not agree on the converted model"


def load_runtimes() -> None:
    importlib.import_module("onnxruntime")
    importlib.import_module("onnx.reference.ops")


def converted(model: Model) -> Callable[[Feeds, Sequence[Array]], list[Any]]:
    """Return a function of the feeds and the source's outputs.

    It gives the source's own array for an output that is right, and may decline single outputs.
    """
    session = cache(lambda: open_session(model, optimise=False))
    try:
        ask(onnx.checker.check_model, model)
        ask(onnx.shape_inference.infer_shapes, model, check_type=True)
    except Exception:
        session()  # if that refuses it too, the model is invalid
    evaluator = cache(lambda: ask(ReferenceEvaluator, model))
    used = {port.name for port in model.graph.input}

    def run(feeds: Feeds, source: Sequence[Array]) -> list[Any]:
        given = {name: array for name, array in feeds.items() if name in used}
        ran = _attempt(lambda feeds: session()(feeds), given)
        if isinstance(ran, list) and all(map(_same, ran, source)):
            return list(source)
        if isinstance(ran, Exception) and " : INVALID_ARGUMENT : " in str(ran):
            raise ran
        evaluated = _attempt(lambda feeds: ask(evaluator().run, None, feeds), given)
        if isinstance(evaluated, Exception) and isinstance(ran, Exception):
            if isinstance(evaluated, NotImplementedError) and not re.search(ORT_REFUSALS, str(ran)):
                raise Declined(_DISAGREEMENT)
            raise ran
        answers = [each for each in (evaluated, ran) if isinstance(each, list)]
        return [_agreed(*outputs) for outputs in zip(source, *answers, strict=False)]

    return run


def _attempt(run: Run, feeds: Feeds) -> list[Array] | Exception:
    try:
        return [np.asarray(y) for y in run({name: x.copy() for name, x in feeds.items()})]
    except Exception as error:
        return error


def _agreed(source: Array, *answers: Array) -> Array | Declined:
    if any(_same(answer, source) for answer in answers):
        return source
    return answers[0] if answers[1:] and _same(*answers) else Declined(_DISAGREEMENT)


def _same(a: Array, b: Array) -> bool:
    """As text, NaN equals NaN, and -0.0 is not 0.0."""
    ours, theirs = to_tensor(a), to_tensor(b)
    return ours == theirs or (ours[:2] == theirs[:2] and str(a.tolist()) == str(b.tolist()))
