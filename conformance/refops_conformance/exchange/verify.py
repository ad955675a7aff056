"""Judge the outputs that a runner wrote into an export."""

import time
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from refops_conformance.backends.narrow import as_refusal
from refops_conformance.evaluate.expectation import expect
from refops_conformance.evaluate.pins import case_keys
from refops_conformance.evaluate.trial import declared, judge_modes, pin_of
from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.exchange.manifest import CASES, Model, read_manifest
from refops_conformance.formats.cases import read_cases
from refops_conformance.formats.onnx_layout import data_set
from refops_conformance.graph import (
    ALL_PROBES,
    BackendError,
    ErrorKind,
    Outcome,
    Tensor,
    UsageError,
)
from refops_conformance.graph.tensors import narrow_dtypes_in, to_tensor
from refops_conformance.isolation.wire import is_death
from refops_conformance.results import OUTPUTS_MISSING, BackendInfo, Result
from refops_conformance.run.baselines import baseline_in_force, is_unreviewed, stale_candidates
from refops_conformance.run.comparing import compare, in_question
from refops_conformance.run.format_1 import Oversights
from refops_conformance.run.gate import Gate
from refops_conformance.run.plan import Unit, selected_ops
from refops_conformance.run.prepared import PreparedCase
from refops_conformance.run.recorder import Recorder
from refops_conformance.run.recording import batch_name, place_of, recall
from refops_conformance.run.settings import Settings
from refops_conformance.run.tally import Record, Rules, judge_unit, tally_unit
from refops_conformance.run.totals import RunTotals
from refops_conformance.spec.record import require_size
from refops_conformance.triage.causes import signature_of
from refops_conformance.triage.contrast import Contrast
from refops_conformance.triage.shrink import EvaluatedCase, size_in_bytes

_MODES = ("",)
_MOST_BYTES = 2**29
_LONGEST_MESSAGE = 2000


def verify(
    folder: Path,
    backend: BackendInfo,
    baseline_file: str | None,
    strict: bool,
    recorder: Recorder | None = None,
) -> Result:
    started, manifest = time.time(), read_manifest(folder)
    if not manifest.complete:
        raise UsageError(f"{folder}: the export was interrupted; export again")
    settings = Settings(
        ops=manifest.ops,
        profile=manifest.profile,
        seed=manifest.seed,
        opset=manifest.opset,
        cases=manifest.case_files,
        shard=manifest.shard,
        baseline=baseline_file,
        strict=strict,
    )
    baseline_name, baseline = baseline_in_force(settings)
    rules, contrast, tallies = Rules(strict, baseline.supported), Contrast(), []
    is_cut_short, numbers = False, Counter[Unit]()
    for model in manifest.models:
        prepared = [
            PreparedCase(case, expect(case)) for case in read_cases([folder / model.folder / CASES])
        ]
        results = [(_outcome(folder / model.folder, model, n),) for n in range(len(prepared))]
        if prepared and narrow_dtypes_in(prepared[0].case.graph):
            graph = declared(*prepared[-1])
            results = [(as_refusal(graph, outcome),) for (outcome,) in results]
        is_cut_short |= any(map(is_death, results))
        unit, pins = Unit(model.op, model.family, 0), []
        for (case, expectation), outcomes in zip(prepared, results, strict=True):
            judged = judge_modes(expectation, _MODES, outcomes)
            pins.append(pin_of(expectation, judged))
            if judged.verdict is not Verdict.UNSUPPORTED:
                contrast.add(signature_of(case, EvaluatedCase.of(case).traits, judged))
        numbers[unit] += 1
        shard = "/".join(map(str, manifest.shard or (1, 1)))
        name = batch_name(settings, *unit[:2], f"model {numbers[unit]} of shard {shard}")
        keys = case_keys(each.case for each in prepared)
        place = place_of(name, keys, prepared)
        past = recall(baseline.pins, _MODES, place, keys, is_unreviewed(baseline, settings, unit))
        verdicts = judge_unit(prepared, results, _MODES)
        comparisons = compare(prepared, in_question(prepared, verdicts, rules), past)
        # A missing output is news whatever the baseline has seen.
        comparisons = {
            run: each for run, each in comparisons.items() if not is_death(results[run[0]])
        }
        tally = tally_unit(
            prepared, results, verdicts, comparisons, rules, model.family in ALL_PROBES
        )
        tally.record = Record(place, keys, {"": [*pins]}, past)
        tallies.append((unit, tally))

    # Here a crash is a missing output, which may only mean that the runner never ran.
    acceptable = [entry for entry in baseline.known if Verdict.CRASH not in entry.verdicts]
    gate = Gate(
        None,
        replace(baseline, known=acceptable),
        None,
        Oversights(selected_ops(settings)),
        contrast.generalise,
    )
    totals = RunTotals(settings, gate, recorder)
    if recorder:
        recorder.begin(baseline)
    # Nothing can be run again, so the plainest failure that there is has to serve as the example.
    failures = [(unit, failure) for unit, tally in tallies for failure in tally.failures.values()]
    failures.sort(key=lambda pair: (len(pair[1].signature.traits), size_in_bytes(pair[1].case)))
    for unit, failure in failures:
        gate.explain(unit, failure._replace(counted=0))
    for unit, tally in tallies:
        totals.enter(unit, tally)
    return totals.result(
        stale_candidates(settings, baseline),
        backend=backend,
        strict=strict,
        baseline=baseline_name,
        stopped=OUTPUTS_MISSING if is_cut_short else "",
        seconds=round(time.time() - started, 2),
    )


def _outcome(folder: Path, model: Model, number: int) -> Outcome:
    own = data_set(folder, number)
    for name, kind in (("error.txt", ErrorKind.RAISED), ("unsupported.txt", ErrorKind.UNSUPPORTED)):
        for file in (own / name, folder / name):
            if file.is_file():
                with file.open(encoding="utf-8-sig", errors="replace") as text:
                    return BackendError(kind, text.read(_LONGEST_MESSAGE).strip())
    tensors = []
    for position in range(len(model.outputs)):
        file = own / f"actual_{position}.pb"
        if not file.is_file():
            return BackendError(
                ErrorKind.CRASHED, f"the runner wrote no {file.relative_to(folder.parent)}"
            )
        try:
            tensors.append(_read_tensor(file))
        except Exception as error:  # protobuf, onnx and NumPy each have their own
            return BackendError(ErrorKind.MALFORMED, f"{file.name} is not an ONNX tensor: {error}")
    return tuple(tensors)


def _read_tensor(file: Path) -> Tensor:
    import onnx

    if file.stat().st_size > _MOST_BYTES:
        raise UsageError(f"it is larger than {_MOST_BYTES >> 20} MB")
    proto = onnx.TensorProto.FromString(file.read_bytes())
    require_size("it", proto.dims)
    if proto.data_location == onnx.TensorProto.EXTERNAL:
        raise UsageError("its data is in another file")
    return to_tensor(onnx.numpy_helper.to_array(proto))
