"""The passes of ONNX Runtime's optimiser, by the names that `disabled_optimizers` takes."""

import json
import os
import re
import tempfile
from collections.abc import Sequence

PASS_GROUPS = ("Level1_RuleBasedTransformer", "Level2_RuleBasedTransformer")
# The rules inside those two, which its log does not name. It ignores a name that it lacks.
_RULES = (
    *("EliminateIdentity", "EliminateSlice", "UnsqueezeElimination", "EliminateDropout"),
    *("ExpandElimination", "CastElimination", "CastChainElimination", "PreShapeNodeElimination"),
    *("NoopElimination", "DivMulFusion", "FuseReluClip", "GemmSumFusion", "GemmTransposeFusion"),
    *("NotWhereFusion", "ConvAddFusion", "ConvMulFusion", "ConvBNFusion", "Pad_Fusion"),
    *("MatMul_BatchNormalization_Fusion", "LabelEncoderFusion", "ClipQuantRewrite"),
    "ReluQuantRewrite",
)
_ANY_MODEL = '<ir_version: 8, opset_import: ["": 18]> g (float x) => (float y) { y = Abs(x) }'


def setting(without: Sequence[str]) -> list[str]:
    return [f"onnxruntime.InferenceSession(model, disabled_optimizers={json.dumps([*without])})"]


def passes() -> list[str]:
    """It has no list of them, but logs each as it runs. So a pass of a newer build is found too."""
    import onnx.parser
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 1, 1
    model = onnx.parser.parse_model(_ANY_MODEL).SerializeToString()
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        stderr = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            ort.InferenceSession(model, options, ["CPUExecutionProvider"])
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
        log.seek(0)
        logged = re.findall(r"GraphTransformer (\w+) modified", log.read())
    return [name for name in dict.fromkeys([*_RULES, *logged]) if name not in PASS_GROUPS]
