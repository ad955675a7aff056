"""Whose an error is, and what it says of the case."""

import os
import traceback
from types import CodeType

from refops_conformance.backends import asking
from refops_conformance.backends.interface import Backend
from refops_conformance.backends.user import place_of
from refops_conformance.graph import BackendError, ErrorKind

_LONGEST_MESSAGE = 2000
_ADAPTERS = asking.__file__.rpartition(os.sep)[0] + os.sep
_CROSSINGS = (asking.ask.__code__, asking.ask_user.__code__)


def error_of(error: BaseException, backend: Backend) -> BackendError:
    message = f"{type(error).__name__}: {error}"[:_LONGEST_MESSAGE]
    message = message.encode(errors="backslashreplace").decode()
    passed = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
    # The function of ours in which a name was missing, if one was.
    lacking = isinstance(error, AttributeError) and _in_program(passed) and passed[-1].co_name
    if isinstance(error, asking.Declined) or lacking == "program":
        return BackendError(ErrorKind.UNSUPPORTED, message)
    if isinstance(error, asking.Malformed) or lacking == "run":
        return BackendError(ErrorKind.MALFORMED, message)
    if isinstance(error, MemoryError):  # whoever asked last, it is the runtime that holds it
        return BackendError(ErrorKind.CRASHED, f"out of memory: {message}")
    if _is_ours(error, passed):
        return BackendError(ErrorKind.NOT_ASKED, message)
    if backend.is_refusal(error):
        return BackendError(ErrorKind.UNSUPPORTED, message)
    return BackendError(ErrorKind.RAISED, message + place_of(error))


def _in_program(passed: list[CodeType]) -> bool:
    return bool(passed) and passed[-1].co_filename == asking.PROGRAM


def _is_ours(error: BaseException, passed: list[CodeType]) -> bool:
    """Return whether the last thing that an adapter did was anything but to ask the runtime."""
    if isinstance(error, NameError) and _in_program(passed):
        return True
    own = [code for code in passed if code.co_filename.startswith(_ADAPTERS)]
    return isinstance(error, asking.WrongCall) or (bool(own) and own[-1] not in _CROSSINGS)
