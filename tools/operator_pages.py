"""Fill in the generated part of each page in docs/operators, from the operators' records.

    python tools/operator_pages.py

A page asks for it with the lines `<!-- generated: onnx.Tile onnx.Expand -->` and `<!-- end -->`.
Each operator's example is in examples.toml.
"""

import itertools
import math
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import refops_cases
from refops.dialects.onnx_schemas import SCHEMAS
from refops_conformance.evaluate.expectation import Returns, expect
from refops_conformance.evaluate.notation import element_texts
from refops_conformance.formats.baseline import Baseline, read_baseline
from refops_conformance.formats.cases import read_cases
from refops_conformance.graph import Case, Tensor
from refops_conformance.operators import SPELLINGS
from refops_conformance.spec.builder import GraphBuilder
from refops_conformance.spec.record import Spelling

PAGES = sorted((Path(__file__).parent.parent / "docs" / "operators").glob("*.md"))
_BLOCK = re.compile(r"<!-- generated: (.*?) -->\n.*?<!-- end -->", re.DOTALL)


def filled(page: str) -> str:
    def block(match: re.Match[str]) -> str:
        sections = (_section(SPELLINGS[op]) for op in match[1].split())
        return f"<!-- generated: {match[1]} -->\n" + "\n\n".join(sections) + "\n<!-- end -->"

    return _BLOCK.sub(block, page)


def _section(spelling: Spelling) -> str:
    picture = "\n".join(_picture(_examples()[spelling.name]))
    rows = "\n".join(f"| {label} | {text} |" for label, text in _facts(spelling) if text)
    parts = [f"## `{spelling.name}`", spelling.rule, f"```text\n{picture}\n```"]
    return "\n\n".join(filter(None, [*parts, f"| | |\n|---|---|\n{rows}"]))


def _facts(spelling: Spelling) -> Iterator[tuple[str, str]]:
    op = spelling.name
    if spelling.is_onnx:
        first, *later = SCHEMAS[op.removeprefix("onnx.")].versions
        yield "Opsets", f"From {first}" + f"; changed at {_listed(later)}" * bool(later)
    yield "Checked in", _listed(spelling.all_dtypes)
    running = {
        name: _faults(op, each) for name, each in _baselines().items() if op in each.supported
    }
    yield "Runs, with no known fault, on", _listed([n for n, count in running.items() if not count])
    links = [f"[{n}](../faults.md#{n}) ({count})" for n, count in running.items() if count]
    yield "Runs, with known faults, on", _listed(links)
    if spelling.lower:
        yield (
            "A backend that takes ONNX",
            (
                "gets it [as ONNX nodes](../reference/search.md#other-dialects-as-onnx), "
                "and its faults are listed under those operators"
            ),
        )


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


@cache
def _baselines() -> dict[str, Baseline]:
    return {name: read_baseline(path) for name, path in refops_cases.baselines().items()}


def _faults(op: str, baseline: Baseline) -> int:
    own = (entry for entry in baseline.known if op in (entry.op, *entry.other_ops))
    return len({entry.title for entry in own if not entry.deliberate})


@cache
def _examples() -> dict[str, Case]:
    cases = read_cases([Path(__file__).with_name("examples.toml")])
    return {case.graph.nodes[0].op: case for case in cases}


def _texts(tensor: Tensor) -> list[str]:
    return [text.removesuffix(".0") for text in element_texts(tensor)]


def _picture(case: Case) -> list[str]:
    """Lay the inputs and the results side by side, each with its shape and its last axis across."""
    (node,), sources, answer = case.graph.nodes, GraphBuilder.of(case).sources, expect(case)
    assert isinstance(answer, Returns)
    key = SPELLINGS[node.op].key
    columns = [_grid(key(at), sources[name].tensor) for at, name in enumerate(node.inputs) if name]
    columns += [["->"], *(_grid("result", tensor) for tensor in answer.outputs)]
    widths = [max(map(len, column)) for column in columns]
    rows = itertools.zip_longest(*columns, fillvalue="")
    settings = ", ".join(
        f"{name} = {list(value) if isinstance(value, tuple) else value}"
        for name, value in node.attributes
    )
    lines = ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return [settings, "", *lines] if settings else lines


def _grid(name: str, tensor: Tensor) -> list[str]:
    texts, lengths = (
        _texts(tensor),
        [n for n in tensor.shape if n > 1] if len(tensor.shape) > 2 else tensor.shape,
    )
    across, in_a_matrix, width = (
        math.prod(lengths[-1:]),
        math.prod(lengths[-2:]),
        max(map(len, texts)),
    )
    lines = [f"{name} {list(tensor.shape)}"]
    for first in range(0, len(texts), across):
        lines += [""] * (first > 0 and first % in_a_matrix == 0)
        lines.append(" ".join(text.rjust(width) for text in texts[first : first + across]))
    return lines


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(filled(path.read_text()))
