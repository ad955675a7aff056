"""The families of each operator, and the names by which people ask for one."""

_SEARCHES = [search for operator in OPERATORS for search in operator.searches]


def _families(search: Search) -> dict[str, Family]:
    """Add the shared families to an operator's own."""
    spelling = search.spelling
    families = [*search.families, *single_node_families(search)]
    families += context_families(spelling, search.contexts) if search.contexts else []
    families.append(drawn_family(spelling, search.drawn))
    families += [opset_family(spelling)] if spelling.is_onnx else []
    return {
        family.name: family._replace(smoke_cases=30 if family.is_bulk else 4)
        if search.is_brief and family.name != PROBES
        else family
        for family in families
    }


# For a backend that takes ONNX, and for one that has the operator itself.
AS_ONNX = {each.spelling.name: _families(each) for each in _SEARCHES if each.route == "onnx"}
SEARCHED = AS_ONNX | {each.spelling.name: _families(each) for each in _SEARCHES if each.route == "native"}


def operators_named(name: str) -> list[str]:
    """Take `onnx.Slice` for that operator, or `Slice`, `strided_slice` and so on in any dialect."""
    plain = name.lower().replace("_", "").replace("-", "")
    found = [
        op
        for op in SEARCHED
        if plain in (op.lower(), op.partition(".")[2].lower(), *SPELLINGS[op].aliases)
    ]
    if not found:
        raise UsageError(f"unknown operator {name!r}; use one of {', '.join(SEARCHED)}")
    return found
