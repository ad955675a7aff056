"""The traits of a Slice node or of a slice by size, and how to make it plainer."""

from collections.abc import Iterator

import numpy as np

from refops_conformance.graph.tensors import Array
from refops_conformance.operators.shared.axis_slices import AxisSlice, cut_traits, plainer_cuts
from refops_conformance.operators.shared.items import item_changes, item_traits
from refops_conformance.spec.call import Call, Edit, other_lengths, resized, without_axis
from refops_conformance.spec.traits import at_least, names_where_true


def _read(call: Call) -> tuple[Array, list[int], list[AxisSlice]]:
    data, starts, ends = (call.inputs[name] for name in ("data", "starts", "ends"))
    axes = call.inputs["axes"].tolist() if "axes" in call.inputs else list(range(len(starts)))
    steps = call.inputs["steps"].tolist() if "steps" in call.inputs else [1] * len(starts)
    sizes = [data.shape[axis] for axis in axes]
    return data, axes, list(map(AxisSlice, sizes, starts.tolist(), ends.tolist(), steps))


def traits(call: Call) -> set[str]:
    data, axes, cuts = _read(call)
    fronts = [axis % data.ndim for axis in axes]
    found = names_where_true(
        negative_axis=min(axes, default=0) < 0,
        unsorted_axes=fronts != sorted(fronts),
        inner_axis=any(fronts),
        last_axis=data.ndim > 1 and data.ndim - 1 in fronts,
        partial_axes=len(axes) < data.ndim,
        axes_left_out="axes" not in call.inputs,
        steps_left_out="steps" not in call.inputs,
        int32_indices=call.inputs["starts"].dtype == np.int32,
    )
    return found.union(at_least("axes", len(axes)), *map(cut_traits, cuts))


def edits(call: Call, owns_data: bool) -> Iterator[Edit]:
    data, axes, cuts = _read(call)
    fronts = [axis % data.ndim for axis in axes]
    index_dtype = call.inputs["starts"].dtype

    def edit(
        axes: list[int],
        cuts: list[AxisSlice],
        new: Array | None = None,
        dtype: object = index_dtype,
    ) -> Edit:
        columns = {"starts": [c.start for c in cuts], "ends": [c.end for c in cuts]}
        if "axes" in call.inputs or axes != list(range(len(axes))):
            columns["axes"] = axes
        if "steps" in call.inputs or any(cut.step != 1 for cut in cuts):
            columns["steps"] = [cut.step for cut in cuts]
        lists = {name: np.array(values).astype(str(dtype)) for name, values in columns.items()}
        changed = {n: v for n, v in lists.items() if not _same(v, call.inputs.get(n))}
        return Edit(changed if new is None else {**changed, "data": new})

    for dropped in range(data.ndim if owns_data and data.ndim > 1 else 0):
        left = [(a, f, c) for a, f, c in zip(axes, fronts, cuts, strict=True) if f != dropped]
        if left:
            moved = [a - (f > dropped) if a >= 0 else a + (f < dropped) for a, f, _ in left]
            yield edit(moved, [cut for *_, cut in left], without_axis(data, dropped))
    for i in range(len(axes) if len(axes) > 1 else 0):
        yield edit(axes[:i] + axes[i + 1 :], cuts[:i] + cuts[i + 1 :])
    yield edit(fronts, cuts)
    order = sorted(range(len(axes)), key=fronts.__getitem__)
    yield edit([axes[i] for i in order], [cuts[i] for i in order])
    yield edit(axes, cuts, dtype="int64")
    yield Edit({"axes": np.array(axes, index_dtype)})
    yield Edit({"steps": np.array([cut.step for cut in cuts], index_dtype)})
    for axis in range(data.ndim if owns_data else 0):
        if axis not in fronts:
            for length in other_lengths(data.shape[axis]):
                yield Edit({"data": resized(data, axis, length)})
    for i, cut in enumerate(cuts):
        for other in plainer_cuts(cut, not owns_data):
            new = resized(data, fronts[i], other.size) if other.size != cut.size else None
            yield edit(axes, [*cuts[:i], other, *cuts[i + 1 :]], new)


def _same(new: Array, old: Array | None) -> bool:
    return old is not None and new.dtype == old.dtype and new.tolist() == old.tolist()


def _sized_items(call: Call) -> list[slice]:
    pairs = zip(call.inputs["begin"].tolist(), call.inputs["size"].tolist(), strict=True)
    return [slice(at, at + size) if size >= 0 else slice(at or None, None) for at, size in pairs]


def sized_traits(call: Call) -> set[str]:
    found = item_traits(_sized_items(call), call.inputs["data"].shape)
    return found | names_where_true(int32_indices=call.inputs["begin"].dtype == np.int32)


def sized_edits(call: Call, owns_data: bool) -> Iterator[Edit]:
    items, dtype = _sized_items(call), call.inputs["begin"].dtype
    yield Edit({name: call.inputs[name].astype(np.int64) for name in ("begin", "size")})
    for replaced, data in item_changes(items, call.inputs["data"], owns_data):
        new = [each for i in range(len(items)) for each in replaced.get(i, items[i : i + 1])]
        begin = [item.start or 0 for item in new]
        size = [-1 if item.stop is None else item.stop - (item.start or 0) for item in new]
        inputs = {"begin": np.array(begin).astype(dtype), "size": np.array(size).astype(dtype)}
        yield Edit(inputs if data is None else inputs | {"data": data})
