"""Make any text fit to print."""

import re

_COLOUR_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Drop colour codes, and spell out what a terminal would obey or XML would refuse."""
    return _UNPRINTABLE.sub(lambda m: ascii(m[0])[1:-1], _COLOUR_CODE.sub("", text))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shortened(line: str) -> str:
    """A runtime's error tends to begin with where it was, and to end with what it was."""
    return line if len(line) <= 300 else f"{line[:100]} [...] {line[-190:]}"
