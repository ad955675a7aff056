"""The templates that ship with the kit."""

from functools import cache
from typing import TYPE_CHECKING

from refops_conformance.reports.text import printable

if TYPE_CHECKING:
    import jinja2


@cache
def templates() -> "jinja2.Environment":
    import jinja2

    return jinja2.Environment(
        loader=jinja2.PackageLoader(__package__ or ""),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
