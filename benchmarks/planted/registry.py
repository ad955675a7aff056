"""Every planted fault by name. A new set is one more entry in `SETS`."""

from importlib import import_module
from typing import get_args

from planted.fault import Fault, Kind

# Each is a subpackage with one module per kind of fault.
SETS = ("first_set", "second_set", "third_set", "fourth_set", "fifth_set")


def _collect() -> dict[str, Fault]:
    faults: dict[str, Fault] = {}
    for set_name in SETS:
        for kind in get_args(Kind):
            for value in vars(import_module(f"planted.{set_name}.{kind}")).values():
                if isinstance(value, Fault) and faults.setdefault(value.name, value) is not value:
                    raise ValueError(f"two faults are named {value.name!r}")
    return faults


FAULTS = _collect()
