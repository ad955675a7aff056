"""What a run found. `Report` is the schema of report.json."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct, field

from refops_conformance.evaluate.verdict import Verdict
from refops_conformance.graph import Case

FORMAT = 1
SHIPPED = "shipped"  # the name of the baseline that comes with a built-in backend
MODEL = "model"  # in place of the operator, for a part of a model that no case can hold
WHOLE_MODEL = "whole_model"  # the family of what a run of all of it led to


class BackendInfo(Struct, frozen=True):
    name: str
    version: str
    options: dict[str, str] = {}
    target: str = ""  # of a user's own backend: the module or function that was loaded
    prepares: bool | None = None  # whether that has ONNX's `prepare`, or is a function
    kernels: dict[str, bool] = {}  # the operators of bare kernels, and whether each takes `opset`


class Counts(Struct, frozen=True):
    checked: int = 0  # distinct cases that were run and judged: the sum of the next five
    passed: int = 0
    failed: int = 0
    disputed: int = 0
    invalid_rejected: int = 0
    invalid_mishandled: int = 0
    unsupported: int = 0
    unspecified: int = 0
    unconfirmed: int = 0  # failed once and not again, where something else may be to blame
    failed_in_neighbour: int = 0  # always 0; reports of release 0.1 have others
    skipped: int = 0
    not_asked: int = 0  # our adapter raised an error
    known: int = 0  # of the failed, those that do not fail the run
    loosely_known: int = 0  # of the known, those that only their traits vouch for
    added: int = 0  # cases that an upgrade brought, so that the baseline has not seen them
    better: int = 0  # of the passed, those that did not pass before
    trivial: int = 0  # of the checked, those whose right answer is empty or an input unchanged


class Cell(Struct, frozen=True, omit_defaults=True):
    """The cases of one operator, family and dtype. `findings` counts the failed by finding."""

    op: str
    family: str
    dtype: str
    passed: int = 0
    unsupported: int = 0
    apart: int = 0
    skipped: int = 0
    findings: dict[str, int] = {}

    @property
    def ran(self) -> bool:
        return bool(self.passed or self.findings or self.apart)


class Note(Struct, frozen=True):
    """What the backend did in a corner that fails no one."""

    rule: str
    about: str  # invalid, unspecified or disputed
    verdict: Verdict
    cases: int


class Shown(Struct, frozen=True):
    """A tensor as text. Of a large one, `values` is a window that begins at flat index `first`."""

    dtype: str
    shape: list[int]
    values: list[str]
    first: int = 0


class BaselineEntry(
    Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, kw_only=True
):
    """A cause, as a baseline describes it. Its traits decide only for a case without a pin."""

    id: str = ""  # by which pins name it
    title: str = ""
    op: str
    other_ops: list[str] = []  # that have the same fault
    verdicts: list[Verdict]
    traits: list[str] = []
    any_of: list[list[str]] = []  # further traits, of which one list is enough
    dtypes: list[str] = []  # none: every dtype
    modes: list[str] = []  # none: every mode
    intermittent: bool = False
    example: list[str] = []  # the smallest, as a finding shows it
    reason: str = ""
    link: str = ""
    deliberate: bool = False  # its maintainers document it or mean it: a difference, not a fault
    root: str = ""  # entries with the same one, of any backend, are one fault
    seen_in: str = ""
    profile: str = "standard"  # the smallest that is known to meet it
    seed: int | None = None  # that met it, if it is so rare that another may not


class Finding(Struct, frozen=True, kw_only=True):
    id: str
    title: str = ""
    op: str
    verdict: Verdict
    known: bool  # it does not fail the run
    unreviewed: bool = False  # known only in that the baseline's release could not have found it
    before: str = ""  # what its cases did in the baseline or the previous build, if not the same
    reproducer: str
    cases: int
    families: list[str]
    dtypes: list[str]  # in which it was seen
    traits: list[str]  # of the example
    modes: list[str]
    intermittent: bool
    cause: BaselineEntry
    call: list[str]
    numpy: str = ""
    subscript: list[str] = []  # a getitem or setitem whose ONNX nodes fail in this way
    passes: list[str] = []  # of an optimiser, that it takes for the example to fail
    setting: list[str] = []  # Python statements with which the example was seen to pass
    nodes: list[str] = []  # of a user's model, that it takes for the fault to show
    exact_nodes: list[str] = []  # of those, the ones that fail with their own shapes and indices
    patterns: list[str] = []  # the calls of those nodes
    holds_weights: bool = False  # its reproducer has values from the model, as the fault needs them
    output: str = ""  # the one that is shown, if the graph has several
    expected: Shown | None = None
    actual: Shown | None = None
    differing: list[int] = []  # flat indices, within the shown window
    message: str = ""


class Pattern(Struct, frozen=True):
    """Nodes of a user's model that are alike. Its families are `name`, a dot and a number."""

    name: str
    op: str
    call: str
    nodes: list[str]
    exact: int = 0  # how many of the nodes were checked with their real shapes and indices
    unchecked: str = ""  # why none of them was checked
    warnings: list[str] = []


