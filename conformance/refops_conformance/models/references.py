"""Find inputs that a model runs on, and a runtime to compare a backend with."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import onnx

from refops_conformance.graph import BackendError, ErrorKind
from refops_conformance.models.arrays import Values
from refops_conformance.models.blaming import nudged_results, unexplained
from refops_conformance.models.cutting import Cutter, Piece
from refops_conformance.models.distance import Difference, differences
from refops_conformance.models.protos import reads_of
from refops_conformance.models.randomness import is_random, seed_random_nodes, with_noise_as_inputs
from refops_conformance.models.running import Runner
from refops_conformance.models.scope import op_of

# Another framework on another device rounds more than this kit's runtimes do among themselves.
_ACROSS_FRAMEWORKS = 0.02
_READ_NO_VALUE = ("onnx.Shape", "onnx.Size")
_NUDGES = 2  # a model has so many weights that any of them shows its spread
_LEAST_WEIGHT = 9  # elements; a shorter constant may be an exponent or a scale of a shape


class ReferenceRun(NamedTuple):
    runner: Runner
    whole: Piece  # the model without its randomness, its inputs, and the runner's outputs
    noise: Values  # the inputs that stand for its random nodes


def first_run(
    model: onnx.ModelProto,
    candidates: Iterable[Values],
    runners: Sequence[Runner],
    are_given: bool,
    seed: int,
) -> ReferenceRun | str:
    """Return the first run that succeeds, or else the first error."""
    errors: list[BackendError] = []
    drawing = list(filter(is_random, model.graph.node))
    shown = Cutter(model, {}).showing(drawing) if drawing else model
    seed_random_nodes(shown, seed)  # which is a copy, if it has any
    attempts = list(candidates)
    for runner in runners:
        for feeds in attempts:
            if isinstance(got := runner.run(shown, feeds), BackendError):
                errors.append(got)
                continue
            noise = {name: got[name] for node in drawing for name in node.output}
            frozen = with_noise_as_inputs(model, noise) if noise else model
            outputs = {port.name: got[port.name] for port in model.graph.output}
            return ReferenceRun(runner, Piece((), frozen, feeds | noise, outputs), noise)
        if not are_given and all(error.kind is ErrorKind.RAISED for error in errors):
            break  # the inputs are more likely at fault than the runtime
    return errors[0].message if errors else "it takes something other than tensors"


def random_outputs(run: ReferenceRun) -> set[str]:
    """Return those that depend on a random node."""
    random = set(run.noise)
    for node in run.whole.model.graph.node if random else ():
        if op_of(node) not in _READ_NO_VALUE and not random.isdisjoint(reads_of(node)):
            random.update(node.output)
    return random & run.whole.wanted.keys()


def unexpected(expected: Values, got: Values) -> list[Difference]:
    return differences(expected, got, _ACROSS_FRAMEWORKS)


def beyond_rounding(found: list[Difference], run: ReferenceRun) -> list[Difference]:
    """Leave out those that the model makes of the least change in its weights and inputs."""
    others = nudged_results(run.whole, run.runner, _LEAST_WEIGHT)
    return unexplained(found, run.whole.wanted, itertools.islice(others, _NUDGES))
