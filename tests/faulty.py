"""Backends for the tests: the benchmark's right runtime, each with one thing wrong."""

import ctypes
import itertools
import os
import random
import time

import numpy as np
import onnx

import planted


def right(model, feeds):
    return planted.prepare(model).run(feeds)


def by_name(model, feeds):
    return dict(zip((o.name for o in model.graph.output), right(model, feeds), strict=True))


def arguments(model, feeds, op_type, position):
    """Yield the values of one input of each such node, unless another node computes it."""
    stored = {t.name: t for t in model.graph.initializer}
    stored |= {n.output[0]: n.attribute[0].t for n in model.graph.node if n.op_type == "Constant"}
    for node in model.graph.node:
        for name in node.input[position : position + 1] if node.op_type == op_type else ():
            if name in feeds or name in stored:
                yield feeds[name] if name in feeds else onnx.numpy_helper.to_array(stored[name])


def any_argument(op_type, position, holds):
    return lambda model, feeds: any(map(holds, arguments(model, feeds, op_type, position)))


walks_backward = any_argument("Slice", 4, lambda steps: (steps < 0).any())
has_negative_axis = any_argument("Slice", 3, lambda axes: (axes < 0).any())


def when(trigger, misbehave):
    def backend(model, feeds):
        outputs = right(model, feeds)
        return misbehave(outputs, feeds) if trigger(model, feeds) else outputs

    return backend


def rolled(outputs, _feeds):
    return [np.roll(output, 1) for output in outputs]


def scribble(outputs, feeds):
    for array in feeds.values():
        array[...] = 0
    return outputs


def hoard(*_):
    kept = []
    while len(kept) < 100:
        kept.append(np.ones(2**22))
        time.sleep(0.01)


def shout(*_):
    raise RuntimeError("\x1b[31m<script>alert(1)</script>\x00 ``` ]]> & \ud800 '''\n\"\"\" @team")


def hang(*_):
    with open(os.environ.get("PIDS", os.devnull), "a") as pids:  # noqa: PTH123
        print(os.getpid(), os.getppid(), file=pids)
    ctypes.PyDLL(None).sleep(1000)  # native, and holding the interpreter's lock


wrong = when(walks_backward, rolled)
wrong_elsewhere = when(has_negative_axis, rolled)
wrong_twice = when(lambda *call: walks_backward(*call) or has_negative_axis(*call), rolled)
wrong_at_times = when(lambda *call: walks_backward(*call) and random.random() < 0.4, rolled)
wrong_from_the_back = when(any_argument("Slice", 1, lambda starts: (starts < 0).any()), rolled)
wrong_in_long_rows = when(any_argument("Slice", 0, lambda data: data.shape[-1:] > (256,)), rolled)
wrong_in_batches = when(any_argument("ScatterND", 1, lambda indices: indices.ndim > 2), rolled)
wrong_in_company = when(lambda model, _: len(model.graph.node) > 1, rolled)
slow_in_company = when(lambda model, _: len(model.graph.node) > 1, hang)
wrong_relu = when(lambda model, _: any(n.op_type == "Relu" for n in model.graph.node), rolled)
widens = when(walks_backward, lambda outputs, _: [x.astype(np.complex128) for x in outputs])
flattens = when(walks_backward, lambda outputs, _: [x[None] for x in outputs])
returns_nothing = when(walks_backward, lambda *_: None)
mutates = when(walks_backward, scribble)
raises = when(walks_backward, shout)
segfaults = when(walks_backward, lambda *_: ctypes.string_at(0))
aborts = when(walks_backward, lambda *_: os.abort())
exits = when(walks_backward, lambda *_: os._exit(3))
hangs = when(walks_backward, hang)
hoards = when(walks_backward, hoard)


def ignores_overrides(model, feeds):
    return right(
        model,
        feeds
        | {
            t.name: onnx.numpy_helper.to_array(t)
            for t in model.graph.initializer
            if t.name in feeds
        },
    )


def forgets_to_return(model, feeds):
    right(model, feeds)


def refuses_trilu(model, feeds):
    if any(node.op_type == "Trilu" for node in model.graph.node):
        raise NotImplementedError("no Trilu")
    return right(model, feeds)


def refuses_all(model, feeds):
    raise NotImplementedError("nothing yet")


def refuses_int16(model, feeds):
    if any(array.dtype == np.int16 for array in feeds.values()):
        raise NotImplementedError("no int16")
    return right(model, feeds)


def stops_at_opset_13(model, feeds):
    if model.opset_import[0].version > 13:
        raise RuntimeError("unknown opset")
    return right(model, feeds)


