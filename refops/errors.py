"""The two ways in which an operator declines to give one answer."""

from typing import Any

from numpy.typing import NDArray


class InvalidArgument(ValueError):
    """The specification forbids this input. `rule` names the constraint that it breaks."""

    def __init__(self, rule: str, message: str) -> None:
        super().__init__(rule, message)
        self.rule = rule
        self.message = message

    def __str__(self) -> str:
        return f"{self.rule}: {self.message}"


class InvalidIndex(InvalidArgument, IndexError):
    """Where the framework raises IndexError."""


class InvalidType(InvalidArgument, TypeError):
    """Where the framework raises TypeError."""


class UnspecifiedResult(Exception):
    """The specification allows several results, or is silent.

    `result` is what working through the arguments in order gives, or None if even that has no
    meaning. Where only some elements are open, `where` is a mask of them; otherwise it is None.
    """

    def __init__(
        self,
        rule: str,
        message: str,
        result: NDArray[Any] | None,
        where: NDArray[Any] | None = None,
    ) -> None:
        super().__init__(rule, message, result, where)
        self.rule = rule
        self.message = message
        self.result = result
        self.where = where

    def __str__(self) -> str:
        return f"{self.rule}: {self.message}"
