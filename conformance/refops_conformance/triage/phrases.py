"""Each trait in words, as they would follow "Slice with"."""

from collections.abc import Iterable

from refops.scatter import REDUCTIONS
from refops_conformance.backends.layouts import LAYOUTS
from refops_conformance.graph import NEWEST_OPSET
from refops_conformance.operators import SPELLINGS
from refops_conformance.spec.traits import THRESHOLDS

_ROLES = {"start": "a start", "end": "an end", "step": "a step", "k": "a k"}
_LIMITS = {
    "at_max": "at the integer maximum",
    "at_min": "at the integer minimum",
    "near_int64_limit": "near the limit of int64",
    "beyond_int32": "beyond int32",
    "huge": "near or past the limit of int32",
}
_PLACES = {
    "before_front": "before the front",
    "past_back": "past the back",
    "minus_one": "of -1",
    "minus_length": "of minus the length",
    "negative": "below 0",
}
_VALUES = {
    "nan": "NaN",
    "subnormal": "a subnormal value",
    "negative_zero": "-0.0",
    "infinity": "an infinity",
    "top_bit": "a value whose top bit is set",
    "past_2^53": "a value past 2^53",
    "past_2^31": "a value past 2^31",
    "past_2^24": "a value past 2^24",
    "huge": "a huge value",
    "non_ascii": "a non-ASCII string",
    "long_string": "a long string",
    "empty_string": "an empty string",
    "negative": "a negative value",
    "zero": "a zero",
    "fraction": "a fraction",
}
LIMIT_TRAITS = {f"{role}_{limit}": role for role in _ROLES for limit in _LIMITS}


def _counted(quantity: str, words: str, least: int = 0, below: int = 2**30) -> dict[str, str]:
    steps = [n for n in THRESHOLDS[quantity] if least <= n < below]
    return {f"{quantity}>={n}": words.format(f"{n:,} or more") for n in steps}


