"""--model, on small models that the tests build."""

import json

import numpy as np
import onnx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from onnx import numpy_helper, parser

import refops_conformance
from command import check
from refops_conformance import UsageError
from refops_conformance.graph.tensors import to_array
from spliced import entries_of

MAX, WEIGHT = 2**63 - 1, 1234.5


def parsed(text, opset=18):
    return parser.parse_model(f'<ir_version: 9, opset_import: ["": {opset}, "my": 1]> {text}')


def saved(folder, model, **how):
    onnx.save(model, folder / "model.onnx", **how)
    return folder / "model.onnx"


def inventory(path, inputs=None):
    """Return each pattern with its cases."""
    entries = entries_of(path, inputs)
    return [(each, tuple(case for part in parts for case in part.cases)) for each, parts in entries]


def sliced(start, end, step, dims="n"):
    return parsed(f"""g (float[{dims}] x) => (float[m] y)
        <int64[1] s = {{{start}}}, int64[1] e = {{{end}}}, int64[1] a = {{0}},
         int64[1] t = {{{step}}}> {{ y = Slice(x, s, e, a, t) }}""")


def embedding():
    model = parsed("""g (int64[n] ids) => (float[n, 3] y) <int64[1] s = {1}, int64[1] e = {4}> {
        rows = Gather(table, ids)
        one = Constant<value_ints = [1]>()
        y = Slice(rows, s, e, one) }""")
    table = numpy_helper.from_array(np.full((9, 5), WEIGHT, np.float32), "table")
    model.graph.initializer.append(table)
    for tensor in model.graph.initializer:  # only raw data can go to another file
        tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor), tensor.name))
    return model


NESTED = parsed("""g (float[n, 4] x, bool c, int64[k, 1] i, float[k, 4] u) => (float[m, 4] y)
    <int64[1] s = {1}, int64[1] e = {3}> {
    a = Slice(x, s, e)
    b = my.head(x)
    w = ScatterND(x, i, u)
    y = If(c) <then_branch = t () => (float[m, 4] p) { p = Slice(x, s, e) },
               else_branch = f () => (float[m, 4] q) { q = GatherND(w, i) }> }
    <domain: "my", opset_import: ["": 18]> head (v) => (r) {
    k = Constant<value_int = 1>()
    r = Trilu(v, k) }""")


def test_nodes_in_subgraphs_and_functions_are_found_and_folded(tmp_path):
    ran = check(tmp_path, "onnxruntime", "--model", saved(tmp_path, NESTED), "--profile", "smoke")
    assert ran.status == 0, ran.output
    nodes = {pattern["op"]: pattern["nodes"] for pattern in ran.report["patterns"]}
    assert nodes["onnx.Slice"] == ["a", "y > p"]
    assert nodes["onnx.Trilu"][0].startswith("head > r")
    assert nodes.keys() == {"onnx.Slice", "onnx.ScatterND", "onnx.GatherND", "onnx.Trilu"}
    assert "0 checked with the model's own shapes and indices, 5 only by a sweep" in ran.output


def test_cases_keep_what_the_model_fixes_and_sweep_the_rest(tmp_path):
    ((_, cases),) = inventory(saved(tmp_path, sliced(1, -1, 2, "n, 3")))
    alone = [case for case in cases if len(case.graph.nodes) == 1]
    shapes = {case.feeds[0].shape for case in alone}
    assert {shape[1] for shape in shapes} == {3}
    assert min(shapes)[0] < 4 < 8 < max(shapes)[0]
    assert len({case.graph.constants for case in alone}) == 1


def test_an_open_dim_is_drawn_long_enough_for_a_literal_index(tmp_path):
    model = parsed("g (float[n] x) => (float y) <int64 i = {2000}> { y = Gather(x, i) }")
    ((pattern, cases),) = inventory(saved(tmp_path, model))
    assert (pattern.warnings, len(cases) > 10) == ([], True)


