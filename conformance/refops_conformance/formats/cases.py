"""Case files: TOML that people write, and reproducers in JSON with the same schema."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from refops_conformance.backends.layouts import LAYOUTS
from refops_conformance.evaluate.expectation import (
    Expectation,
    Invalid,
    Returns,
    expect,
    oracle_answer,
)
from refops_conformance.evaluate.notation import literal
from refops_conformance.evaluate.verdict import Verdict, compare_outputs
from refops_conformance.formats.document import (
    convert,
    lower_keys,
    one_of,
    read_document,
    versioned,
)
from refops_conformance.formats.nodes import MOST_NODES, Scope, operator_named, read_node
from refops_conformance.formats.tensors import build_abridged, build_tensor, read_spec
from refops_conformance.graph import (
    DEFAULT_OPSET,
    MOST_ELEMENTS,
    NEWEST_OPSET,
    Case,
    Port,
    UsageError,
)
from refops_conformance.operators import SPELLINGS
from refops_conformance.spec.builder import GraphBuilder, Source
from refops_conformance.spec.record import Precedence, require_size

_SUFFIXES = (".toml", ".json")
_MOST_ELEMENTS_IN_ALL = 4 * MOST_ELEMENTS
_OF_OUR_OTHER_FILES = {"known", "supported", "pins", "refops"}  # a baseline or report among cases
_MOST_RUNS = 1000


class _CaseSpec(Struct, forbid_unknown_fields=True):
    name: str = ""
    source: str = ""
    opset: int = DEFAULT_OPSET
    op: str | None = None
    attributes: dict[str, Any] = {}
    node: list[Any] = []
    inputs: dict[str, Any] = {}
    constants: dict[str, Any] = {}
    outputs: list[str] = []
    runs: int = 1
    layout: str = ""
    huge: bool = False
    earlier: list[Any] = []
    expect: Any = None
    rejects: str | None = None


class _FileSpec(Struct, forbid_unknown_fields=True):
    format: int
    case: list[Any]


def read_cases(paths: Iterable[Path]) -> list[Case]:
    """Read files, and the case files anywhere in folders. The oracle must meet each `expect`."""
    reader = _Reader()
    return [case for path in paths for file in _files(path) for case in reader.read(file, path)]


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in sorted(path.rglob("*"))
        if file.suffix.lower() in _SUFFIXES and file.is_file() and file.name != "pyproject.toml"
    ]
    if not files:
        raise UsageError(f"{path}: the folder holds no case file (*.toml or *.json)")
    return files


class _Reader:
    def __init__(self) -> None:
        self._elements = 0

    def read(self, path: Path, given: Path) -> Iterator[Case]:
        document = lower_keys(read_document(path), str(path))
        keys = document.keys() if isinstance(document, dict) else set()
        if path != given and "case" not in keys and keys & _OF_OUR_OTHER_FILES:
            return
        document = versioned(document, path)
        for number, table in enumerate(convert(document, _FileSpec, str(path)).case, 1):
            name = table.get("name") if isinstance(table, dict) else None
            yield self._case(table, f"{path}: case {repr(name) if name else number}")

    def _case(self, table: Any, where: str, is_earlier: bool = False) -> Case:
        spec = convert(table, _CaseSpec, where)
        _require_limits(spec, where)
        layout = spec.layout and one_of(spec.layout, LAYOUTS, "layout", where)
        builder = GraphBuilder(spec.opset, spec.runs, layout)
        builder.is_huge = spec.huge
        for key, written in (("inputs", spec.inputs), ("constants", spec.constants)):
            for name, tensor in written.items():
                label = name.lower() if spec.op else name
                if not name or label in builder.sources:
                    raise UsageError(f"{where}: {key}.{name}: the name is empty, or given twice")
                builder.sources[label] = self._source(
                    tensor, key, f"{where}: {key}.{name}", spec.huge
                )
        if bool(spec.op) == bool(spec.node) or (spec.node and spec.attributes):
            raise UsageError(f"{where}: give either `op` and its `attributes`, or `node` tables")
        nodes = [_only_node(spec, builder, where)] if spec.op else spec.node
        scope = Scope({*builder.sources}, lambda each, at: self._source(each, "constants", at))
        for number, node in enumerate(nodes, 1):
            place = where if spec.op else f"{where}: node {number}"
            builder.nodes.append(read_node(node, scope, place))
        computed = [name for node in builder.nodes for name in node.outputs]
        for name in set(spec.outputs) - set(computed):
            raise UsageError(f"{where}: outputs: no node has the output {name!r}")
        if is_earlier and spec.earlier:
            raise UsageError(f"{where}: earlier: an earlier run cannot have earlier runs")
        earlier = tuple(self._case(step, f"{where}: earlier", True) for step in spec.earlier)
        case = builder.case(*spec.outputs or builder.nodes[-1].outputs)._replace(
            name=spec.name, earlier=earlier
        )
        if spec.huge:
            _require_plain(spec, case, where, is_earlier)
        else:
            _hold_oracle_to(spec, case, where)
        return case

    def _source(self, written: Any, key: str, where: str, is_huge: bool = False) -> Source:
        spec = read_spec(written, where)
        if is_huge and key == "inputs" and math.prod(spec.shape or ()) > MOST_ELEMENTS:
            return Source(build_abridged(spec, where))
        require_size(where, spec.shape or ())
        self._elements += math.prod(spec.shape or ())
        if self._elements > _MOST_ELEMENTS_IN_ALL:
            raise UsageError(f"{where}: the cases pass {_MOST_ELEMENTS_IN_ALL:,} elements in all")
        tensor = build_tensor(spec, where)
        if (spec.dims, spec.default) != (None, None) if key == "constants" else spec.node:
            raise UsageError(f"{where}: `dims` and `default` are for inputs, `node` for constants")
        if key == "constants":
            return Source(tensor, "node" if spec.node else "initializer")
        dims = None if spec.dims is None else tuple(None if d == "?" else d for d in spec.dims)
        if dims is not None and not Port("", "", dims).admits(tensor):
            raise UsageError(
                f"{where}: `dims` is {spec.dims}, but the shape is {list(tensor.shape)}"
            )
        default = None
        if spec.default is not None:
            default = build_tensor(read_spec(spec.default, where), f"{where}.default", tensor.dtype)
            port = Port("", "", tensor.shape if dims is None else dims)
            if default.dtype != tensor.dtype or not port.admits(default):
                raise UsageError(f"{where}: `default` must have the dtype and dims of the input")
        return Source(tensor, "input", dims, default)


def _require_limits(spec: _CaseSpec, where: str) -> None:
    for key, value, most in (("opset", spec.opset, NEWEST_OPSET), ("runs", spec.runs, _MOST_RUNS)):
        if not 1 <= value <= most:
            raise UsageError(f"{where}: `{key}` is {value}; it must be from 1 to {most:,}")
    if len(spec.node) > MOST_NODES:
        raise UsageError(
            f"{where}: the graph has {len(spec.node):,} nodes; the limit is {MOST_NODES}"
        )


def _require_plain(spec: _CaseSpec, case: Case, where: str, is_earlier: bool) -> None:
    """A huge case is not computed until its turn, so its answer cannot be checked here."""
    others, spelling = case.graph.nodes[1:], SPELLINGS[case.graph.nodes[0].op]
    extras = (spec.earlier, is_earlier, spec.runs > 1, spec.layout, spec.rejects, spec.expect)
    if others or not (spelling.is_onnx and spelling.generator) or any(extras):
        raise UsageError(
            f"{where}: a huge case is one node of a searched ONNX operator, without "
            "`earlier`, `runs`, `layout`, `expect` or `rejects`"
        )


def _only_node(spec: _CaseSpec, builder: GraphBuilder, where: str) -> dict[str, Any]:
    op = operator_named(spec.op or "", where)
    spelling = SPELLINGS[op]
    count = max(len(builder.sources) * spelling.is_variadic, len(spelling.inputs))
    parameters = [spelling.key(position) for position in range(count)]
    for name in builder.sources:
        one_of(name, parameters, f"input of {op},", where)
    inputs = [name if name in builder.sources else "" for name in parameters]
    while inputs and not inputs[-1]:
        inputs.pop()
    outputs = (spelling.has_many_outputs and spec.outputs) or [builder.new_name("y")]
    return {"op": op, "inputs": inputs, "outputs": outputs, "attributes": spec.attributes}


def _hold_oracle_to(spec: _CaseSpec, case: Case, where: str) -> None:
    """A written expectation that the specification contradicts is an error in the file."""
    try:
        # A file may state the oracle's answer also where no runtime is held to it.
        is_stated = spec.rejects is not None or spec.expect is not None
        expectation = oracle_answer(case, {}) if is_stated else expect(case)
    except UsageError as error:
        raise UsageError(f"{where}: {error}") from None
    says = "an answer" if isinstance(expectation, Returns) else ": ".join(expectation)
    if spec.rejects is not None:
        rules = expectation.rule.lower().partition("/") if isinstance(expectation, Invalid) else ()
        is_named = rules and spec.rejects.lower() in ("".join(rules), *rules[2:])
        if not (is_named or _is_older_rule(spec.rejects, expectation)):
            raise UsageError(f"{where}: `rejects` is {spec.rejects!r}, but the oracle gives {says}")
    elif isinstance(expectation, Invalid):
        raise UsageError(f'{where}: {says}. If that is meant, add rejects = "{expectation.rule}"')
    if spec.expect is None:
        return
    if not isinstance(expectation, Returns):
        raise UsageError(f"{where}: `expect` is given, but there is no one answer: {says}")
    outputs = expectation.outputs
    written = spec.expect if len(outputs) > 1 else [spec.expect]
    if not isinstance(written, list) or len(written) != len(outputs):
        raise UsageError(f"{where}: `expect` must list a tensor for each of {len(outputs)} outputs")
    place = f"{where}: expect"
    wanted = tuple(
        build_tensor(read_spec(each, place), place, output.dtype)
        for each, output in zip(written, outputs, strict=True)
    )
    for verdict, ours, theirs in zip(
        compare_outputs(expectation, wanted), outputs, wanted, strict=True
    ):
        if verdict is not Verdict.PASS:
            raise UsageError(
                f"{where}: `expect` is {literal(theirs)}, but the oracle gives {literal(ours)} "
                f"({verdict.replace('_', ' ')})"
            )


def _is_older_rule(rule: str, expectation: Expectation) -> bool:
    """Release 0.1 had only two rules for the operators that it did not check, such as Concat."""
    if isinstance(expectation, Returns) or rule.lower().split("/")[-1] not in (
        "arguments",
        "opset",
    ):
        return False
    spelling = SPELLINGS.get(expectation.rule.partition("/")[0])
    return spelling is not None and spelling.precedence is Precedence.LAYOUT
