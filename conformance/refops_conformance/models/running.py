"""Run any ONNX model on one mode of a backend, in its worker."""

from collections.abc import Callable
from typing import NamedTuple

import onnx

from refops_conformance.evaluate.trial import named_outcome
from refops_conformance.graph import BackendError, ErrorKind, Graph, Nondeterministic, Port
from refops_conformance.isolation import wire
from refops_conformance.isolation.supervisor import Supervisor
from refops_conformance.models.arrays import Values
from refops_conformance.models.scope import declared_operand


class Runner(NamedTuple):
    title: str
    supervisor: Supervisor
    mode: str
    seconds_left: Callable[[], float]  # is asked before each run, for the seconds that it may take

    def run(
        self, model: onnx.ModelProto, feeds: Values, without: tuple[str, ...] = ()
    ) -> Values | BackendError:
        graph = graph_of(model, feeds)
        call = (graph, tuple(feeds.values()), 1)
        timeout = self.seconds_left() / wire.allowance(call)
        self.supervisor.renew_if_cheap()  # the last model may have left its memory, or damage
        (outcomes,) = self.supervisor.run([call], (self.mode,), timeout, without=without)
        assert outcomes is not None
        assert outcomes[0] is not None
        outcome = named_outcome(outcomes[0])
        assert not isinstance(outcome, Nondeterministic)
        if isinstance(outcome, BackendError):
            return outcome
        if len(outcome) != len(graph.outputs):
            message = f"it returned {len(outcome)} outputs, not {len(graph.outputs)}"
            return BackendError(ErrorKind.MALFORMED, message)
        return {port.name: tensor for port, tensor in zip(graph.outputs, outcome, strict=True)}


def graph_of(model: onnx.ModelProto, feeds: Values) -> Graph:
    inputs = tuple(Port(name, tensor.dtype, tensor.shape) for name, tensor in feeds.items())
    outputs = tuple(Port(port.name, declared_operand(port).dtype) for port in model.graph.output)
    return Graph((), inputs, (), outputs, serialized=model.SerializeToString())