@pytest.mark.parametrize(
    ("inputs", "constants", "node"),
    [
        ("float[1, 3, h, w] x", "int64[8] p = {0,0,9,9,0,0,9,9}", 'Pad<mode = "reflect">(x, p)'),
        ("float[] x", "int64[5] r = {1, 1, 2, 1, 1}", "Tile(x, r)"),
        ("float[n, m] x", "int64[9, 1] i = {0,0,0,0,0,0,0,0,0}", "GatherND<batch_dims = 1>(x, i)"),
        ("bool[11, 1] c, float[n, m] x, float[k, l] y", "bool unused = {0}", "Where(c, x, y)"),
    ],
)
def test_a_shape_is_drawn_to_suit_what_the_model_fixes(tmp_path, inputs, constants, node):
    model = parsed(f"g ({inputs}) => (float[] z) <{constants}> {{ z = {node} }}")
    ((pattern, cases),) = inventory(saved(tmp_path, model))
    assert (pattern.warnings, len(cases) > 5) == ([], True)


def test_a_node_with_large_results_gets_fewer_cases(tmp_path):
    model = parsed("g (int8[n] x) => (int8[m] y) <int64[1] r = {1000000}> { y = Tile(x, r) }")
    ((_, parts),) = entries_of(saved(tmp_path, model), profile="standard")
    assert 0 < sum(case.feeds[0].shape[0] for case in parts[0].cases) < 34


def test_data_has_the_values_that_its_operator_needs(tmp_path):
    model = parsed("g (float[n, 4] x) => (int64[2, m] y) { y = NonZero(x) }")
    ((_, cases),) = inventory(saved(tmp_path, model))
    assert any(0 < to_array(case.feeds[0]).astype(bool).mean() < 1 for case in cases)


@pytest.mark.parametrize("node", ["Where(c, k, x)", "Where(c, x, k)"])
def test_a_value_to_fill_with_is_drawn_as_a_plain_number(tmp_path, node):
    text = f"g (bool[n] c, float[n] x) => (float[n] y) <float k = {{-9}}> {{ y = {node} }}"
    ((_, cases),) = inventory(saved(tmp_path, parsed(text)))
    assert all(0 < to_array(case.graph.constants[0].tensor) < 200 for case in cases)


def test_neighbours_come_along(tmp_path):
    _, (_, cases) = inventory(saved(tmp_path, embedding()))
    # The Gather's own indices are computed, so another node stands in for it.
    assert {case.graph.nodes[0].op for case in cases} == {"onnx.Slice", "onnx.Abs"}
    (_, cases), _ = inventory(tmp_path / "model.onnx")
    assert ("onnx.Gather", "onnx.Slice") in {tuple(n.op for n in c.graph.nodes) for c in cases}


def graphs_of(folder, text, op):
    entries = inventory(saved(folder, parsed(text)))
    return {case.graph for pattern, cases in entries if pattern.op == op for case in cases}


def test_an_argument_is_also_computed_as_the_model_computes_it(tmp_path):
    text = """g (float[n, 3] x) => (float[n, 3] y) <int64 z = {0}, int64 o = {1}, int64 m = {-1}> {
        s = Shape(x)  n = Gather(s, z)  last = Sub(n, o)  r = Range(last, m, m)
        y = Gather(x, r) }"""
    chains = {" ".join(n.op[5:] for n in g.nodes) for g in graphs_of(tmp_path, text, "onnx.Gather")}
    assert "Shape Gather Sub Range Gather" in chains


@pytest.mark.parametrize(("also", "outputs"), [("", 1), (", float[m] b", 2)])
def test_a_result_is_an_output_between_neighbours_only_if_it_is_one_in_the_model(
    tmp_path, also, outputs
):
    text = f"""g (float[4] x) => (float[m] y {also}) <int64[1] s = {{0}}, int64[1] e = {{3}}> {{
        a = Sigmoid(x)  b = Slice(a, s, e)  y = Softmax(b) }}"""
    graphs = graphs_of(tmp_path, text, "onnx.Slice")
    assert {len(graph.outputs) for graph in graphs if len(graph.nodes) == 3} == {outputs}


