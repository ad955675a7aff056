"""A backend with a planted fault and, if asked, a second one beside it.

    refops-check --backend fault_pairs -o first=FAULT -o kind=KIND -o second=OTHER_FAULT

Without `second` it is the build before the second fault came. Some kinds take from that fault
when to strike, and the others only that there is one.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import onnx

import planted
from planted.graph import Array

Feeds: TypeAlias = Sequence[Array] | Mapping[str, Array]
Result: TypeAlias = list[Array] | Exception


class Call(NamedTuple):
    """One call's data, and what it gives with no fault, with the first, and with the other."""

    data: Array
    right: Result
    first: Result
    other: Result


def differ(a: Result, b: Result) -> bool:
    def facts(result: Result) -> object:
        if isinstance(result, Exception):
            return type(result)
        return [
            (x.dtype, x.shape, x.tolist() if x.dtype == object else x.tobytes()) for x in result
        ]

    return facts(a) != facts(b)


def _unrelated(call: Call, has_second: bool) -> Result:
    return call.other if has_second and differ(call.other, call.right) else call.first


def _wider_by_argument(call: Call, has_second: bool) -> Result:
    return call.first if has_second or call.data.size % 2 == 0 else call.right


def _wider_by_dtype(call: Call, has_second: bool) -> Result:
    return call.first if has_second or call.data.dtype == np.float32 else call.right


def _another_wrong_answer(call: Call, has_second: bool) -> Result:
    if not has_second or not differ(call.first, call.right):
        return call.first
    like = call.right if isinstance(call.first, Exception) else call.first
    return like if isinstance(like, Exception) else [np.full_like(x, 77) for x in like]


def _new_refusal(call: Call, has_second: bool) -> Result:
    is_refused = has_second and differ(call.other, call.right)
    return NotImplementedError("no longer") if is_refused else call.first


KINDS: dict[str, Callable[[Call, bool], Result]] = {
    "unrelated": _unrelated,
    "wider_by_argument": _wider_by_argument,
    "wider_by_dtype": _wider_by_dtype,
    "another_wrong_answer": _another_wrong_answer,
    "new_refusal": _new_refusal,
}


class Paired:
    def __init__(self, model: onnx.ModelProto, first: str, kind: str, second: str) -> None:
        self._combine, self._has_second = KINDS[kind], bool(second)
        self._models = [_attempt(planted.prepare, model, fault=f) for f in ("", first, second)]

    def run(self, feeds: Feeds) -> list[Array]:
        results = [
            model if isinstance(model, Exception) else _attempt(model.run, _copied(feeds))
            for model in self._models[: 2 + self._has_second]
        ]
        data = np.zeros(0, np.float32)
        with suppress(StopIteration):
            data = next(iter(feeds.values() if isinstance(feeds, Mapping) else feeds))
        result = self._combine(Call(data, results[0], results[1], results[-1]), self._has_second)
        if isinstance(result, Exception):
            raise result.with_traceback(None)
        return result


def _copied(feeds: Feeds) -> Feeds:
    if isinstance(feeds, Mapping):
        return {name: array.copy() for name, array in feeds.items()}
    return [array.copy() for array in feeds]


def _attempt(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    try:
        return function(*arguments, **keywords)
    except Exception as error:  # a fault may be one that raises
        return error


def prepare(model: onnx.ModelProto, first: str, kind: str, second: str = "") -> Paired:
    return Paired(model, first, kind, second)
