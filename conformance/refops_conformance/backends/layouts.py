"""Ways for an input to lie in memory, other than in order and writable."""

from refops_conformance.graph import UsageError

# From an array {0} to an equal one.
LAYOUTS = {
    "strided": "np.repeat({0}[..., None], 2, -1)[..., 0]",
    "reversed": "{0}.ravel()[::-1].copy()[::-1].reshape({0}.shape)",
    "transposed": '{0}.copy(order="F")',
    "read-only": "np.broadcast_to({0}, {0}.shape)",
}


def layouts_named(text: str) -> tuple[str, ...]:
    names = {name.strip() for name in text.lower().split(",")} - {"none"}
    if not names <= LAYOUTS.keys():
        raise UsageError(
            f"layouts is {text!r}; it must be none, or some of {','.join(LAYOUTS)}, with commas"
        )
    return tuple(name for name in LAYOUTS if name in names)
