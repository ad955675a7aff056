"""One form of call for every operator that is held to its schema.

A fault wraps the right kernel: it edits the call on the way in, or the result on the way out.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from planted.graph import Array, Site
from planted.kernels.arguments import integer_list, wrap_axes

# An operator with several outputs returns a list.
Result: TypeAlias = Array | list[Array]


class Call(NamedTuple):
    site: Site
    inputs: tuple[Array | None, ...]
    attributes: dict[str, Any]

    @property
    def data(self) -> Array:
        return self.tensor(0)

    @property
    def opset(self) -> int:
        return self.site.node.opset

    def optional(self, position: int) -> Array | None:
        return self.inputs[position] if position < len(self.inputs) else None

    def tensor(self, position: int) -> Array:
        array = self.optional(position)
        if array is None:
            raise ValueError(f"input {position} of {self.site.node.op} must be given")
        return array

    def tensors(self) -> list[Array]:
        return [self.tensor(position) for position in range(len(self.inputs))]

    def has(self, name: str, position: int) -> bool:
        return name in self.attributes or self.optional(position) is not None

    def integers(self, name: str, position: int) -> list[int]:
        """Return a list that is an attribute in some opsets and an input in others."""
        if name in self.attributes:
            return list(self.attributes[name])
        return integer_list(name, self.optional(position))

    def axis(self, default: int = 0) -> int:
        return wrap_axes([self.attributes.get("axis", default)], self.data.ndim)[0]

    def with_input(self, position: int, value: ArrayLike) -> "Call":
        inputs = (*self.inputs[:position], np.asarray(value), *self.inputs[position + 1 :])
        return self._replace(inputs=inputs)

    def with_attributes(self, **attributes: Any) -> "Call":
        return self._replace(attributes={**self.attributes, **attributes})


def call_kernel(compute: Callable[[Call], Result]) -> Callable[..., Result]:
    def kernel(site: Site, *inputs: Array | None) -> Result:
        if site.node.signature:
            site.node.signature.check_dtypes(inputs)
        return compute(Call(site, inputs, site.node.attributes))

    return kernel
