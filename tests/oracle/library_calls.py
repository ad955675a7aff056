"""Blind calls of PyTorch and JAX, valid or not, and what those libraries made of them.

To record them again, with both installed: python tests/oracle/library_calls.py
The draws know nothing of the dialects or of the kit's generators.
"""

import json
import math
import random
import warnings
from pathlib import Path

import numpy as np

RECORDED = Path(__file__).with_name("recorded")
CALLS_PER_FUNCTION = 300


class Draws(random.Random):
    """A call is a list of arguments in JSON. An array is a table; so are a slice and `...`."""

    def shape(self, rank=None):
        rank = self.choice((0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3)) if rank is None else rank
        return [self.choice((0, 1, 1, *[2, 3] * 8)) for _ in range(rank)]

    def near(self, shape):
        """Mostly the shape itself, or one that broadcasts to it."""
        shape = [n if self.random() < 0.8 else self.choice((1, 1, n + 1)) for n in shape]
        return self.choice([shape] * 6 + [shape[1:], [1, *shape], []])

    def integers(self, shape, low, high):
        return {"shape": shape, "flat": [self.randint(low, high) for _ in range(math.prod(shape))]}

    def axis(self, shape):
        wrong = self.random() < 0.04
        return (
            self.choice((len(shape), -len(shape) - 1))
            if wrong or not shape
            else self.randrange(-len(shape), len(shape))
        )

    def indices(self, shape):
        return self.integers(shape, *self.choice(((0, 1), (0, 1), (0, 1), (-2, 1), (-5, 4))))

    def bound(self):
        return self.choice((None, None, *range(-5, 6)))

    def item(self, lengths):
        kind = self.choice("sssssiiiaaaamn.b")
        if kind == "s":
            return {"slice": [self.bound(), self.bound(), self.choice((None, None, 1, 2, 2, -1))]}
        if kind == "m":
            return self.integers(lengths[: self.choice((1, 1, 2))], 0, 1) | {"mask": True}
        if kind == "a":
            return self.indices(self.choice(([2], [2], [1], [2, 1], [], [0])))
        return {"i": self.randint(-2, 2), "n": None, ".": {}, "b": self.random() < 0.7}[kind]

    def subscript(self, shape):
        count = self.randint(min(len(shape), 1), len(shape) + (self.random() < 0.3))
        items = [self.item(shape[position:]) for position in range(count)]
        return {
            "tuple": [each for n, each in enumerate(items) if each != {} or {} not in items[:n]]
        }


def numbers(shape, first=1):
    return {"shape": list(shape), "first": first}


def decoded(value, tensor=lambda array: array):
    if isinstance(value, list):
        return [decoded(each, tensor) for each in value]
    if not isinstance(value, dict):
        return value
    if "tuple" in value:
        return tuple(decoded(value["tuple"], tensor))
    if "shape" in value:
        flat = (
            value["flat"]
            if "flat" in value
            else np.arange(math.prod(value["shape"])) + value["first"]
        )
        return tensor(np.array(flat, bool if "mask" in value else np.int64).reshape(value["shape"]))
    return slice(*value["slice"]) if value else ...


def _selected(shape, index):
    try:
        return list(np.empty(shape)[decoded(index)].shape)
    except IndexError:
        return []


def _assignment(draw, shape, index):
    return [index, numbers(draw.near(_selected(shape, index)), 50)]


def _elements(draw, shape):
    return draw.indices(draw.near([min(n, draw.choice((1, 3, 3))) for n in shape]))


def _scattered(draw, shape):
    index = _elements(draw, shape)
    return [draw.axis(shape), index, numbers(draw.near(index["shape"]), 50)]


def _put(draw, shape):
    indices = [
        draw.indices(draw.choice(([2], [1], [2, 1], []))) for _ in shape[: draw.randint(1, 3)]
    ]
    values = _assignment(draw, shape, {"tuple": indices})[1]
    return [indices, values, draw.random() < 0.6]


def _slice_scattered(draw, shape):
    dim, span = draw.axis(shape), [draw.bound(), draw.bound(), draw.choice((1, 1, 1, 2, 3, -1))]
    whole = [{"slice": [None]}] * (dim % max(len(shape), 1))
    due = _selected(shape, {"tuple": [*whole, {"slice": span}]})
    return [numbers(draw.near(due), 50), dim, *span]


