"""JAX, with 64-bit types switched on. An index out of range is no error: `mode` says what then."""

from refops.dialects.jax.slices import dynamic_slice, dynamic_update_slice
from refops.dialects.jax.subscripts import (
    at_add,
    at_get,
    at_max,
    at_min,
    at_multiply,
    at_set,
    getitem,
)
from refops.dialects.jax.takes import take, take_along_axis

__all__ = [
    "at_add",
    "at_get",
    "at_max",
    "at_min",
    "at_multiply",
    "at_set",
    "dynamic_slice",
    "dynamic_update_slice",
    "getitem",
    "take",
    "take_along_axis",
]
