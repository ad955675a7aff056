"""The traits of a getitem or setitem node, and how to make it plainer."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from refops_conformance.graph.subscript_text import INDEX_NAMES, index_text, subscript_of
from refops_conformance.operators.shared.items import item_changes, item_traits
from refops_conformance.spec.call import Call, Edit


def items_of(call: Call) -> tuple[Any, ...]:
    return subscript_of(call.attribute("index", "..."), *map(call.inputs.get, INDEX_NAMES))


def traits(call: Call) -> set[str]:
    return item_traits(items_of(call), call.inputs["data"].shape)


def edits(call: Call, owns_data: bool) -> Iterator[Edit]:
    items = items_of(call)
    for replaced, data in item_changes(items, call.inputs["data"], owns_data):
        new = [each for i in range(len(items) + 1) for each in replaced.get(i, items[i : i + 1])]
        arrays = [item for item in new if isinstance(item, np.ndarray)]
        if len(arrays) <= len(INDEX_NAMES):
            names = iter(INDEX_NAMES)
            text = index_text(tuple(next(names) if isinstance(i, np.ndarray) else i for i in new))
            inputs = dict.fromkeys(INDEX_NAMES) | dict(zip(INDEX_NAMES, arrays, strict=False))
            yield Edit(inputs if data is None else inputs | {"data": data}, {"index": text})
