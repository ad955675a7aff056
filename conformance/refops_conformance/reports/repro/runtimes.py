"""Each ONNX runtime, called as its own documentation calls it."""

import keyword

from refops_conformance.backends.ort_providers import (
    CPU,
    SOFTWARE_ADAPTER,
    plugin_module,
    short_name,
)
from refops_conformance.graph.tensors import FROM_ML_DTYPES, NARROW, ONNX_TYPE
from refops_conformance.reports.repro.calls import Calls, Task
from refops_conformance.reports.repro.literals import indented, listed, quoted, table
from refops_conformance.reports.repro.raw_memory import array_of, bytes_of


def onnxruntime(task: Task) -> Calls:
    is_optimised = "optimiser off" not in task.modes  # a case is shrunk in its first mode only
    threads = int(task.options.get("threads", task.threads)) if task.is_parallel else 1
    return _session(task, is_optimised, threads, short_name(task.options.get("provider", CPU)))


def optimiser(call: str, task: Task) -> Calls:
    prepare, run = _session(task, is_optimised=False)
    used = "feeds = {port.name: feeds[port.name] for port in model.graph.input}"
    return Calls([f"model = {call}", *prepare], [used, *run])


def _session(task: Task, is_optimised: bool, threads: int = 1, provider: str = "cpu") -> Calls:
    settings, providers = [], '["CPUExecutionProvider"]'
    if not is_optimised:
        settings.append("graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL")
    if task.is_parallel or task.is_large:
        settings.append(f"intra_op_num_threads = {threads}")
    if provider != "cpu":
        settings.append('add_session_config_entry("session.disable_cpu_ep_fallback", "1")')
    prepare = ["options = ort.SessionOptions()"] * bool(settings)
    prepare += [f"options.{setting}" for setting in settings]
    if provider != "cpu":
        prepare += _choosing(provider, task.options.get("library", ""))
        providers = "providers or None"
    arguments = f"{'options, ' * bool(settings)}providers={providers}"
    prepare.append(f"session = ort.InferenceSession(model.SerializeToString(), {arguments})")
    if any(port.dtype in FROM_ML_DTYPES for port in (*task.graph.inputs, *task.graph.outputs)):
        return Calls(prepare, _run_with_raw_memory(task))
    return Calls(prepare, [task.returning("session.run(None, feeds)")])


def _choosing(provider: str, library: str) -> list[str]:
    """Leave `providers`. One that the build lacks is a plugin, which goes into `options`."""
    name = quoted(f"{provider}executionprovider")
    packaged = f"importlib.import_module({quoted(plugin_module(provider))}).get_library_path()"
    return [
        f"providers = [p for p in ort.get_available_providers() if p.lower() == {name}]",
        "if not providers:",
        f'    os.environ.setdefault("{SOFTWARE_ADAPTER}", "1")',
        f"    library = {f'os.path.abspath({quoted(library)})' if library else packaged}",
        f"    ort.register_execution_provider_library({quoted(provider)}, library)",
        f"    devices = [d for d in ort.get_ep_devices() if d.ep_name.lower() == {name}]",
        "    options.add_provider_for_devices(devices[:1], {})",
    ]


def _run_with_raw_memory(task: Task) -> list[str]:
    lines = ["values = {}  # the NumPy binding has no dtype of ml_dtypes"]
    for name, dtype, _ in task.graph.inputs:
        raw = 'x.view("uint16")'
        if dtype in NARROW:  # the binding takes the array's shape, and reads only its first bytes
            raw = f'np.resize(np.frombuffer({bytes_of("x")}, "uint8"), x.shape)'
        value = "ortvalue_from_numpy(x)"
        if dtype in FROM_ML_DTYPES:
            value = f"ortvalue_from_numpy_with_onnx_type({raw}, {ONNX_TYPE[dtype]})"
        lines += [
            f"if (x := feeds.get({quoted(name)})) is not None:",
            f"    values[{quoted(name)}] = ort.OrtValue.{value}",
        ]
    lines.append(task.returning("session.run_with_ort_values(None, values)"))
    for y, port in task.outputs:
        if port.dtype in FROM_ML_DTYPES:
            lines.append(f"stored = ctypes.string_at({y}.data_ptr(), {y}.tensor_size_in_bytes())")
            lines.append(f"{y} = {array_of('stored', f'{y}.shape()', port.dtype)}")
        else:
            lines.append(f"{y} = np.array({y}.numpy())")
    return lines


def reference(task: Task) -> Calls:
    return Calls(
        ["evaluator = onnx.reference.ReferenceEvaluator(model)"],
        [task.returning("map(np.asarray, evaluator.run(None, feeds))")],
    )


def shape_inference(task: Task) -> Calls:
    """Leaves a list of dims, and no array."""
    flags = "check_type=True, strict_mode=True, data_prop=True"
    dim = 'd.dim_value if d.HasField("dim_value") else d.dim_param or "?"'
    return Calls(
        [f"model = onnx.shape_inference.infer_shapes(model, {flags})"],
        [
            "shapes = [port.type.tensor_type.shape for port in model.graph.output]",
            task.returning(f"[[{dim} for d in shape.dim] for shape in shapes]"),
        ],
    )


