"""Read or write through a Python subscript."""

from refops_conformance.operators.subscript import libraries
from refops_conformance.operators.subscript.families import slice_family, subscript_families
from refops_conformance.operators.subscript.spellings import GETITEM, MINDSPORE, SETITEM
from refops_conformance.spec.operator import Operator, Search, native

OPERATOR = Operator(
    [
        *(
            Search(each, subscript_families(each, share=4), 0.04, 0.02, 1, drawn=3, feed_divisor=5)
            for each in (GETITEM, SETITEM)
        ),
        *(native(each, *subscript_families(each)) for each in MINDSPORE),
        *(
            native(each, *subscript_families(each), slice_family(each))
            for each in (GETITEM, SETITEM)
        ),
        *libraries.SEARCHES,
    ]
)
