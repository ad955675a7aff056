"""Ways for an input to lie in memory, other than in order and writable."""

# From an array {0} to an equal one.
LAYOUTS = {
    "strided": "np.repeat({0}[..., None], 2, -1)[..., 0]",
    "reversed": "{0}.ravel()[::-1].copy()[::-1].reshape({0}.shape)",
    "transposed": '{0}.copy(order="F")',
    "read-only": "np.broadcast_to({0}, {0}.shape)",
}