def opencv(task: Task) -> Calls:
    prepare = [f"cv2.setNumThreads({task.threads})"] * (task.is_parallel or task.is_large)
    prepare += ['net = cv2.dnn.readNetFromONNX(np.frombuffer(model.SerializeToString(), "uint8"))']
    # Or else the last axis of rank 3 would be taken for an image's channels.
    has_rank_3 = any(len(port.dims) == 3 for port in task.graph.inputs)
    mat = "cv2.Mat(x, wrap_channels=False) if x.ndim == 3 else x" if has_rank_3 else "x"
    names = listed(quoted(port.name) for port in task.graph.outputs)
    run = ["for name, x in feeds.items():", f"    net.setInput({mat}, name)"]
    run.append(task.returning(f"map(np.asarray, net.forward({names}))"))
    run += [
        f"{y} = {y}.astype(ml_dtypes.bfloat16)  # which the binding gives as float32"
        for y, port in task.outputs
        if port.dtype == "bfloat16"
    ]
    return Calls(prepare, run)


def tract(task: Task) -> Calls:
    load = [
        'with tempfile.NamedTemporaryFile(suffix=".onnx") as file:',
        "    onnx.save(model, file.name)",
        "    runnable = tract.onnx().load(file.name).into_model().into_runnable()",
    ]
    run = [task.returning("[y.to_numpy() for y in runnable.run(list(feeds.values()))]")]
    wide = [y for y, port in task.outputs if port.dtype == "int64"]
    if not wide or all(node.op not in ("onnx.Shape", "onnx.Cast") for node in task.graph.nodes):
        return Calls(load, run)
    cast = [
        "for n, port in enumerate(model.graph.output):  # the binding cannot read a TDim",
        '    if "tdim" in runnable.output_fact(n).dump().lower():',
        '        cast = onnx.helper.make_node("Cast", [port.name], [f"numbers/{n}"], to=13)',
        "        model.graph.node.append(cast)",
        "        port.name, port.type.tensor_type.elem_type = cast.output[0], 13  # uint64",
    ]
    return Calls([*load, *cast, *load], [*run, *(f'{y} = {y}.astype("int64")' for y in wide)])


def tvm(task: Task) -> Calls:
    outputs = ", ".join(y for y, _ in task.outputs)
    return Calls(
        [
            'library = tvm.compile(from_onnx(model, keep_params_in_input=False), target="llvm")',
            "machine = tvm.relax.VirtualMachine(library, tvm.cpu())",
        ],
        [
            f'{outputs} = machine["main"](*map(tvm.runtime.tensor, feeds.values()))',
            *(  # what comes from a Shape is a tuple or a number
                f'{y} = {y}.numpy() if hasattr({y}, "numpy") else np.array({y}, "int64")'
                for y, _ in task.outputs
            ),
        ],
    )


def users_import(target: str) -> list[str]:
    """Return statements that leave a user's `module`, and the `backend` in it."""
    from refops_conformance.backends.user_calls import parts_of

    name, attribute = parts_of(target)
    lines = ["sys.path.insert(0, os.getcwd())  # so run this where the check ran"]
    if name.endswith(".py"):
        lines += [
            f'spec = importlib.util.spec_from_file_location("refops_backend", {quoted(name)})',
            "sys.path.insert(0, os.path.dirname(spec.origin))",
            "module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)",
            "spec.loader.exec_module(module)",
        ]
    else:
        lines.append(f"module = importlib.import_module({quoted(name)})")
    backend = "module"
    for part in filter(None, attribute.split(".")):
        is_name = part.isidentifier() and not keyword.iskeyword(part)
        backend = f"{backend}.{part}" if is_name else f"getattr({backend}, {quoted(part)})"
    return [*lines, f"backend = {backend}"]


def users(prepares: bool | None, task: Task) -> Calls:
    """A report of release 0.1 does not say whether it has `prepare`, so its script looks."""
    options = table({key: quoted(value) for key, value in task.options.items()})
    more = f", **{options}" if task.options else ""
    # A list cannot say that it overrides an initializer.
    given = "dict(feeds)" if task.graph.defaults else "list(feeds.values())"
    names = listed(quoted(port.name) for port in task.graph.outputs)
    preparing = [
        'assert not hasattr(backend, "is_compatible") or backend.is_compatible(model)',
        "try:",
        f"    prepared = backend.prepare(model{more})",
        "except TypeError:  # it may require a device",
        f'    prepared = backend.prepare(model, "CPU"{more})',
    ]
    call = (
        f"prepared.run({given})"
        if prepares
        else f"backend(copy.deepcopy(model), dict(feeds){more})"
    )
    if prepares is None:
        preparing = ['if hasattr(backend, "prepare"):', *indented(preparing)]
        call = f'prepared.run({given}) if hasattr(backend, "prepare") else {call}'
    return Calls(
        [] if prepares is False else preparing,
        [
            f"outputs = {call}",
            "if isinstance(outputs, collections.abc.Mapping):",
            f"    outputs = [outputs[name] for name in {names}]",
            task.returning('map(np.asarray, [outputs] if hasattr(outputs, "dtype") else outputs)'),
        ],
    )
