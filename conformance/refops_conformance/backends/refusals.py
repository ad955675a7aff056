"""How runtimes say that they do not support something."""

import re

_ONNXRUNTIME = re.compile(
    r"\[ONNXRuntimeError\] : 9 : NOT_IMPLEMENTED"
    r"|MLDataType for: \S+ is not currently registered"
    r"|data type is not supported with"
    r"|only \*guarantees\* support for models stamped with"
    r"|Unsupported model IR version"
    r"|Numpy_type \d+ can't be converted to MLDataType"
    r"|No corresponding Numpy type for Tensor Type"
)


def onnxruntime_refuses(error: BaseException) -> bool:
    """Many backends run on onnxruntime, so this is asked of a user's backend as well."""
    return isinstance(error, NotImplementedError) or bool(_ONNXRUNTIME.search(str(error)))
