"""refops explain."""

import click

from refops_conformance.cli.common import HELP, Command
from refops_conformance.cli.output import say
from refops_conformance.graph import UsageError

_SETTINGS = HELP | {
    "ignore_unknown_options": True,  # a subscript may start with a minus sign
    "token_normalize_func": lambda word: word.replace("_", "-"),  # the dialects write end_mask
}


@click.command(cls=Command, context_settings=_SETTINGS)
@click.argument("words", metavar="[SUBSCRIPT]", nargs=-1)
@click.option("--shape", metavar="LIST", help="Of the data, such as 4,5,6 or N,5,?.  [required]")
@click.option("--begin", metavar="LIST", help="Of a StridedSlice, in place of a subscript.")
@click.option("--end", metavar="LIST", help="One for each entry of --begin.")
@click.option("--strides", metavar="LIST", help="Likewise.  [default: all 1]")
@click.option("--begin-mask", metavar="MASK", help="The items whose begin is left open.")
@click.option("--end-mask", metavar="MASK", help="The items whose end is left open.")
@click.option("--ellipsis-mask", metavar="MASK", help="The item that is `...`.")
@click.option("--new-axis-mask", metavar="MASK", help="The items that are None.")
@click.option("--shrink-axis-mask", metavar="MASK", help="The items that are integers.")
def explain(words: tuple[str, ...], shape: str | None, **given: str | None) -> int:
    """Show what a subscript takes, and its call in each dialect.

    \b
      refops explain "x[1:, None, ..., ::-1]" --shape 4,5,6
      refops explain --begin 1,-1 --end 0,0 --strides 1,-2 --end-mask 0b11 --shape 4,5

    A mask is a number (6 or 0b110) or a list of 0 and 1 (0,1,1). The subscript is parsed, and
    never evaluated.
    """
    from refops_conformance.explain.page import render
    from refops_conformance.explain.question import from_arguments, from_subscript

    typed = {name: text for name, text in given.items() if text is not None}
    if unknown := [word for word in words if word.startswith("--")]:
        raise UsageError(f"there is no option {unknown[0]!r}; --help lists them")
    if len(words) > 1:
        raise UsageError(
            f"{words[1]!r} is one argument too many; quote a subscript or a list that has spaces"
        )
    if bool(words) == bool(typed):
        raise UsageError('give either a subscript, such as "x[1:, ::-1]", or --begin and --end')
    if shape is None:
        raise UsageError("give the shape of the data, such as --shape 4,5,6")
    say(render(from_subscript(shape, words[0]) if words else from_arguments(shape, typed)))
    return 0
