"""The traits of a StridedSlice node , and how to make it plainer."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from refops.strided_slice import Masks, read_masks
from refops_conformance.operators.shared.items import item_changes, item_traits
from refops_conformance.spec.call import Call, Edit
from refops_conformance.spec.traits import names_where_true

_LISTS = ("begin", "end", "strides")


class _Position(NamedTuple):
    begin: int
    end: int
    stride: int
    masks: frozenset[str]  # whose bit is set

    @classmethod
    def of(cls, item: Any) -> "_Position":
        """Return the spelling that TensorFlow's own tracer writes."""
        if isinstance(item, slice):
            opens = names_where_true(begin_mask=item.start is None, end_mask=item.stop is None)
            return cls(item.start or 0, item.stop or 0, item.step or 1, frozenset(opens))
        if isinstance(item, int):
            return cls(item, item + 1, 1, frozenset({"shrink_axis_mask"}))
        return cls(0, 0, 1, frozenset({"new_axis_mask" if item is None else "ellipsis_mask"}))

    @property
    def item(self) -> Any:
        for name, item in (("ellipsis", ...), ("new_axis", None), ("shrink_axis", self.begin)):
            if f"{name}_mask" in self.masks:
                return item
        begin = None if "begin_mask" in self.masks else self.begin
        end = None if "end_mask" in self.masks else self.end
        return slice(begin, end, None if self.stride == 1 else self.stride)


def _read(call: Call) -> tuple[list[_Position], Masks, bool]:
    """Return the positions, the mask bits past them, and whether the masks are short lists."""
    given = [call.attribute(name, 0) for name in Masks._fields]
    masks, count = read_masks("", *given), len(call.inputs["begin"])
    columns = [
        call.inputs[name].tolist() if name in call.inputs else [1] * count for name in _LISTS
    ]
    positions = [
        _Position(
            begin, end, stride, frozenset(n for n, mask in masks._asdict().items() if mask >> i & 1)
        )
        for i, (begin, end, stride) in enumerate(zip(*columns, strict=True))
    ]
    is_short = any(isinstance(mask, tuple) and len(mask) < count for mask in given)
    return positions, Masks(*(mask >> count for mask in masks)), is_short


def traits(call: Call) -> set[str]:
    positions, past, is_short = _read(call)
    pairs = [(position, _Position.of(position.item)) for position in positions]
    found = item_traits([position.item for position in positions], call.inputs["data"].shape)
    return found | names_where_true(
        overridden_bits=any(given.masks != plain.masks for given, plain in pairs),
        ignored_values=any(given[:3] != plain[:3] for given, plain in pairs),
        bits_past_the_end=any(past),
        short_masks=is_short,
        no_items=not positions,
        steps_left_out="strides" not in call.inputs,
        int32_indices=call.inputs["begin"].dtype == np.int32,
    )


def edits(call: Call, owns_data: bool) -> Iterator[Edit]:
    positions, own_past, own_short = _read(call)

    def edit(
        new: Sequence[_Position],
        data: Any = None,
        past: Masks = own_past,
        is_short: bool = own_short,
        dtype: Any = call.inputs["begin"].dtype,
        has_strides: bool = "strides" in call.inputs,
    ) -> Edit:
        names = _LISTS if has_strides or any(p.stride != 1 for p in new) else _LISTS[:2]
        inputs = {n: np.array([p[i] for p in new]).astype(dtype) for i, n in enumerate(names)}
        masks = {
            name: sum((name in p.masks) << i for i, p in enumerate(new)) | rest << len(new)
            for name, rest in past._asdict().items()
        }
        bits = range(max(*masks.values(), 1).bit_length())
        attributes = {
            name: tuple(mask >> bit & 1 for bit in bits) if is_short else mask or None
            for name, mask in masks.items()
        }
        return Edit(inputs if data is None else inputs | {"data": data}, attributes)

    plain = [_Position.of(position.item) for position in positions]
    yield edit(plain, past=Masks(), is_short=False, dtype=np.int64, has_strides=True)
    yield edit(positions, past=Masks())
    yield edit(positions, is_short=False)
    yield edit(positions, dtype=np.int64)
    yield edit(positions, has_strides=True)
    for i, (given, own) in enumerate(zip(positions, plain, strict=True)):
        for other in (own, own._replace(masks=given.masks), given._replace(masks=own.masks)):
            yield edit([*positions[:i], other, *positions[i + 1 :]])
    items = [position.item for position in positions]
    for replaced, data in item_changes(items, call.inputs["data"], owns_data):
        new: list[_Position] = []
        for i in range(len(items) + 1):
            new += map(_Position.of, replaced[i]) if i in replaced else positions[i : i + 1]
        yield edit(new, data)
