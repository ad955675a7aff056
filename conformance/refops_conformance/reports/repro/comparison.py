"""How a script tells a wrong answer: it spells what it got, and compares the text.

Text tells -0.0 from 0.0, takes NaN for NaN, and is what the script has to print anyway.
"""

import hashlib
import math
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from refops_conformance.evaluate.expectation import Returns
from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.graph import Case, Tensor
from refops_conformance.graph.huge import BLOCK, checksums, is_abridged
from refops_conformance.graph.tensors import ALL_FLOATS, COMPLEX, Array, to_array, to_tensor
from refops_conformance.reports.repro.calls import Task
from refops_conformance.reports.repro.literals import array, quoted, table
from refops_conformance.results import Finding
from refops_conformance.triage.formulas import MOST_SHORT

_DIGITS = 16  # of a digest
_SAMPLE = 6  # elements shown beside it


class Comparison(NamedTuple):
    expected: str  # an expression
    statements: list[str]  # after a run; they leave `actual`
    is_wrong: str = "actual != expected"


def of_values(task: Task, case: Case, expectation: Returns, finding: Finding) -> Comparison:
    pairs = zip(task.outputs, expectation.outputs, strict=True)
    watched = {port.name: (y, tensor) for (y, port), tensor in pairs}
    statements: list[str] = []
    for (y, tensor), tolerance in zip(watched.values(), expectation.tolerance, strict=False):
        statements += [] if tolerance is None else _rounded(y, tensor, tolerance)
    if finding.verdict is Verdict.MUTATED_INPUT:
        for number, (port, feed) in enumerate(zip(case.graph.inputs, case.feeds, strict=True)):
            statements.append(f"x{number} = feeds[{quoted(port.name)}]  # must be as it was")
            watched[port.name] = (f"x{number}", feed)
    expected, actual = {}, {}
    for name, (variable, tensor) in watched.items():
        first = min(finding.differing, default=0) if finding.output in ("", name) else 0
        text, actual[name] = _spelled(variable, tensor, first)
        expected[name] = quoted(text)
    return Comparison(_one_or_all(expected), [*statements, f"actual = {_one_or_all(actual)}"])


def _one_or_all(by_name: dict[str, str]) -> str:
    return table(by_name) if len(by_name) > 1 else next(iter(by_name.values()))


def _rounded(y: str, exact: Tensor, tolerance: Array) -> Iterator[str]:
    wide = "complex" if exact.dtype in COMPLEX else "float"
    yield f"exact = {array(exact)}"
    yield f"tolerance = {array(to_tensor(tolerance))}  # what another order of updates may change"
    yield f"if ({y}.dtype, {y}.shape) == (exact.dtype, exact.shape):"
    yield f"    near = abs({y}.astype({wide}) - exact.astype({wide})) <= tolerance"
    yield f"    {y} = np.where((tolerance > 0) & (near | np.isinf(tolerance)), exact, {y})"


def _spelled(y: str, tensor: Tensor, first: int) -> tuple[str, str]:
    """Return the right text, and an expression that gives the text of the variable `y`.

    A long tensor is a digest, and a few elements from the flat index `first`.
    """
    if is_abridged(tensor):
        blocks = f"np.array_split({y}.reshape(-1), range({BLOCK}, {y}.size, {BLOCK}))"
        own = f"zlib.crc32(np.array([zlib.crc32(block) for block in {blocks}], '<u4'))"
        right_text = (
            f"{tensor.dtype}{list(tensor.shape)} crc32 {zlib.crc32(checksums(tensor).data)}"
        )
        return right_text, f'f"{{{y}.dtype}}{{list({y}.shape)}} crc32 {{{own}}}"'
    right = to_array(tensor)
    head, head_code = f"{right.dtype}{list(right.shape)}", f"{{{y}.dtype}}{{list({y}.shape)}}"
    if tensor.dtype == "string":  # which come as objects, as bytes, or of a fixed width
        head, head_code = f"string{list(right.shape)}", f"string{{list({y}.shape)}}"

    def items(part: Array, code: str) -> tuple[Any, str]:
        if tensor.dtype == "string":
            texts = f"[s.decode() if isinstance(s, bytes) else s for s in {code}.ravel().tolist()]"
            return part.ravel().tolist(), texts
        if tensor.dtype == "bool":  # a byte other than 0 and 1 is a fault that must show
            return part.view(np.uint8).tolist(), f"{code}.view(np.uint8).tolist()"
        return part.tolist(), f"{code}.tolist()"

    if math.prod(tensor.shape) <= MOST_SHORT:
        values, code = items(right, y)
        return f"{head} {values}", f'f"{head_code} {{{code}}}"'
    data, data_code = right.tobytes(), f"{y}.tobytes()"
    if tensor.dtype == "string" or (tensor.dtype in (*ALL_FLOATS, *COMPLEX) and _has_nan(right)):
        values, code = items(right, y)  # equal ones may differ in their bytes
        data, data_code = str(values).encode(), f"str({code}).encode()"
    digest = hashlib.sha256(data).hexdigest()[:_DIGITS]
    digest_code = f"hashlib.sha256({data_code}).hexdigest()[:{_DIGITS}]"
    end = first + _SAMPLE
    values, code = items(right.ravel()[first:end], f"{y}.ravel()[{first}:{end}]")
    return (
        f"{head} sha256 {digest}, from element {first}: {values}",
        f'f"{head_code} sha256 {{{digest_code}}}, from element {first}: {{{code}}}"',
    )


def _has_nan(values: Array) -> bool:
    with np.errstate(all="ignore"):
        return bool(np.isnan(values).any())


def of_shapes(task: Task, case: Case, expectation: Returns) -> Comparison:
    """A dim may be unknown, but a symbol of an input claims that input's length."""
    lengths = {
        dim: str(length)
        for port, feed in zip(case.graph.inputs, case.feeds, strict=True)
        for dim, length in zip(port.dims, feed.shape, strict=True)
        if isinstance(dim, str)
    }
    statements = [
        f"lengths = {table(lengths)}",
        f"shapes = [{', '.join(y for y, _ in task.outputs)}]",
        "actual = [[lengths.get(dim, dim) for dim in shape] for shape in shapes]",
        "fits = lambda dim, length: dim in (length, -1) or isinstance(dim, str)",
    ]
    differs = "len(a) != len(e) or not all(map(fits, a, e))"
    return Comparison(
        str([list(output.shape) for output in expectation.outputs]),
        statements,
        f"any({differs} for a, e in zip(actual, expected))",
    )
