"""ScatterND in each dialect."""

from collections.abc import Callable
from functools import partial

from refops import InvalidArgument
from refops.dialects import mindspore, onnx, openvino, tensorflow
from refops.scatter import REDUCTIONS, tuple_writes
from refops_conformance.graph.tensors import DTYPES, NUMBERS, Array
from refops_conformance.operators.scatter_nd import draw
from refops_conformance.operators.shared.index_traits import tuple_traits
from refops_conformance.operators.shared.tolerance import reduced
from refops_conformance.operators.shared.updates import (
    REDUCTION,
    reduce_writes,
    reduction_of_bool,
    reduction_traits,
)
from refops_conformance.spec.call import Call
from refops_conformance.spec.record import (
    DATA,
    TUPLES,
    UPDATES,
    Answer,
    Kind,
    Spelling,
    without_opset,
)
from refops_conformance.spec.traits import at_least, names_where_true


def _onnx(
    data: Array, indices: Array, updates: Array, reduction: str = "none", *, opset: int
) -> Array | Answer:
    writes = onnx.scatter_nd_writes(data, indices, updates, reduction, opset)
    return reduce_writes("onnx.ScatterND", writes, reduction)


def _openvino(
    data: Array, indices: Array, updates: Array, reduction: str | None = None, version: int = 15
) -> Array | Answer:
    if version == 3 and reduction is None:
        return openvino.scatter_nd_update_3(data, indices, updates)
    if version != 15:
        raise InvalidArgument(
            "openvino.ScatterNDUpdate/version",
            f"version is {version}; it must be 15, or 3 without a reduction",
        )
    how = reduction or "none"
    due = indices.shape[:-1] + data.shape[sum(indices.shape[-1:]) :]
    return reduced(
        lambda: openvino.scatter_nd_update_15(data, indices, updates, how),
        lambda: tuple_writes("", data, indices, updates.reshape(due)),
        REDUCTIONS.get(how, how),
    )


def _traits(call: Call) -> set[str]:
    """The plainest scatter overwrites element 1 of three, with indices of rank 2."""
    data, indices = call.inputs["data"], call.inputs["indices"]
    depth = indices.shape[-1]
    return names_where_true(
        blocks=depth < data.ndim,
        indices_rank_one=indices.ndim == 1,
        version_3=call.attribute("version") == 3,
    ).union(
        tuple_traits(data.shape[:depth], indices),
        reduction_traits(call),
        at_least("indices_rank", indices.ndim) - {"indices_rank>=2"},
    )


def _assignment(_data: Array, indices: Array, _updates: Array, reduction: str = "none") -> str:
    where = ", ".join(f"indices[..., {i}]" for i in range(indices.shape[-1])) or "..."
    if reduction in ("none", "mean"):
        return (
            f"data[{where}] = {'updates' if reduction == 'none' else 'mean of it and its updates'}"
        )
    ufunc = {"mul": "multiply", "max": "maximum", "min": "minimum"}.get(reduction, reduction)
    return f"np.{ufunc}.at(data, ({where},), updates)"


_scatter = partial(
    Spelling,
    inputs=(DATA, TUPLES, UPDATES),
    least_rank=1,
    traits=_traits,
    aliases=("scatter", "scatternd", "scatterndupdate"),
)


def _tensorflow(name: str, reduction: str, function: Callable[..., Array]) -> Spelling:
    def evaluate(*inputs: Array) -> Array | Answer:
        return reduced(lambda: function(*inputs), lambda: tuple_writes("", *inputs), reduction)

    return _scatter(
        f"tensorflow.TensorScatter{name}",
        without_opset(evaluate),
        function=function,
        generator=partial(draw.unwrapped_generator, reduction),
        dtypes=DTYPES if reduction == "none" else NUMBERS,
    )


SCATTER_ND = _scatter(
    "onnx.ScatterND",
    _onnx,
    attributes=REDUCTION,
    rule="Copy the data. For each index tuple, count negative entries from the back, and "
    "overwrite the addressed block or combine it with the update. Under a reduction "
    "every update counts, also where tuples repeat. (ONNX ScatterND 29)",
    attribute_since={"reduction": 16},
    exempt=reduction_of_bool,
    generator=draw.generator,
    in_numpy=_assignment,
)
OTHER_DIALECTS = (
    _tensorflow("Update", "none", tensorflow.tensor_scatter_nd_update),
    _tensorflow("Add", "add", tensorflow.tensor_scatter_nd_add),
    _tensorflow("Sub", "sub", tensorflow.tensor_scatter_nd_sub),
    _tensorflow("Min", "min", tensorflow.tensor_scatter_nd_min),
    _tensorflow("Max", "max", tensorflow.tensor_scatter_nd_max),
    _scatter(
        "openvino.ScatterNDUpdate",
        without_opset(_openvino),
        attributes=REDUCTION | {"version": Kind.INTEGER},
        function=openvino.scatter_nd_update_15,
        generator=draw.openvino_generator,
        dtypes=(*NUMBERS, "bool"),
    ),
    _scatter(
        "mindspore.ScatterNdUpdate",
        without_opset(mindspore.scatter_nd_update),
        generator=partial(draw.unwrapped_generator, "none"),
    ),
)
