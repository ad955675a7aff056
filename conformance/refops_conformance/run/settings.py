"""What a run is asked to do."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from refops_conformance.backends.interface import BackendSpec, backend_spec
from refops_conformance.backends.kernels import single_kernel
from refops_conformance.graph import ALL_PROFILES, HUNT, NEWEST_OPSET, PROFILES, UsageError

_MOST_JOBS = 256


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def as_options(given: Mapping[str, object]) -> dict[str, str]:
    """A backend gets each value as text, as it would be typed after -o."""
    return {key: str(v).lower() if isinstance(v, bool) else str(v) for key, v in given.items()}


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which cases. The number of jobs has no part in that."""

    ops: Sequence[str] = ()
    profile: str = "standard"
    seed: int = 0
    opset: int | None = None
    cases: Sequence[str] = ()
    shard: tuple[int, int] | None = None
    model: str | None = None
    inputs: str | None = None  # for one real run of the model
    expected: str | None = None  # its outputs for those
    backend: str = ""  # it may have other dialects than ONNX, or be slow
    options: Mapping[str, str] = field(default_factory=dict)
    kernels: Sequence[str] = ()  # the operators of a user's bare kernels, once they are loaded

    @property
    def spec(self) -> BackendSpec:
        return backend_spec(self.backend, self.options, self.kernels)

    @property
    def is_hunt(self) -> bool:
        return self.profile == HUNT and not self.cases

    def __post_init__(self) -> None:
        if self.inputs is not None and self.model is None:
            raise UsageError("inputs are for a model; name it with --model")
        if self.expected is not None and self.model is None:
            raise UsageError("expected outputs are for a model; name it with --model")
        if self.model is not None and (self.cases or self.opset or self.shard):
            raise UsageError(
                "a model decides the cases, so --cases, --opset and --shard do not apply"
            )
        if self.profile not in ALL_PROFILES:
            raise UsageError(f"profile is {self.profile!r}; use one of {', '.join(ALL_PROFILES)}")
        if self.profile not in PROFILES and self.model is not None:
            raise UsageError(f"the profile {self.profile} does not apply to a model")
        if self.opset is not None and not 1 <= self.opset <= NEWEST_OPSET:
            raise UsageError(f"opset is {self.opset}; it must be from 1 to {NEWEST_OPSET}")
        if not 0 <= self.seed < 2**63:
            raise UsageError(f"seed is {self.seed}; it must be from 0 to 2^63 - 1")
        if self.shard and not 1 <= self.shard[0] <= self.shard[1]:
            raise UsageError(
                f"shard is {self.shard[0]}/{self.shard[1]}; in I/N, I runs from 1 to N"
            )


@dataclass(frozen=True, kw_only=True)
class Settings(Selection):
    python: str | None = None
    baseline: str | None = None
    # The previous build. What is not given is as for the present one.
    against: str | None = None
    against_python: str | None = None
    against_options: Mapping[str, str] | None = None
    strict: bool = False
    fail_fast: bool = False
    timeout: float = 10
    memory_limit: int = 4096
    time_limit: float | None = None
    jobs: int = field(default_factory=cores)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("timeout", "time_limit", "memory_limit"):
            value = getattr(self, name)
            if value is not None and not 0 < value <= 10**7:
                spelled = name.replace("_", " ")
                raise UsageError(
                    f"the {spelled} is {value}; it must be above 0, at most 10,000,000"
                )
        for name, python in (("python", self.python), ("against-python", self.against_python)):
            if python is not None and not shutil.which(python):
                raise UsageError(f"{name} is {python!r}, which is not a program")
        if self.is_hunt and self.time_limit is None:
            raise UsageError("a hunt has no end of its own; give it --time-limit SECONDS")
        if self.against == "":
            raise UsageError("against is empty; name the backend of the previous build")
        if not 1 <= self.jobs <= _MOST_JOBS:
            raise UsageError(f"jobs is {self.jobs}; it must be from 1 to {_MOST_JOBS}")

    @property
    def has_previous(self) -> bool:
        return self.against is not None or self.against_python is not None

    @property
    def previous(self) -> "Settings":
        op, against = single_kernel(self.backend)[0], self.against or self.backend
        is_function = ":" in against and not single_kernel(against)[0]
        return replace(
            self,
            backend=f"{op}={against}" if op and is_function else against,
            python=self.against_python or self.python,
            options=self.options if self.against_options is None else self.against_options,
        )
