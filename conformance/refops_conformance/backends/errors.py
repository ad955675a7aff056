"""Whose an error is, and what it says of the case."""

import traceback
from pathlib import Path

from refops_conformance.backends.interface import Backend
from refops_conformance.backends.user import place_of
from refops_conformance.model import Mishap, Trouble

_LONGEST_MESSAGE = 2000
_ADAPTERS = Path(__file__).parent


def trouble_of(error: BaseException, backend: Backend) -> Trouble:
    message = f"{type(error).__name__}: {error}"[:_LONGEST_MESSAGE]
    message = message.encode(errors="backslashreplace").decode()
    if isinstance(error, (KeyError, NameError, AttributeError)):
        place = traceback.extract_tb(error.__traceback__)[-1]
        if Path(place.filename).is_relative_to(_ADAPTERS):
            return Trouble(Mishap.NOT_ASKED, message)
    if isinstance(error, MemoryError):
        return Trouble(Mishap.CRASHED, f"out of memory: {message}")
    if backend.is_refusal(error):
        return Trouble(Mishap.UNSUPPORTED, message)
    return Trouble(Mishap.RAISED, message + place_of(error))
