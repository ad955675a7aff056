"""Text from outside, as Markdown that stays text."""

import re

from refops_conformance.reports.text import printable

# Brackets stay unless they would make a link, so that a title with a shape can be copied.
_ACTIVE = re.compile(r"[\\`*<>&|~$#]|\](?=[(:])|(?<![^\W_])_|_(?![^\W_])|:(?=//)")


def plain(text: str) -> str:
    """Character references render as text, even next to Markdown, HTML or an @mention."""
    flat = " ".join(printable(text).split())[:500]
    return _ACTIVE.sub(lambda m: f"&#{ord(m[0])};", flat).replace("@", "@&#8203;")


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 3)
    return f"{fence}{language}\n{text}\n{fence}"
