"""The tools with which an operator names the traits of a call."""

# For each quantity, the N for which there is a trait `quantity>=N`.
THRESHOLDS: dict[str, tuple[int, ...]] = {
    "stride": (2, 3, 4),
    "axes": (2, 3, 4, 5, 6),
    "tuples": (2, 3, 4, *(4**n for n in range(2, 11))),
    "duplicates": (3, 4, *(4**n for n in range(2, 11))),
    "depth": tuple(range(2, 9)),
    "indices_rank": (2, 3, 4, 5, 6),
    "batch_dims": (2, 3),
    "rank": tuple(range(2, 10)),
    "length": (4, 5, 6, 7, 8, 9, *(2**n for n in range(4, 21))),
    "elements": tuple(4**n for n in range(5, 11)),
    "parts": (3, 4, 5, 8, 16, 32, 64),
    "nodes_of_op": (2, 3, 4),
}


def at_least(quantity: str, value: int) -> set[str]:
    """Return a trait per threshold that is reached, so that a smaller value has a subset."""
    return {f"{quantity}>={step}" for step in THRESHOLDS[quantity] if value >= step}


def limit_traits(role: str, value: int) -> set[str]:
    """Return how near an integer is to the limits of int32 and int64."""
    if abs(value) < 2**31 - 2:
        return set()
    holds = {
        "huge": True,
        "beyond_int32": not -(2**31) <= value < 2**31,
        "near_int64_limit": abs(value) >= 2**62,
        "at_max": value in (2**31 - 1, 2**63 - 1),
        "at_min": value in (-(2**31), -(2**63)),
    }
    return {f"{role}_{name}" for name, true in holds.items() if true}


def names_where_true(**holds: object) -> set[str]:
    return {name for name, true in holds.items() if true}


# One value of each class that `limit_traits` tells apart, and its negation.
PLAIN_LIMITS = tuple(
    sign * value
    for value in (2**31 - 2, 2**31 - 1, 2**31, 2**32, 2**32 + 1, 2**63 - 2, 2**63 - 1, 2**63)
    for sign in (1, -1)
    if sign * value < 2**63
)