def test_a_table_from_which_indices_are_read_is_a_weight(tmp_path):
    model = parsed("""g (int64[n] ids, float[50, 4] x) => (float[n, 4] y) {
        rows = Gather(table, ids)  y = Gather(x, rows) }""")
    table = np.arange(500) * 7919 % 50
    model.graph.initializer.append(numpy_helper.from_array(table, "table"))
    graphs = {case.graph for _, cases in inventory(saved(tmp_path, model)) for case in cases}
    assert any([node.op for node in graph.nodes] == ["onnx.Gather"] * 2 for graph in graphs)
    assert table.tobytes() not in {each.tensor.data for graph in graphs for each in graph.constants}


@pytest.mark.parametrize(
    ("before", "after", "chain"),
    [
        ("Mul(x, x)", "Cast<to = 10>(b)", "Mul Slice Cast"),
        ("Neg(x)", "Reshape(b, s)", "Neg Slice Abs"),  # a shape that does not fit
    ],
)
def test_neighbours_come_along_at_a_real_size_and_each_by_itself(tmp_path, before, after, chain):
    text = f"""g (float[8, 16, 64] x) => (float[m] y) <int64[1] s = {{1}}, int64[1] e = {{7}}> {{
        a = {before}  b = Slice(a, s, e)  y = {after} }}"""
    chains = {" ".join(n.op[5:] for n in g.nodes) for g in graphs_of(tmp_path, text, "onnx.Slice")}
    assert chain in chains


def test_a_neighbour_that_needs_a_rare_shape_is_mostly_kept(tmp_path):
    model = parsed("""g (float[a, b, c, d] x) => (float[b, c] y) <int64[1] back = {-1},
        int64[1] front = {0}> { once = Squeeze(x, back)  y = Squeeze(once, front) }""")
    parts = [part for _, own in entries_of(saved(tmp_path, model)) for part in own]
    graphs = [case.graph for part in parts if part.has_context for case in part.cases]
    pairs = [g for g in graphs if [node.op for node in g.nodes] == ["onnx.Squeeze"] * 2]
    assert len(pairs) > 0.7 * len(graphs) > 0


def test_a_finding_names_only_the_nodes_that_fail_and_says_if_the_real_run_does(tmp_path):
    model = parsed("""g (float[n] x, int64[1] t, int64[1] u) => (float[m] y, float[k] z)
        <int64[1] s = {-1}, int64[1] e = {-9}, int64[1] a = {0}> {
        y = Slice(x, s, e, a, t)  z = Slice(x, s, e, a, u) }""")
    np.savez(tmp_path / "sample.npz", x=np.ones(5, np.float32), t=[-1], u=[1])
    words = ("--model", saved(tmp_path, model), "--inputs", "sample.npz", "--profile", "smoke")
    ran = check(tmp_path, "faulty:wrong", *words)
    (finding,) = ran.report["findings"]
    assert (finding["nodes"], finding["exact_nodes"]) == (["y", "z"], ["y"])
    assert "z: with generated shapes or indices" in ran.output


def test_a_fault_in_a_neighbour_that_does_not_index_fails_the_model_too(tmp_path):
    model = parsed("""g (float[n] x) => (float[m] y) <int64[1] s = {1}, int64[1] e = {9}> {
        b = Slice(x, s, e)  y = Relu(b) }""")
    ran = check(tmp_path, "faulty:wrong_relu", "--model", saved(tmp_path, model))
    assert (ran.status, [f["cause"]["op"] for f in ran.report["findings"]]) == (1, ["onnx.Relu"])


