"""Fixed-width integer arithmetic, for faults that come from it."""

INT32_MAX, INT32_MIN = 2**31 - 1, -(2**31)
INT64_MAX, INT64_MIN = 2**63 - 1, -(2**63)


def wrap_signed(value: int, bits: int) -> int:
    """Return what is left of a value in a two's-complement integer of the given width."""
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half