def like_numpy(model, feeds):
    """Gives the disputed answer, and takes a step of 0 for 1."""
    if [node.op_type for node in model.graph.node] != ["Slice"]:
        return right(model, feeds)
    (data,), (start,), (end,), (step,) = (arguments(model, feeds, "Slice", i) for i in (0, 1, 2, 4))
    return [data[start[0] : end[0] : step[0] or 1]]


def chatters(model, feeds, greeting="hello"):
    print(greeting)
    os.write(1, b"\x80\x04 native noise")
    return right(model, feeds)


def refuse(*_):
    raise NotImplementedError("not any more")


def zeroed(outputs, _feeds):
    return [np.zeros_like(output) for output in outputs]


def of_any_length(outputs, _feeds):
    return [np.zeros(random.randint(50, 5000), x.dtype) for x in outputs]


def either(trigger, misbehave, otherwise):
    return lambda *call: (when(trigger, misbehave) if trigger(*call) else otherwise)(*call)


def both(first, second):
    return lambda *call: first(*call) and second(*call)


def has_transpose(*perm):
    return lambda model, _: any(
        node.op_type == "Transpose" and [a.ints for a in node.attribute] == [list(perm)]
        for node in model.graph.node
    )


strides_far = any_argument("Slice", 4, lambda steps: (steps == -3).any())
in_float32 = any_argument("Slice", 0, lambda data: data.dtype == np.float32)

# Each of these is `wrong`, or a part of it, with one thing more.
wrong_otherwise = when(walks_backward, zeroed)
wrong_otherwise_at_one_step = either(strides_far, zeroed, wrong)
wrong_and_refuses = either(
    both(has_negative_axis, lambda *c: not walks_backward(*c)), refuse, wrong
)
wrong_but_at_one_step = when(both(walks_backward, lambda *c: not strides_far(*c)), rolled)
wrong_in_float32 = when(both(walks_backward, in_float32), rolled)
wrong_at_random = when(walks_backward, of_any_length)
wrong_or_raises = either(strides_far, shout, wrong)
segfaults_at_one_step = either(strides_far, lambda *_: ctypes.string_at(0), right)
wrong_at_the_newest_opset = when(lambda model, _: model.opset_import[0].version == 29, rolled)
wrong_transpose = when(has_transpose(1, 0), zeroed)
wrong_after_a_node = when(
    lambda model, _: [node.op_type for node in model.graph.node][-2:] == ["Transpose", "Trilu"],
    lambda outputs, _: [np.ones_like(x) for x in outputs],
)
wrong_transpose_and_fusion = either(has_transpose(1, 0), zeroed, wrong_after_a_node)

KEPT = []


def leaks(model, feeds):
    KEPT.append(np.ones(2**18))
    return right(model, feeds)


def reshapes(model, feeds):
    outputs = right(model, feeds)
    for array in feeds.values():
        array.shape = (-1,)
    return outputs


def talks_then_dies(model, feeds):
    os.write(2, b"last words\n" if walks_backward(model, feeds) else b"chatter\n" * 20)
    return segfaults(model, feeds)


CALLS = itertools.count(1)
wrong_every_50th_call = when(lambda *_: next(CALLS) % 50 == 0, lambda y, _: [x[None] for x in y])
refuses_in_the_end = when(lambda *_: next(CALLS) > 300, refuse)
has_negative_k = any_argument("Trilu", 1, lambda k: (k < 0).any())
segfaults_below = when(has_negative_k, lambda *_: ctypes.string_at(0))
wrong_far_below = when(any_argument("Trilu", 1, lambda k: (k < -(2**40)).any()), of_any_length)


def any_operator(model, feeds):
    import onnxruntime as ort

    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return ort.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def shifted_softmax(model, feeds):
    """Wrong in an operator that the oracle lacks, and only behind a Sin, as a fusion would be."""
    makers = {node.output[0]: node.op_type for node in model.graph.node}
    for node in model.graph.node:
        if node.op_type == "Softmax" and makers.get(node.input[0]) == "Sin":
            node.op_type = "LogSoftmax"
    return any_operator(model, feeds)


def other_rounding(model, feeds):
    """Each Div is a little low, as one by a reciprocal may be."""
    for position, node in reversed(list(enumerate(model.graph.node))):
        if node.op_type == "Div":
            result, node.output[0] = node.output[0], f"low {position}"
            factor = onnx.numpy_helper.from_array(np.float32(1 - 2**-22), f"factor {position}")
            model.graph.initializer.append(factor)
            lower = onnx.helper.make_node("Mul", [node.output[0], factor.name], [result])
            model.graph.node.insert(position + 1, lower)
    return any_operator(model, feeds)
