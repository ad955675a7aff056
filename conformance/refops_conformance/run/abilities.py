"""Find out what a backend cannot do at all, which is a limit and no fault of its indexing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from refops_conformance.backends.interface import BackendSpec
from refops_conformance.evaluate.expectation import Returns, expect
from refops_conformance.evaluate.trial import run_and_judge, under_test
from refops_conformance.evaluate.verdict import FATAL, Verdict
from refops_conformance.graph import DEFAULT_OPSET, NEWEST_OPSET, Case, Tensor
from refops_conformance.graph.tensors import to_array, to_tensor
from refops_conformance.isolation.supervisor import Supervisor
from refops_conformance.operators.shared.stand_ins import NO_OP, plain_copy
from refops_conformance.run.prepared import PreparedCase
from refops_conformance.spec.builder import GraphBuilder, data_sources
from refops_conformance.spec.cases import open_case
from refops_conformance.spec.values import distinct, special_values

_OPSETS = range(1, NEWEST_OPSET + 1)
_NARROW = {"int64": np.int32, "uint64": np.int32, "uint32": np.int32, "float64": np.float32}


class Abilities(NamedTuple):
    default_opset: int = DEFAULT_OPSET
    refused_opsets: frozenset[int] = frozenset()
    overrides_defaults: bool = True  # or it refuses a feed for an input that has an initializer
    ignores_feeds: bool = False  # it takes such a feed, and does not use it
    narrowed: tuple[str, ...] = ()  # dtypes that it silently holds in 32 bits

    def beyond(self, prepared: Sequence[PreparedCase]) -> set[int]:
        """Return the positions of the cases that the backend cannot take."""
        return {
            position
            for position, each in enumerate(prepared)
            if (graph := each.case.graph).opset in self.refused_opsets
            or (graph.defaults and not self.overrides_defaults)
            or (self.narrowed and not all(map(self._survives, _data_and_answers(each))))
        }

    def _survives(self, tensor: Tensor) -> bool:
        if tensor.dtype not in self.narrowed:
            return True
        array, narrow = to_array(tensor), _NARROW[tensor.dtype]
        with np.errstate(all="ignore"):
            is_kept = array.astype(narrow).astype(array.dtype).tobytes() == tensor.data
        return (
            is_kept
            and not np.isinf(array).any()
            and (array.dtype.kind != "u" or array.max(initial=0) < 2**31)
        )

    @property
    def limits(self) -> list[str]:
        if not self.narrowed:
            return []
        return [
            f"{', '.join(self.narrowed)} data is silently narrowed to int32 or float32; "
            "cases whose values need more count as unsupported"
        ]


def _data_and_answers(prepared: PreparedCase) -> list[Tensor]:
    """Not the indices: to narrow those changes which elements are taken, and is a fault."""
    data = [source.tensor for source in data_sources(GraphBuilder.of(prepared.case)).values()]
    return [
        *data,
        *(prepared.expectation.outputs if isinstance(prepared.expectation, Returns) else ()),
    ]


def probe(supervisor: Supervisor, backend: BackendSpec) -> Abilities:
    """An opset is refused if even Identity raises there, though it runs at another."""
    if not backend.takes_onnx:
        return Abilities()
    data, modes = distinct("float32", (3,)), under_test(supervisor.hello.modes)[:1]

    def verdicts(cases: dict[int, Case]) -> dict[int, Verdict]:
        found = {}
        for key, case in cases.items():
            found[key] = run_and_judge(supervisor, case, expect(case), modes).verdict
            if found[key] in FATAL:
                break  # each of the others might take as long
        return found

    cases = {opset: open_case(NO_OP, data, {}, opset) for opset in _OPSETS}
    plain, refusals = verdicts(cases), {Verdict.UNSUPPORTED, Verdict.REJECTED_VALID}
    if set(plain.values()) == {Verdict.UNSUPPORTED}:  # a runtime with only a few operators
        cases = {opset: plain_copy(data, 0, 2, opset) for opset in _OPSETS[9:]}
        plain, refusals = verdicts(cases), {Verdict.UNSUPPORTED}
    running = [opset for opset, verdict in plain.items() if verdict is Verdict.PASS]
    if not running:
        return Abilities(overrides_defaults=False)
    refused = frozenset(opset for opset, verdict in plain.items() if verdict in refusals)
    nearest = min(running, key=lambda opset: abs(opset - DEFAULT_OPSET))
    graph = cases[nearest].graph._replace(defaults=(("data", distinct("float32", (3,), 9)),))
    fed = verdicts({0: cases[nearest]._replace(graph=graph)})[0]
    default = nearest if DEFAULT_OPSET in refused else DEFAULT_OPSET

    def narrows(dtype: str) -> bool:
        hardest = to_tensor(special_values(dtype))
        case = plain_copy(hardest, 1, 99, default)
        plain = case._replace(feeds=(distinct(dtype, hardest.shape), *case.feeds[1:]))
        return verdicts({0: plain, 1: case}) == {0: Verdict.PASS, 1: Verdict.WRONG_VALUES}

    narrowed = tuple(filter(narrows, _NARROW)) if backend.may_narrow else ()
    overrides = fed not in (Verdict.UNSUPPORTED, Verdict.REJECTED_VALID)
    return Abilities(default, refused, overrides, overrides and fed is not Verdict.PASS, narrowed)
