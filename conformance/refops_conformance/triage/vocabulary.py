"""The name of every trait. Baselines use them, so one may be added but never changed."""

from collections.abc import Iterable

from refops.scatter import REDUCTIONS
from refops_conformance.evaluate.expectation import OPERATORS
from refops_conformance.graph import NEWEST_OPSET

# For each quantity, the N for which there is a trait `quantity>=N`.
THRESHOLDS: dict[str, tuple[int, ...]] = {
    "stride": (2, 3, 4),
    "axes": (2, 3, 4, 5, 6),
    "tuples": (2, 3, 4, *(4**n for n in range(2, 11))),
    "duplicates": (3, 4, *(4**n for n in range(2, 11))),
    "depth": tuple(range(2, 9)),
    "indices_rank": (2, 3, 4, 5, 6),
    "batch_dims": (2, 3),
    "rank": tuple(range(2, 10)),
    "length": (4, 5, 6, 7, 8, 9, *(2**n for n in range(4, 21))),
    "elements": tuple(4**n for n in range(5, 11)),
    "nodes_of_op": (2, 3, 4),
}
INVALID = "invalid:"  # followed by the name of any rule
ABSENT = "no:"  # in a baseline, before a trait that a failure must lack

_PLAIN = """
    negative_step uneven_stride step_past_length offset reaches_edge whole_axis single_element
    empty_result crossed_bounds negative_axis unsorted_axes inner_axis last_axis partial_axes
    axes_left_out steps_left_out reduction duplicates no_tuples depth_zero blocks indices_rank_one
    negative_index index_zero unsorted_indices covers_all lower upper_left_out k_left_out k_nonzero
    k_negative k_beyond_one k_outside not_square tall unit_axis empty_data constant_node open_dims
    scalar_data empty_neighbour shape_range empty_ellipsis
    empty_input_name int32_indices not_last shared_input shared_argument shared_output
    input_with_default several_outputs several_threads after_earlier_runs was_supported
    axis_left_out scalar_index batched smaller_indices longer_indices version_3 open_start open_end
    new_axis ellipsis shrink index_array mask bool_index several_arrays separated_arrays
    overridden_bits ignored_values bits_past_the_end short_masks broadcast_value scalar_value
    no_items
"""
_VALUES = """
    negative zero negative_zero nan infinity subnormal fraction huge past_2^24 past_2^31 past_2^53
    top_bit empty_string non_ascii long_string
"""


def _each(prefixes: str, suffixes: Iterable[object]) -> set[str]:
    return {f"{prefix}{suffix}" for suffix in suffixes for prefix in prefixes.split()}


TRAITS = frozenset(_PLAIN.split()).union(
    OPERATORS,
    _each("start_ end_", ("negative", "minus_one", "minus_length", "before_front", "past_back")),
    _each("start_ end_ step_ k_", ("huge", "beyond_int32", "near_int64_limit", "at_max", "at_min")),
    _each("constant: computed:", (p for o in OPERATORS.values() for p in o.parameters)),
    _each("reduction:", REDUCTIONS),
    _each("value:", _VALUES.split()),
    _each("opset:", range(1, NEWEST_OPSET + 1)),
    *(_each(f"{quantity}>=", steps) for quantity, steps in THRESHOLDS.items()),
)


def at_least(quantity: str, value: int) -> set[str]:
    """Return a trait per threshold that is reached, so that a smaller value has a subset."""
    return {f"{quantity}>={step}" for step in THRESHOLDS[quantity] if value >= step}
