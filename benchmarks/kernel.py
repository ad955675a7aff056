"""The example kernel in C: whether `check_kernel` finds faults planted in it, and how fast."""

import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from refops_conformance import Report, check

EXAMPLE = Path(__file__).parent.parent / "examples" / "c-kernel"
KERNEL = "tensorflow.StridedSlice={}:strided_slice"  # the backend that `check_kernel` makes
SEEDS = range(10)
# Each is a piece of the source, and what takes its place.
PLANTED = {
    "an open begin is the front even for a negative step": (
        "? front : clamp",
        "? 0 : clamp",
    ),
    "masks are read by axis, not by position": (
        "has_bit(masks->end, i)",
        "has_bit(masks->end, axis - 1)",
    ),
    "an ellipsis counts the new axes after it": (
        "later += !has_bit(masks->new_axis, j)",
        "later += 1",
    ),
    "a shrink wins over a new axis at one position": (
        "has_bit(masks->new_axis, i)",
        "has_bit(masks->new_axis & ~masks->shrink_axis, i)",
    ),
    "begin_mask moves a shrink to the front": (
        "result->offset += (begin[i] < 0",
        "if (!has_bit(masks->begin, i)) result->offset += (begin[i] < 0",
    ),
}


def build(folder: Path, fault: str = "") -> Path:
    """Compile the example in the folder, and return its module's file."""
    source = (EXAMPLE / "strided_slice.c").read_text()
    if fault:
        right, wrong = PLANTED[fault]
        assert source.count(right) == 1
        source = source.replace(right, wrong)
    (folder / "strided_slice.c").write_text(source)
    command = ["cc", "-O2", "-shared", "-fPIC", "-o", "strided_slice.so", "strided_slice.c"]
    subprocess.run(command, cwd=folder, check=True)
    return Path(shutil.copy(EXAMPLE / "c_kernels.py", folder))


def _rate(backend: str) -> tuple[Report, float]:
    """Return the cases per CPU-second of all processes, from start to end."""

    def spent() -> float:
        own, children = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return own.ru_utime + own.ru_stime + children.ru_utime + children.ru_stime

    before, report = spent(), check(backend, jobs=1)
    return report, report.counts.checked / (spent() - before)


def main() -> int:
    missed = 0
    for fault in ("", *PLANTED):
        with tempfile.TemporaryDirectory() as folder:
            backend = KERNEL.format(build(Path(folder), fault))
            if not fault:
                report, rate = _rate(backend)
                print(f"as it is: {report.counts.checked:,} cases, {rate:,.0f} per CPU-second")
            runs = (check(backend, seed=seed, fail_fast=True) for seed in SEEDS)
            found = sum(bool(report.new_findings) for report in runs)
        print(f"{fault or 'false alarms'}: under {found} of {len(SEEDS)} seeds", flush=True)
        missed += found != (len(SEEDS) if fault else 0)
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
