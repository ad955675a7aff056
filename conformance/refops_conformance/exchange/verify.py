"""Judge the outputs that a runner wrote into an export."""

import time
from pathlib import Path

from refops_conformance.engine.baselines import baseline_in_force, stale_candidates
from refops_conformance.engine.ledger import Ledger
from refops_conformance.engine.plan import Unit
from refops_conformance.engine.ready import Ready
from refops_conformance.engine.settings import Settings
from refops_conformance.engine.tally import Rules, tally_unit
from refops_conformance.exchange.manifest import CASES, Model, read_manifest
from refops_conformance.expectation.graph import expect
from refops_conformance.expectation.operator import require_size
from refops_conformance.files.cases import read_cases
from refops_conformance.files.onnx_layout import data_set
from refops_conformance.isolation.wire import is_death
from refops_conformance.model import PROBES, Mishap, Outcome, Tensor, Trouble, UsageError
from refops_conformance.results import OUTPUTS_MISSING, BackendInfo, Result
from refops_conformance.tensors import to_tensor
from refops_conformance.triage.causes import signature_of
from refops_conformance.triage.contrast import Contrast
from refops_conformance.triage.inquiry import Triage
from refops_conformance.triage.shrink import Studied, size_in_bytes
from refops_conformance.trial import judge_modes
from refops_conformance.verdict import Verdict

_MODES = ("",)
_MOST_BYTES = 2**29
_LONGEST_MESSAGE = 2000


def verify(folder: Path, backend: BackendInfo, baseline_file: str | None, strict: bool) -> Result:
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
    is_cut_short = False
    for model in manifest.models:
        ready = [Ready(case, expect(case)) for case in read_cases([folder / model.folder / CASES])]
        results = [(_outcome(folder / model.folder, model, n),) for n in range(len(ready))]
        for (case, expectation), outcomes in zip(ready, results, strict=True):
            judged = judge_modes(expectation, _MODES, outcomes)
            if judged.verdict is not Verdict.UNSUPPORTED:
                contrast.add(signature_of(case, Studied.of(case).traits, judged))
        tally = tally_unit(ready, results, _MODES, rules, model.family == PROBES)
        is_cut_short |= any(map(is_death, results))
        tallies.append((Unit(model.op, model.family, 0), tally))

    # Here a crash is a missing output, which may only mean that the runner never ran.
    acceptable = [entry for entry in baseline.known if Verdict.CRASH not in entry.verdicts]
    # Nothing can be run again, so the plainest failure that there is has to serve as the example.
    ledger = Ledger(settings, Triage(None, acceptable, contrast.generalise))
    failures = [failure for _, tally in tallies for failure in tally.failures.values()]
    for failure in sorted(failures, key=lambda f: (len(f.signature.traits), size_in_bytes(f.case))):
        ledger.triage.explain(failure)
    for unit, tally in tallies:
        ledger.enter(unit, tally)
    return ledger.result(
        stale_candidates(settings, baseline),
        backend=backend,
        strict=strict,
        baseline=baseline_name,
        stopped=OUTPUTS_MISSING if is_cut_short else "",
        seconds=round(time.time() - started, 2),
    )


def _outcome(folder: Path, model: Model, number: int) -> Outcome:
    own = data_set(folder, number)
    for name, mishap in (("error.txt", Mishap.RAISED), ("unsupported.txt", Mishap.UNSUPPORTED)):
        for file in (own / name, folder / name):
            if file.is_file():
                with file.open(encoding="utf-8-sig", errors="replace") as text:
                    return Trouble(mishap, text.read(_LONGEST_MESSAGE).strip())
    tensors = []
    for position in range(len(model.outputs)):
        file = own / f"actual_{position}.pb"
        if not file.is_file():
            return Trouble(Mishap.CRASHED, f"the runner wrote no {file.relative_to(folder.parent)}")
        try:
            tensors.append(_read_tensor(file))
        except Exception as error:  # protobuf, onnx and NumPy each have their own
            return Trouble(Mishap.MALFORMED, f"{file.name} is not an ONNX tensor: {error}")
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
