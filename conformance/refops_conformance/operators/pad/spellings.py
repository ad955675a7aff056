"""Pad in each dialect."""

from refops import UnspecifiedResult
from refops.dialects import onnx, openvino
from refops_conformance.graph.tensors import NUMBERS, Array, dtype_name
from refops_conformance.operators.pad import draw
from refops_conformance.operators.shared.moving import moving
from refops_conformance.spec.call import Call
from refops_conformance.spec.record import DATA, Input, Kind, Role, named, without_opset
from refops_conformance.spec.traits import names_where_true


def _traits(call: Call) -> set[str]:
    """The plainest adds one zero at the beginning of an axis."""
    pads = call.values("pads") or call.values("pads_begin") + call.values("pads_end")
    shape = call.data.shape
    lengths = [shape[axis] for axis in call.values("axes")] or list(shape)
    half = len(pads) // 2
    return names_where_true(
        negative_pad=min(pads, default=0) < 0,
        pad_past_axis=any(pad > n for pad, n in zip(pads, lengths * 2, strict=False)),
        long_pad=max(pads, default=0) > 1,
        pad_at_end=any(pads[half:]),
        several_padded_axes=sum(map(any, zip(pads[:half], pads[half:], strict=False))) > 1,
        no_pads=not any(pads),
        given_value=call.inputs.keys() & {"constant_value", "pad_value"},
        given_axes="axes" in call.inputs,
    )


def _openvino_traits(call: Call) -> set[str]:
    axes = list(
        zip(call.data.shape, call.values("pads_begin"), call.values("pads_end"), strict=True)
    )
    return _traits(call) | names_where_true(
        negative_length=any(sum(axis) < 0 for axis in axes),
        removes_past_axis=any(min(begin, end) < -length for length, begin, end in axes),
    )


def _is_plain(data: Array, pads: Array, *_more: Array) -> bool:
    return bool(data.size and data.ndim and dtype_name(data) in NUMBERS and (pads >= 0).all())


def _exempt(
    op: str, _data: Array, _pads: Array, value: Array | None = None, *_more: Array, **_mode: str
) -> None:
    if value is not None and value.ndim:
        message = "constant_value is not a scalar; in this mode a runtime may refuse or ignore it"
        raise UnspecifiedResult(f"{op}/unused-value", message, None)


PAD = moving(
    "onnx.Pad",
    onnx.pad,
    (
        DATA,
        Input("pads", Role.LIST, attribute_before=11, attribute_in_1="paddings"),
        Input("constant_value", Role.DATA, "optional", attribute_before=11, attribute="value"),
        Input("axes", Role.AXES, "optional", since=18),
    ),
    {"mode": Kind.WORD},
    rule="Pads has the amount at the beginning of each axis, then at each end. A negative amount "
    "removes. Fill with the constant, the mirror image without its edge, the edge, or the axis "
    "repeated. (ONNX Pad 25)",
    words=draw.MODES,
    generator=draw.generator,
    least_rank=1,
    since=2,
    usual_opsets=(18, 19),
    is_plain=_is_plain,
    exempt=_exempt,
    traits=_traits,
    phrases={
        "negative_pad": "a negative amount",
        "pad_past_axis": "an amount longer than the axis",
        "no_pads": "no amount but 0",
        "given_axes": "the input axes",
        "given_value": "a constant_value",
        "several_padded_axes": "several padded axes",
        "long_pad": "an amount above 1",
        "pad_at_end": "an amount at the end",
    },
)
OPENVINO = moving(
    "openvino.Pad",
    without_opset(openvino.pad),
    (DATA, *named(Role.LIST, "pads_begin", "pads_end"), Input("pad_value", Role.DATA, "optional")),
    {"pad_mode": Kind.WORD},
    rule="Fill with the constant, the edge, or the mirror image without its edge or with it. A "
    "negative amount removes, and a length below 0 becomes 0. (OpenVINO Pad-12)",
    required_attributes=("pad_mode",),
    words=draw.OPENVINO_MODES,
    generator=draw.openvino_generator,
    least_rank=1,
    dtypes=NUMBERS,
    traits=_openvino_traits,
    phrases={
        "negative_length": "amounts that leave a negative length",
        "removes_past_axis": "an amount that removes more than the axis",
    },
)
