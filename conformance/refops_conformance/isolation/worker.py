"""The process in which a backend runs. It never sees an expectation, and never imports refops."""

import contextlib
import gc
import itertools
import mmap
import os
import resource
import signal
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from refops_conformance.backends.asking import Declined
from refops_conformance.backends.errors import error_of
from refops_conformance.backends.interface import BUILT_IN, Backend, Optimiser, Run, backend_spec
from refops_conformance.backends.loading import load_backend
from refops_conformance.backends.narrow import NOT_PASSED, as_refusal
from refops_conformance.backends.onnx_model import to_model
from refops_conformance.backends.rewrites import changes
from refops_conformance.graph import (
    DECLINED,
    INFERRED,
    BackendError,
    ErrorKind,
    Graph,
    Nondeterministic,
    Outcome,
    Tensor,
    UsageError,
)
from refops_conformance.graph.huge import abridged, expanded
from refops_conformance.graph.tensors import Array, narrow_dtypes_in, to_array, to_fields, to_tensor
from refops_conformance.isolation import wire

_LOADING_SECONDS = 600
_DEVICES = ("device", "provider")
_NOT_NATIVE = BackendError(ErrorKind.UNSUPPORTED, "it does not have this operator or layout")


class _Server:
    """The loop is written for speed: a small case takes a runtime only some microseconds."""

    def __init__(self, backend: Backend, progress: memoryview, launch: wire.LaunchSpec) -> None:
        self._backend = backend
        self._spec = backend_spec(launch.name, dict(launch.options), backend.kernels)
        self._answer = _shapes if self._spec.only_shapes else _tensors
        self._is_users = launch.name.lower() not in BUILT_IN
        self._is_given_narrow = self._is_users or self._spec.passes_narrow
        self._progress = progress
        self._watches = launch.watches
        self._changes: list[tuple[int, frozenset[str]]] = []
        self._without: tuple[str, ...] = ()
        self._arrays: dict[int, Array] = {}

    def reply(self, request: wire.Request | wire.ListPasses) -> object:
        if isinstance(request, wire.ListPasses):
            mode = self._backend.modes[request.mode]
            with contextlib.suppress(Exception):  # another release may keep them elsewhere
                return [*mode.passes()] if isinstance(mode, Optimiser) else []
            return []
        self._changes, self._without = [], request.without
        results = self._serve(request)
        return wire.Watched(results, self._changes) if self._watches else results

    def _serve(self, request: wire.Request) -> list[tuple[Outcome, ...]]:
        """Return each call's outcome in each mode."""
        progress, modes = self._progress, list(enumerate(request.modes))
        results, armed = [], 0.0
        current, parallel = None, False
        compiled: list[Run | BackendError] = []
        for number, (graph, feeds, runs) in enumerate(request.calls):
            now = time.time()
            if now > request.deadline or (number and progress[wire.STOP]):
                break
            if now > armed + 1 or graph is not current or runs > 1:
                # The supervisor times each step. This later alarm ends a hang if it is gone.
                armed, steps = now, len(modes) * runs * wire.allowance((graph, feeds, runs))
                signal.setitimer(signal.ITIMER_REAL, min(request.timeout * steps + 5, 10**8))
            if graph is not current or parallel != (runs > 1):
                current, parallel, compiled = graph, runs > 1, []
                names = [port.name for port in graph.inputs]
                is_narrow = bool(narrow_dtypes_in(graph))
                if refusal := self._refusal(graph, is_narrow):
                    compiled = [refusal] * len(modes)
                model = graph if refusal or self._spec.runs_natively(graph) else to_model(graph)
            progress[wire.CALL] = number
            if graph.is_huge and not refusal:
                results.append(self._run_huge(graph, model, feeds, request.modes))
                continue
            outcomes: list[Outcome] = []
            given = {} if refusal else self._feed(names, feeds)
            for index, mode in modes:
                progress[wire.MODE] = index
                progress[wire.STEP] += 1
                if index == len(compiled):
                    compiled.append(self._compile(model, mode, parallel))
                run = compiled[index]
                if isinstance(run, BackendError):
                    outcome: Outcome = run
                else:
                    outcome = self._run(run, graph, given, feeds)
                    if parallel:
                        outcome = self._repeat(outcome, runs, run, graph, given, feeds)
                if is_narrow and self._is_users:
                    outcome = as_refusal(graph, outcome)
                # One object for equal outcomes, so that it is sent once.
                outcomes.append(outcomes[0] if index and outcomes[0] == outcome else outcome)
            results.append(tuple(outcomes))
        self._arrays.clear()
        return results

    def _refusal(self, graph: Graph, is_narrow: bool) -> BackendError | None:
        """Return why the backend cannot be given the graph, if it cannot."""
        spec = self._spec
        if is_narrow and not self._is_given_narrow:
            return NOT_PASSED
        for dtype in spec.lacking(graph):
            return BackendError(ErrorKind.UNSUPPORTED, f"it is given no tensors of {dtype}")
        is_onnx = spec.takes_onnx and not graph.layout
        return None if is_onnx or spec.runs_natively(graph) else _NOT_NATIVE

    def _compile(self, model: Any, mode: str, parallel: bool) -> Run | BackendError:
        prepare = self._backend.modes[mode]
        try:
            if isinstance(prepare, Optimiser):
                run = prepare.prepare_without(model, parallel, self._without)
            else:
                run = prepare(model, parallel)
            if self._watches:
                self._changes.append((self._progress[wire.CALL], changes(model, run)))
        except BaseException as error:  # the runtime's own call
            return error_of(error, self._backend)
        return run

    def _run_huge(
        self, graph: Graph, model: object, feeds: tuple[Tensor, ...], modes: tuple[str, ...]
    ) -> tuple[Outcome, ...]:
        """Only checksums leave the worker, and each mode frees its memory before the next."""
        given = {port.name: expanded(feed) for port, feed in zip(graph.inputs, feeds, strict=True)}

        def outcome(index: int, mode: str) -> Outcome:
            self._progress[wire.MODE] = index
            self._progress[wire.STEP] += 1
            if isinstance(run := self._compile(model, mode, False), BackendError):
                return run
            try:
                returned = run(given.copy())
            except BaseException as error:  # the runtime's own call
                return error_of(error, self._backend)
            return (
                _shapes(graph, returned)
                if self._spec.only_shapes
                else _tensors(graph, returned, abridged)
            )

        return tuple(itertools.starmap(outcome, enumerate(modes)))

    def _repeat(self, first: Outcome, runs: int, *call: Any) -> Outcome:
        for _ in range(runs - 1):
            self._progress[wire.STEP] += 1
            again = self._run(*call)
            if again != first:
                return Nondeterministic(first, again)
        return first

    def _feed(self, names: list[str], feeds: tuple[Tensor, ...]) -> dict[str, Array]:
        """Return writable arrays. A tensor that several calls share is copied once."""
        known, given = self._arrays, {}
        for name, feed in zip(names, feeds):  # noqa: B905
            if (array := known.get(id(feed))) is None:
                array = known[id(feed)] = to_array(feed).copy()
            given[name] = array
        return given

    def _run(
        self, run: Run, graph: Graph, given: dict[str, Array], feeds: tuple[Tensor, ...]
    ) -> Outcome:
        outcome: Outcome
        try:
            returned = run(given.copy())
        except BaseException as error:  # the runtime's own call
            outcome = error_of(error, self._backend)
        else:
            outcome = self._answer(graph, returned)
        for array, (_, shape, data) in zip(given.values(), feeds):  # noqa: B905 (`strict` is slow)
            if array.tobytes() != data or array.shape != shape:  # as is always so with strings
                return self._changed_input(given, feeds) or outcome
        return outcome

    def _changed_input(
        self, given: dict[str, Array], feeds: tuple[Tensor, ...]
    ) -> BackendError | None:
        for (name, array), feed in zip(given.items(), feeds, strict=True):
            if (now := to_tensor(array)) != feed:
                self._arrays.clear()
                given.update(self._feed(list(given), feeds))
                how = "changed" if now.data != feed.data else "reshaped"
                return BackendError(ErrorKind.MUTATED, f"the input {name!r} was {how}")
        return None


