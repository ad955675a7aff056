"""The line between our code and a runtime's. Every call that crosses it goes through `ask`.

Native code leaves no frame in a traceback, so only a frame of `ask` shows that an error came from
the other side.
"""

import inspect
import re
from collections.abc import Callable, Container, Iterable
from typing import Any

from refops_conformance.graph import PRODUCER

PROGRAM = "<refops program>"  # the file name of the calls that we write for a library
# How pybind11, CPython and OpenCV refuse arguments before a native function starts.
_MISFIT = re.compile(
    r"\(\): incompatible (function|constructor) arguments"
    r"|(^|> +- )[\w.]+\(\) (takes|missing required|got an unexpected keyword) "
    r"|is an invalid keyword argument for"
)


class Declined(Exception):
    """An adapter knows that the runtime, or its Python binding, has no way to take the case."""


class Malformed(Exception):
    """What the runtime returned makes no sense, so an adapter cannot go on with it."""


class WrongCall(Exception):
    """An adapter called the runtime with arguments that the function does not have."""


def ask(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Call the runtime. What it raises is its own, if the call fits its signature."""
    try:
        return function(*arguments, **keywords)
    except Exception as error:
        if _is_misfit(error, function, arguments, keywords):
            raise WrongCall(error) from error
        raise


def ask_for(owner: object, name: str) -> Any:
    """Read a property of the runtime's. To name one that it lacks is our mistake."""
    return ask(getattr(type(owner), name).__get__, owner)


def ask_user(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Call a user's backend. We set the interface, so a call that does not fit is theirs too."""
    return function(*arguments, **keywords)


def require_overrides(model: Any, kept: Container[str]) -> None:
    """To drop a feed that the runtime has no input for would make its refusal a wrong answer.

    A user's own model is never fed such an input.
    """
    stored = {tensor.name for tensor in model.graph.initializer if model.producer_name == PRODUCER}
    for port in model.graph.input if stored else ():
        if port.name in stored and port.name not in kept:
            raise Declined(f"it makes a constant of {port.name!r}, an input with an initializer")


def as_list(returned: Any) -> list[Any]:
    if not isinstance(returned, Iterable):
        raise Malformed(f"the result is a {type(returned).__name__}, not a list")
    return list(returned)


def of_type(expected: type, returned: Any) -> Any:
    """Return what the runtime returned, once it is safe to use as that type."""
    if not isinstance(returned, expected):
        raise Malformed(f"a {type(returned).__name__} came back, not a {expected.__name__}")
    return returned


def _is_misfit(
    error: Exception, function: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> bool:
    is_direct = error.__traceback__ is not None and error.__traceback__.tb_next is None
    if is_direct and _MISFIT.search(str(error)):
        return True
    if not isinstance(error, TypeError):
        return False
    try:
        inspect.signature(function).bind(*arguments, **keywords)
    except TypeError:
        return True
    except ValueError:
        pass  # a native function may have no signature to check
    return False
