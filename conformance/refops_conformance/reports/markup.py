"""Text from outside, as Markdown that stays text."""

import re

from refops_conformance.reports.wording import printable


def plain(text: str) -> str:
    """Character references render as text, even next to Markdown, HTML or an @mention."""
    flat = " ".join(printable(text).split())[:500]
    escaped = re.sub(
        r"[\\`*\[\]<>&|~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)", lambda m: f"&#{ord(m[0])};", flat
    )
    return escaped.replace("@", "@&#8203;")


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 3)
    return f"{fence}{language}\n{text}\n{fence}"
