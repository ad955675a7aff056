"""The families of each operator, and the names by which people ask for one."""

from functools import cache

from refops_conformance.graph import PROBES, UsageError
from refops_conformance.operators import OPERATORS, SPELLINGS
from refops_conformance.operators.shared.contexts import cast_family
from refops_conformance.search.drawn import drawn_family
from refops_conformance.search.grower import grown_families
from refops_conformance.search.invalid import invalid_family
from refops_conformance.search.narrow import narrow_families
from refops_conformance.search.one_node import (
    LAID_OUT,
    element_size_family,
    layout_family,
    opset_family,
    single_node_families,
)
from refops_conformance.spec.family import Family
from refops_conformance.spec.operator import Search

_SEARCHES = [search for operator in OPERATORS for search in operator.searches]


def _families(search: Search) -> dict[str, Family]:
    """Add the shared families to an operator's own."""
    spelling = search.spelling
    families = [*search.families, *single_node_families(search)]
    families += [cast_family(spelling, search.contexts)] if search.contexts else []
    families += grown_families(spelling, search.graphs) if search.graphs else []
    families.append(drawn_family(spelling, search.drawn))
    if spelling.is_onnx:
        families += [opset_family(search), invalid_family(spelling), element_size_family(search)]
    named = {
        family.name: _for_smoke(search, family)
        for family in families
        if family.name not in search.without
    }
    narrow = narrow_families(spelling, named[PROBES]) if spelling.narrow_dtypes else []
    return named | {family.name: family for family in narrow}


def _for_smoke(search: Search, family: Family) -> Family:
    if search.in_smoke and family.name not in search.in_smoke:
        return family._replace(units=(0, *family.units[1:]))
    if search.is_brief and family.name != PROBES:
        return family._replace(smoke_cases=30 if family.is_bulk else 4)
    return family


# For a backend that takes ONNX, and for one that has the operator itself.
AS_ONNX = {each.spelling.name: _families(each) for each in _SEARCHES if each.route == "onnx"}
SEARCHED = AS_ONNX | {
    each.spelling.name: _families(each) for each in _SEARCHES if each.route == "native"
}


@cache
def native_families(op: str, with_layouts: bool) -> dict[str, Family]:
    """Return the families for a backend that has the operator itself, and perhaps no other."""
    search = max((each for each in _SEARCHES if each.spelling.name == op), key=_is_native)
    own = {
        name: family
        for name, family in SEARCHED[op].items()
        if _is_native(search) or (family.is_valid and not family.is_context)
    }
    return own | ({LAID_OUT: _for_smoke(search, layout_family(search))} if with_layouts else {})


def _is_native(search: Search) -> bool:
    return search.route == "native"


def operators_named(name: str) -> list[str]:
    """Take `onnx.Slice` for that operator, or `Slice`, `strided_slice` and so on in any dialect."""
    plain = _plain(name)
    found = [
        op
        for op in SEARCHED
        if plain in (_plain(op), _plain(op).partition(".")[2], *SPELLINGS[op].aliases)
    ]
    if not found:
        raise UsageError(f"unknown operator {name!r}; use one of {', '.join(SEARCHED)}")
    return found


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")
