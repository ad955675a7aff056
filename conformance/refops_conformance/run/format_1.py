"""What release 0.1, which wrote baselines of format 1, could not have found.

Such a baseline does not say what it has seen. So that an upgrade alone does not turn its gate red,
these findings are shown as not yet reviewed.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from refops_conformance.evaluate.verdict import FATAL
from refops_conformance.graph import BackendError
from refops_conformance.run.plan import WRITTEN, Unit, other_operator
from refops_conformance.triage.causes import Cause, Failure

_OPERATORS = frozenset(
    f"{dialect}.{name}"
    for dialect, names in {
        "onnx": "Slice ScatterND Trilu Gather GatherND GatherElements ScatterElements",
        "numpy": "getitem setitem",
        "tensorflow": "StridedSlice TensorStridedSliceUpdate Slice GatherV2 GatherNd "
        "TensorScatterUpdate TensorScatterAdd TensorScatterSub TensorScatterMin TensorScatterMax",
        "openvino": "StridedSlice Slice SliceScatter ScatterNDUpdate",
        "mindspore": "getitem setitem StridedSlice ScatterNdUpdate Tril",
    }.items()
    for name in names.split()
)
_FAMILIES = """
    written invalid_and_unspecified dtypes arguments forms values long_rows large hypothesis
    neighbours sandwiches casts chains siblings shared_arguments inferred_shape bounds selections
    deep_selections every_bound constant_bounds inferred_bounds lookalikes mostly_whole tiles
    space_to_depth concat_undone pad_undone of_shape computed_bounds one_element same_axis_twice
    masks every_mask depths reductions special_pairs index_pairs collisions covering written_back
    computed_operands offsets constant_offsets halves every_index regular_indices unstacked
    values_by_rank index_widths twins cropped read_back mixes sequences
"""
# The dtypes and operators that its adapters could not always pass to the runtime or read back.
_NOT_PASSED = {
    "litert": {"bfloat16", "string"},
    "mindspore": {"bfloat16"},
    "opencv": {"bfloat16"},
    "openvino": {"string"},
    "tract": {"onnx.Shape", "onnx.Cast"},
}


def had(op: str, family: str | None = None) -> bool:
    return op in _OPERATORS and (family is None or family in _FAMILIES.split())


class Oversights(NamedTuple):
    """The failures that it set aside in a family that it had, in a run like this one."""

    ops: Collection[str]
    backend: str = ""
    ignores_feeds: bool = False

    def include(self, unit: Unit, failure: Failure, cause: Cause, met: Iterable[Cause]) -> bool:
        seen, outcome = failure.signature, cause.example.judged.outcome
        other = unit.family != WRITTEN and other_operator(unit, cause.signatures, seen)
        # It skipped all that has the traits of a known crash's entry, which is more than we skip.
        crashes = [
            signature
            for each in met
            if each.known and each.cost >= 1 and not each.intermittent
            for signature in each.signatures
            if signature.kind in FATAL
        ]
        return (
            bool(other and not (other in self.ops and had(other)))
            or any(signature.is_met_by(seen.traits, seen.dtypes) for signature in crashes)
            or not _NOT_PASSED.get(self.backend.lower(), set()).isdisjoint(
                seen.traits | seen.dtypes
            )
            # It took a feed that is ignored for a limit, and did not look at an input's shape.
            or (self.ignores_feeds and "input_with_default" in seen.traits)
            or (isinstance(outcome, BackendError) and outcome.message.endswith("was reshaped"))
        )