# In the order in which a title names them.
TELLING = {
    **{f"reduction:{name}": f'reduction="{name}"' for name in REDUCTIONS},
    "reduction": "a reduction",
    **{f"mode:{word}": f'mode="{word}"' for each in SPELLINGS.values() for word in each.words},
    **{trait: words for each in SPELLINGS.values() for trait, words in each.phrases.items()},
    **{f"layout:{name}": f"{name} inputs" for name in LAYOUTS},
    "negative_step": "a negative step",
    **{f"{r}_{limit}": f"{a} {at}" for r, a in _ROLES.items() for limit, at in _LIMITS.items()},
    **{f"{r}_{p}": f"{_ROLES[r]} {at}" for r in ("start", "end") for p, at in _PLACES.items()},
    **{f"value:{name}": words for name, words in _VALUES.items()},
    "negative_index": "a negative index",
    "negative_axis": "a negative axis",
    "unsorted_axes": "unsorted axes",
    "duplicates": "duplicate indices",
    "no_tuples": "empty indices",
    "depth_zero": "index tuples of length 0",
    "indices_rank_one": "a single index tuple",
    "scalar_index": "a scalar index",
    "smaller_indices": "indices smaller than the data",
    "longer_indices": "indices longer than the axis",
    "batched": "batch_dims",
    "new_axis": "a new axis",
    "empty_ellipsis": "an ellipsis for no axes",
    "ellipsis": "an ellipsis",
    "shrink": "a shrunk axis",
    "separated_arrays": "index arrays that are not adjacent",
    "several_arrays": "several index arrays",
    "index_array": "an index array",
    "mask": "a boolean mask",
    "bool_index": "True or False as an index",
    "overridden_bits": "two mask bits at one position",
    "bits_past_the_end": "mask bits past the last position",
    "short_masks": "masks shorter than begin",
    "no_items": "an empty begin and end",
    "scalar_value": "a scalar value",
    "broadcast_value": "a broadcast value",
    "empty_data": "empty data",
    "scalar_data": "scalar data",
    "empty_neighbour": "an empty tensor",
    "shape_range": "Shape's start or end attribute",
    "axes_left_out": "axes left out",
    "k_left_out": "k left out",
    "empty_input_name": 'an input skipped by ""',
    **_counted("stride", "a stride of {}"),
    "k_outside": "a k outside the matrix",
    "k_negative": "a negative k",
    "k_beyond_one": "a k beyond 1",
    "k_nonzero": "a nonzero k",
    "lower": "the lower triangle",
    "tall": "more rows than columns",
    "not_square": "a matrix that is not square",
    **_counted("parts", "{} parts"),
    **_counted("axes", "{} axes"),
    **_counted("depth", "index tuples of length {}"),
    **_counted("batch_dims", "{} batch dims"),
    **_counted("indices_rank", "indices of rank {}"),
    **_counted("rank", "rank {}"),
    **_counted("tuples", "{} indices", least=16),
    **_counted("length", "an axis of {} elements", least=16),
    "partial_byte": "a row that ends inside a byte",
    "int32_indices": "int32 indices",
    "open_dims": "dynamic dims",
    "input_with_default": "an input that overrides an initializer",
    "huge_tensor": "a tensor of over 2 GB",
    "several_threads": "several threads",
    "version_3": "version 3",
    **{f"opset:{n}": f"opset {n}" for n in range(1, NEWEST_OPSET + 1)},
    "constant_node": "a Constant node",
}
# What a case often keeps only because a fault needs room to show. Named if nothing else is.
INCIDENTAL = {
    **_counted("elements", "{} elements"),
    **_counted("duplicates", "{} duplicates of an index"),
    "steps_left_out": "steps left out",
    "axis_left_out": "axis left out",
    "upper_left_out": "upper left out",
    "ignored_values": "bounds that a mask overrides",
    "crossed_bounds": "a start past its end",
    "empty_result": "an empty result",
    "step_past_length": "a step longer than the axis",
    "uneven_stride": "a step that does not divide the range",
    "whole_axis": "a whole axis",
    "single_element": "a range of one element",
    "reaches_edge": "a range to the edge",
    "offset": "a start inside the axis",
    "open_start": "an open start",
    "open_end": "an open end",
    "last_axis": "the last axis",
    "inner_axis": "an inner axis",
    "partial_axes": "only some of the axes",
    "unit_axis": "an axis of length 1",
    "blocks": "indices that address blocks",
    "covers_all": "indices that cover the data",
    "unsorted_indices": "unsorted indices",
    "index_zero": "an index of 0",
    **_counted("tuples", "{} indices", below=16),
    **_counted("length", "an axis of {} elements", below=16),
    "shared_input": "data that is used twice",
    "shared_argument": "an argument that is used twice",
    "shared_output": "a result that is used twice",
    "several_outputs": "several outputs",
}

# Of the traits on one line, the first that a case has makes the others go without saying.
_IMPLIED = [
    *([f"{role}_{what}" for what in (*_LIMITS, *_PLACES)] for role in ("start", "end")),
    [*(f"step_{limit}" for limit in _LIMITS), *_counted("stride", "")],
    [*(f"k_{limit}" for limit in _LIMITS), "k_outside", "k_negative", "k_beyond_one", "k_nonzero"],
    *([f"reduction:{name}", "reduction"] for name in REDUCTIONS),
    [f"value:{name}" for name in _VALUES],  # the oddest is enough
    ["step_at_min", "negative_step"],
    ["tall", "not_square"],
    ["empty_ellipsis", "ellipsis"],
    ["empty_data", "empty_neighbour"],
    ["separated_arrays", "several_arrays", "index_array"],
    ["scalar_value", "broadcast_value"],
    ["longer_indices", "duplicates"],
    ["last_axis", "inner_axis"],
    *([f"batch_dims>={n}", "batched"] for n in THRESHOLDS["batch_dims"]),
    *([f"axes>={n}", f"rank>={n}"] for n in THRESHOLDS["axes"]),
    *([f"depth>={n}", f"rank>={n}"] for n in THRESHOLDS["depth"]),
    ["smaller_indices", "rank>=2"],
    ["index_beyond_int32", "index_outside"],
    ["negative_length", "removes_past_axis", "negative_pad"],
    ["shift_beyond_int32", "huge_shift", "shift_past_axis"],
]


def unimplied(traits: Iterable[str]) -> set[str]:
    have = set(traits)
    for line in _IMPLIED:
        have -= set([trait for trait in line if trait in have][1:])
    return have