def _shapes(_graph: Graph, returned: Any) -> Outcome:
    return tuple(Tensor(INFERRED, shape, b"") for shape in returned)


def _tensors(
    graph: Graph, returned: Any, convert: Callable[[Array], Tensor] = to_fields
) -> Outcome:
    if type(returned) is list:
        if len(returned) == 1 and type(y := returned[0]) is np.ndarray and not y.dtype.hasobject:
            return (convert(y),)  # nearly every case ends here
    else:
        if isinstance(returned, Mapping):
            missing = [port.name for port in graph.outputs if port.name not in returned]
            if missing:
                return BackendError(
                    ErrorKind.MALFORMED, f"the result has no output named {missing[0]!r}"
                )
            returned = [returned[port.name] for port in graph.outputs]
        elif isinstance(returned, (np.ndarray, np.generic)):
            returned = [returned]
        elif not isinstance(returned, Sequence):
            kind = type(returned).__name__
            return BackendError(
                ErrorKind.MALFORMED, f"the result is a {kind}, not a list or dict of arrays"
            )
    if Declined in map(type, returned):
        return tuple(
            Tensor(DECLINED, (), (str(y),)) if isinstance(y, Declined) else to_tensor(y)
            for y in returned
        )
    try:
        arrays = list(map(np.asarray, returned))
        if arrays and arrays[0].dtype.hasobject and arrays[0].tolist() is None:
            raise TypeError("it is None")
        return tuple(map(convert, arrays))
    except (TypeError, ValueError, RuntimeError) as error:
        return BackendError(ErrorKind.MALFORMED, f"an output is not an array: {error}")


