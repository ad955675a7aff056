"""Every planted fault by name. A new set is one more entry in `SETS`."""

import pkgutil
from importlib import import_module
from typing import get_args

from planted.fault import Fault, Kind

# Each is a subpackage, and any of its modules may hold faults.
SETS = (
    "first_set",
    "second_set",
    "third_set",
    "fourth_set",
    "fifth_set",
    "sixth_set",
    "seventh_set",
    "eighth_set",
    "ninth_set",
    "tenth_set",
    "eleventh_set",
    "twelfth_set",
)


def _faults_of(set_name: str) -> list[Fault]:
    package = import_module(f"planted.{set_name}")
    found = [
        value
        for module in pkgutil.iter_modules(package.__path__)
        for value in vars(import_module(f"{package.__name__}.{module.name}")).values()
        if isinstance(value, Fault)
    ]
    return sorted(found, key=lambda fault: get_args(Kind).index(fault.kind))


def _collect() -> dict[str, Fault]:
    faults: dict[str, Fault] = {}
    for set_name in SETS:
        for fault in _faults_of(set_name):
            if faults.setdefault(fault.name, fault) is not fault:
                raise ValueError(f"two faults are named {fault.name!r}")
    return faults


FAULTS = _collect()