@pytest.mark.parametrize(("condition", "unchecked"), [(0, "its branch is never taken"), (1, "")])
def test_a_branch_that_is_never_taken_is_left_out(tmp_path, condition, unchecked):
    model = parsed(f"""g (float[4] x) => (float[m] y)
        <bool c = {{{condition}}}, int64[1] i = {{1}}> {{
        y = If(c) <then_branch = t () => (float[m] p) {{ p = Gather(x, i) }},
                   else_branch = f () => (float[m] q) {{ q = Abs(x) }}> }}""")
    ((pattern, _),) = inventory(saved(tmp_path, model))
    assert pattern.unchecked == unchecked


@pytest.mark.parametrize(("step", "status"), [(-1, 1), (1, 0)])
def test_only_a_fault_that_the_model_reaches_fails(tmp_path, step, status):
    model = sliced(-1 if step < 0 else 1, -MAX if step < 0 else MAX, step)
    name = "<script>alert(1)</script>\n| `x` |"
    model.graph.node[0].name = name
    ran = check(tmp_path, "faulty:wrong", "--model", saved(tmp_path, model), "--profile", "smoke")
    assert ran.status == status
    assert [finding["nodes"] for finding in ran.report["findings"]] == [[name]] * status
    assert "<script>alert" not in (tmp_path / "report" / "index.html").read_text()


# Patterns of the kind that a speech model has.
VOICE = parsed(f"""g (float[b, 4, n] x, int64[k, l, 3] i, float[k, l] u) => (float[b, 4, m] y)
    <int64[1] s = {{-1}}, int64[1] e = {{{-MAX}}}, int64[1] a = {{1}}, int64[1] t = {{2}},
     int64[1] z = {{{MAX}}}> {{
    flipped = Slice(x, s, e, a, s)
    written = ScatterND(flipped, i, u)
    y = Slice(written, a, z, t) }}""")


@pytest.mark.parametrize(
    ("backend", "node"),
    [
        ("wrong", "flipped"),
        ("wrong_from_the_back", "flipped"),
        ("wrong_in_long_rows", "y"),
        ("wrong_in_batches", "written"),
    ],
)
def test_a_planted_fault_is_caught_through_a_model(tmp_path, backend, node):
    ran = check(tmp_path, f"faulty:{backend}", "--model", saved(tmp_path, VOICE))
    assert ran.status == 1
    assert node in {name for finding in ran.report["findings"] for name in finding["nodes"]}


def test_a_known_fault_fails_a_model_until_its_owner_accepts_it(tmp_path):
    words = ("--model", saved(tmp_path, sliced(1, MAX, -1, "4")))
    ran = check(tmp_path, "onnxruntime", *words)
    if ran.report["backend"]["version"].startswith("1.32."):
        assert (ran.status, ran.report["patterns"][0]["exact"]) == (1, 1)
        assert "walks down" in ran.report["findings"][0]["cause"]["reason"]
    assert check(tmp_path, "onnxruntime", *words, "--write-baseline", "own.toml").status == 0
    assert check(tmp_path, "onnxruntime", *words, "--baseline", "own.toml").status == 0
    assert (tmp_path / "own.toml").read_text().count("[[known]]") == len(ran.report["findings"])


@pytest.mark.parametrize(
    ("model", "said"),
    [
        (sliced(-9, -9, -1, "4"), "disputed"),
        (sliced(0, 2, 0), "invalid"),
        (parsed("""g (float[3] x, float[2] u) => (float[3] y) <int64[2, 1] i = {1, 1}>
            { y = ScatterND(x, i, u) }"""), "unspecified"),
        (parsed("g (float[n] x) => (float y) <int64 i = {2}> { y = Gather(x, i) }"), None),
    ],
)  # fmt: skip
def test_a_corner_that_the_model_relies_on_is_warned_of(tmp_path, model, said):
    ((pattern, _),) = inventory(saved(tmp_path, model))
    assert [warning.partition(":")[0] for warning in pattern.warnings] == [said] * bool(said)