class WholeModel(Struct, frozen=True, kw_only=True):
    """What came of running all of a user's model."""

    nodes: int
    left_out: str = ""  # why it was not run, or not compared
    made_inputs: list[str] = []  # if none were given
    reference: str = ""  # what it was compared with
    differences: list[str] = []  # from that, by output; or how the backend failed
    guilty: list[list[str]] = []  # for each fault, the nodes to which it was reduced
    setting: list[str] = []  # with which the whole model was seen to agree with the reference
    not_pinned_down: list[str] = []  # differences that are no finding, and why
    wrong_exports: list[str] = []  # outputs that are not as expected on any of the `runtimes`
    runtimes: list[str] = []
    remarks: list[str] = []


class Report(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    refops: str
    backend: BackendInfo
    seed: int
    profile: str
    ops: list[str]
    opset: int | None = None
    case_files: list[str] = []
    model: str = ""
    strict: bool = False
    baseline: str = ""
    against: BackendInfo | None = None  # the previous build
    shard: tuple[int, int] | None = None
    missing_shards: list[int] = []  # of a merged report
    stopped: str = ""  # why the run ended before its last case
    seconds: float = 0
    counts: Counts = field(default_factory=Counts)
    findings: list[Finding] = []
    fixed: list[Finding] = []  # of the previous build, on cases that pass now
    stale: list[BaselineEntry] = []
    unmet: list[BaselineEntry] = []  # by this shard; stale if no other shard meets them
    notes: list[Note] = []
    limits: list[str] = []  # what the backend documents that it cannot do, and was not asked to
    supported: dict[str, list[str]] = {}  # the dtypes in which a plain case ran, by operator
    refusal: str = ""  # an example of what the backend said of an unsupported case
    adapter_error: str = ""  # an example, if `counts.not_asked`
    cells: list[Cell] = []
    patterns: list[Pattern] = []
    whole_model: WholeModel | None = None

    @property
    def new_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.known]

    @property
    def has_checked(self) -> bool:
        """A whole model that differs through nobody's fault neither passes nor fails."""
        return bool(self.counts.checked or (self.whole_model and self.whole_model.differences))

    @property
    def exit_status(self) -> int:
        if self.stopped == INTERRUPTED:
            return 130
        if self.new_findings or (self.whole_model and self.whole_model.wrong_exports):
            return 1
        return 2 if not self.has_checked or self.missing_shards or self.counts.not_asked else 0


INTERRUPTED = "interrupted"
TIME_LIMIT = "time limit"
OUTPUTS_MISSING = "outputs are missing"


class Result(NamedTuple):
    report: Report
    examples: dict[str, Case]  # by finding id
    # By id and name, the files of a finding whose operators no case can hold.
    files: Mapping[str, Mapping[str, bytes]] = {}
