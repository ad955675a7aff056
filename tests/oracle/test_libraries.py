"""The PyTorch and JAX dialects against those libraries' recorded answers."""

import json
from collections import Counter

from oracle.library_calls import RECORDED, decoded
from refops import InvalidArgument, UnspecifiedResult
from refops.dialects import jax, torch


def ours(dialect, name, arguments):
    keywords = {"include_self": arguments.pop()} if name == "scatter_reduce" else {}
    try:
        result = getattr(dialect, name)(*arguments, **keywords)
    except InvalidArgument:
        return "refused"
    except UnspecifiedResult:
        return "unspecified"
    return {"shape": list(result.shape), "flat": result.ravel().tolist()}


def compared(dialect, file):
    """Yield how each recorded call compares, and its arguments."""
    for line in (RECORDED / file).read_text().splitlines():
        name, written, answer = json.loads(line)
        found = ours(dialect, name, decoded(written))
        if found == ("refused" if isinstance(answer, str) else answer):
            yield ("refused" if found == "refused" else "equal"), decoded(written)
        else:
            yield ("unspecified" if found == "unspecified" else "different"), decoded(written)


def test_torch_answers_and_refuses_as_recorded():
    counts = Counter(how for how, _ in compared(torch, "torch.jsonl"))
    assert counts == {"equal": 1991, "refused": 1584, "unspecified": 325}


def test_jax_answers_and_refuses_as_recorded_but_for_one_fault_of_its_own():
    rows = list(compared(jax, "jax.jsonl"))
    counts = Counter(how for how, _ in rows)
    assert counts == {"equal": 2197, "refused": 813, "unspecified": 287, "different": 3}
    for how, (_, index, *_) in rows:
        if how == "different":  # JAX loses count of the axes where None is beside True
            assert any(item is None for item in index)
            assert any(item is True for item in index)