def test_a_real_run_makes_nodes_exact_and_no_case_holds_a_weight(tmp_path):
    path = saved(tmp_path, embedding(), save_as_external_data=True, size_threshold=0)
    np.savez(tmp_path / "sample.npz", ids=np.array([8, 8, 0, 5, 8, 8]))
    for words, exact in (((), 0), (("--inputs", "sample.npz"), 1)):
        report = check(tmp_path, "onnxruntime", "--model", path, *words).report
        assert [pattern["exact"] for pattern in report["patterns"]] == [exact, exact]
    entries = inventory(path, tmp_path / "sample.npz")
    assert np.array([8, 8, 0, 5, 8, 8]).tobytes() in {c.feeds[0].data for c in entries[0][1]}
    stored = [c.tensor for _, cases in entries for case in cases for c in case.graph.constants]
    assert not any(np.float32(WEIGHT).tobytes() in tensor.data for tensor in stored)
    np.savez(tmp_path / "sample.npz", other=np.array([1]))
    with pytest.raises(UsageError, match="the model's inputs are ids"):
        inventory(path, tmp_path / "sample.npz")


@pytest.mark.parametrize("location", ["data.bin", "missing.bin", "../data.bin", "link.bin"])
def test_external_data_is_read_only_from_the_models_folder(tmp_path, location):
    folder = tmp_path / "model"
    folder.mkdir()
    how = {"save_as_external_data": True, "size_threshold": 0, "location": "data.bin"}
    model = onnx.load(saved(folder, embedding(), **how), load_external_data=False)
    (tmp_path / "data.bin").write_bytes((folder / "data.bin").read_bytes())
    (folder / "link.bin").symlink_to(tmp_path / "data.bin")
    for tensor in model.graph.initializer:
        tensor.external_data[0].value = location
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    _, (pattern, cases) = inventory(folder / "model.onnx")
    assert cases
    assert ("starts=[1]" in pattern.call) == (location == "data.bin") == (not pattern.warnings)
    if location != "data.bin":
        np.savez(tmp_path / "sample.npz", ids=np.array([1]))
        with pytest.raises(UsageError, match="missing" if "miss" in location else "outside"):
            refops_conformance.check(
                "onnxruntime", model=folder / "model.onnx", inputs=tmp_path / "sample.npz"
            )


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (json.dumps({"a": 1}).encode(), "not an ONNX model"),
        (b"", "not an ONNX model"),
        (NESTED.SerializeToString()[:200], "cut short"),
        (b"\x14\0\0\0ORTM\0\0\0\0", "ONNX Runtime's own format.*give the .onnx file"),
    ],
)
def test_a_file_that_cannot_be_checked_says_why(tmp_path, content, said):
    (tmp_path / "model.onnx").write_bytes(content)
    with pytest.raises(UsageError, match=said):
        inventory(tmp_path / "model.onnx")


def test_a_node_that_refops_cannot_express_is_counted_with_its_reason(tmp_path):
    model = parsed("g (float[3] x, int64[1] i) => (float[1] y) { y = Gather(x, i) }")
    for port in (model.graph.input[0], model.graph.output[0]):
        port.type.tensor_type.elem_type = 27  # a float of 6 bits
    ((pattern, cases),) = inventory(saved(tmp_path, model))
    assert (cases, "no tensors of" in pattern.unchecked) == ((), True)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([NESTED, embedding()]), st.data())
def test_any_damage_gives_patterns_or_a_clear_error(tmp_path, model, data):
    content = bytearray(model.SerializeToString())
    for _ in range(data.draw(st.integers(1, 3))):
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    (tmp_path / "model.onnx").write_bytes(content)
    try:
        entries = inventory(tmp_path / "model.onnx")
    except UsageError as error:
        assert "model.onnx" in str(error)  # noqa: PT017
    else:
        assert all(cases or pattern.unchecked for pattern, cases in entries)