def main(connection_descriptor: str, progress_descriptor: str) -> None:
    connection = wire.parent_connection(connection_descriptor)
    progress = memoryview(mmap.mmap(int(progress_descriptor), wire.PROGRESS_BYTES)).cast("q")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(EOFError, ConnectionError):  # the supervisor is gone
        spec: wire.LaunchSpec = connection.recv()
        signal.setitimer(signal.ITIMER_REAL, _LOADING_SECONDS)
        sys.path += [folder for folder in spec.path if folder not in sys.path]
        try:
            backend = load_backend(spec.name, dict(spec.options), spec.signatures)
        except UsageError as error:
            connection.send(error)
            return
        signal.setitimer(signal.ITIMER_REAL, 0)
        gc.freeze()
        # The threads of a user's runtime or of a device's driver would not survive a fork.
        forks = spec.name.lower() in BUILT_IN and dict(spec.options).keys().isdisjoint(_DEVICES)
        while forks and (copy := os.fork()):
            status = os.waitstatus_to_exitcode(os.waitpid(copy, 0)[1])
            ended = wire.Ended(status, progress[wire.CALL], progress[wire.MODE])
            progress[wire.CALL] = -1
            connection.send(ended)
        progress[wire.PID] = os.getpid()
        modes = (*backend.modes,)
        hello = wire.Hello(backend.version, modes, forks, backend.prepares, backend.kernels)
        _converse(connection, progress, _Server(backend, progress, spec), hello)


def _converse(connection: Connection, progress: memoryview, server: _Server, reply: object) -> None:
    while True:
        signal.setitimer(signal.ITIMER_REAL, 0)
        connection.send(reply)
        gc.disable()  # a request is many small tuples, and no cycles
        request = connection.recv()
        gc.enable()
        try:
            reply = server.reply(request)
        except UsageError as error:
            reply = error
        progress[wire.CALL] = -1