def _rolled(draw, shape):
    shifts = [draw.randint(-7, 7) for _ in range(draw.choice((1, 1, 2, 3)))]
    return [shifts, draw.choice((None, [], *[[draw.axis(shape) for _ in shifts]] * 6))]


def _torch():
    import torch

    def setitem(data, index, value):
        data[index] = value
        return data

    def scatter_reduce(*arguments):
        return torch.scatter_reduce(*arguments[:-1], include_self=arguments[-1])

    reductions = ("sum", "prod", "mean", "amax", "amin")
    return torch.from_numpy, {
        "getitem": (lambda data, index: data[index], lambda d, s: [d.subscript(s)]),
        "setitem": (setitem, lambda d, s: _assignment(d, s, d.subscript(s))),
        "index_put": (torch.index_put, _put),
        "index_select": (torch.index_select, lambda d, s: [d.axis(s), d.indices(d.near([2]))]),
        "gather": (torch.gather, lambda d, s: [d.axis(s), _elements(d, s)]),
        "scatter": (torch.scatter, _scattered),
        "scatter_reduce": (
            scatter_reduce,
            lambda d, s: [*_scattered(d, s), d.choice(reductions), d.random() < 0.5],
        ),
        "slice_scatter": (torch.slice_scatter, _slice_scattered),
        "narrow": (torch.narrow, lambda d, s: [d.axis(s), d.randint(-3, 3), d.randint(-1, 2)]),
        "flip": (torch.flip, lambda d, s: [[d.axis(s) for _ in range(d.randint(0, 2))]]),
        "roll": (
            lambda data, shifts, dims: torch.roll(data, shifts, *[dims] * (dims is not None)),
            _rolled,
        ),
        "tril": (torch.tril, lambda d, s: [d.randint(-4, 4)]),
        "triu": (torch.triu, lambda d, s: [d.randint(-4, 4)]),
    }


def _jax():
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    modes, two_modes = (None, "promise_in_bounds", "clip", "drop", "fill"), (None, "clip", "fill")

    def update(how):
        return (
            lambda data, index, value, mode: getattr(data.at[index], how)(value, mode=mode),
            lambda d, s: [*_assignment(d, s, d.subscript(s)), d.choice(modes)],
        )

    def taking(function, indices):
        return (
            lambda x, i, axis, mode, fill: function(x, i, axis, mode=mode, fill_value=fill),
            lambda d, s: [
                indices(d, s),
                None if d.random() < 0.15 else d.axis(s),
                d.choice(two_modes),
                d.choice((None, 0)),
            ],
        )

    def starts(draw, shape):
        return [draw.randint(-5, 5) for _ in draw.near(shape)]

    def sizes(draw, shape):
        return draw.near([draw.randint(0, n) for n in shape])

    return jnp.asarray, {
        "getitem": (lambda data, index: data[index], lambda d, s: [d.subscript(s)]),
        "at_get": (
            lambda data, index, mode, fill: data.at[index].get(mode=mode, fill_value=fill),
            lambda d, s: [d.subscript(s), d.choice(modes), d.choice((None, 0))],
        ),
        **{f"at_{how}": update(how) for how in ("set", "add", "multiply", "min", "max")},
        "take": taking(jnp.take, lambda d, s: d.indices(d.near([2]))),
        "take_along_axis": taking(jnp.take_along_axis, lambda d, s: d.indices(d.near(s))),
        "dynamic_slice": (jax.lax.dynamic_slice, lambda d, s: [starts(d, s), sizes(d, s)]),
        "dynamic_update_slice": (
            jax.lax.dynamic_update_slice,
            lambda d, s: [numbers(sizes(d, s), 50), starts(d, s)],
        ),
    }


def record(library, tensor, functions):
    """A line has the function's name, its arguments, and the answer or the error's type."""
    lines = []
    for name, (function, arguments_for) in functions.items():
        draw = Draws(f"{library}.{name}")
        for _ in range(CALLS_PER_FUNCTION):
            shape = draw.shape()
            arguments = [numbers(shape), *arguments_for(draw, shape)]
            try:
                result = np.asarray(function(*decoded(arguments, tensor)))
                answer = {"shape": result.shape, "flat": result.ravel().tolist()}
            except Exception as error:
                answer = type(error).__name__
            lines.append(json.dumps([name, arguments, answer], separators=(",", ":")) + "\n")
    (RECORDED / f"{library}.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    record("torch", *_torch())
    record("jax", *_jax())
